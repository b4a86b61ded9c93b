package waits

import (
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Cycle is waits, each for a lock that the next one's caller holds. The first
// is the one that closed it.
type Cycle struct {
	Links  []Link
	Victim int // the index of the call that fails, or -1
}

func (*observer) Blocked(w *watch.Wait) {
	if a := accountOf(w); a != nil {
		a.sleeping(w)
	}
	// Whoever takes the lock after its holder is read here must find w in line.
	sys.Barrier()
	if c := w.Call.Get(); !c.ForReaders {
		// Nearly always the holder is running, or is asleep on something else.
		if holder := c.Subject.Holder(); holder == 0 {
			return
		} else if _, ok := waitOf(holder); !ok {
			return
		}
	}
	examine(noteOf(w).byGoroutine.Value.id.Get())
}

// Moved examines the holder, which is on any cycle that the move has closed.
func (*observer) Moved(l watch.Subject) {
	sys.Barrier()
	if holder := l.Holder(); holder != 0 && holder != sys.Self() {
		examine(holder)
	}
}

// examine looks for cycles through id's wait, and acts on them or has a sweep do so.
func examine(id sys.ID) {
	for budget := linksToFollow; ; {
		first, ok := edgeOf(id)
		if !ok {
			return
		}
		s := search{certainOnly: true, budget: budget}
		switch c := s.through(first); {
		case c != nil:
			// A writer can close a cycle through each reader, so go on until no
			// cycle is left that could be broken.
			if c.resolve() {
				continue
			}
		case s.exhausted && sys.InBubble():
			budget = unlimited // No sweep can reach in here.
			continue
		case s.exhausted:
			first.sweepAfter(soon)
		case s.skipped:
			s = search{budget: linksToFollow}
			if c = s.through(first); (c != nil || s.exhausted) && !sys.InBubble() {
				first.sweepAfter(stallAfter())
			}
		}
		return
	}
}

// readersOf returns the known readers of l's lock, unless there are more than most.
// Those of an RWMutex are known only to a census, which may be nil, with Check on.
func readersOf(l *Link, c *census, most int) (ids []sys.ID, ok bool) {
	if c == nil || l.strict {
		return l.subject.Readers(most)
	}
	for _, h := range c.locks[l.Lock.Place].holds {
		if h.Reading {
			ids = append(ids, h.ID)
		}
	}
	return ids, true
}

// heldBy reports whether id is in the way of l, which has been described.
func (l *Link) heldBy(id sys.ID) bool {
	if !l.forReaders {
		return l.subject.Holder() == id
	}
	if l.strict {
		return l.subject.Reads(id)
	}
	checker := check.Active()
	if checker == nil {
		return false
	}
	_, ok := checker.HoldOf(l.Lock.Place, id)
	return ok
}

// stands reports whether c existed at one instant. The search saw each edge at
// a different time. But every wait had begun before the holders are read here,
// and has not ended after; and a holder that waits can't release.
func (c *Cycle) stands() bool {
	for i := range c.Links {
		if l := &c.Links[i]; !l.heldBy(l.Holder) {
			return false
		}
	}
	for i := range c.Links {
		if !c.Links[i].current() {
			return false
		}
	}
	return true
}

// startAtYoungest turns c so that the wait that began last is first.
func (c *Cycle) startAtYoungest() {
	youngest := 0
	for i, l := range c.Links {
		if l.since > c.Links[youngest].since {
			youngest = i
		}
	}
	c.Links = slices.Concat(c.Links[youngest:], c.Links[:youngest])
}

// judge lets one goroutine at a time act on a cycle, so that it has one victim
// and one report. It is taken before a waiter's latch.
var judge sys.Latch

// resolve acts on a certain cycle. It reports false if the cycle stays.
func (c *Cycle) resolve() (gone bool) {
	judge.Lock()
	defer judge.Unlock()
	if !c.stands() {
		return true
	}
	if c.Victim = c.chooseVictim(); c.Victim < 0 {
		if c.claimReport() {
			sys.Go(c.report)
		}
		return false
	}
	victim := &c.Links[c.Victim]
	victim.ifWaiting(func(wake func()) {
		sys.RaceRelease(unsafe.Pointer(c))
		victim.wait.Verdict.Set(c)
		wake()
	})
	return true
}

// chooseVictim prefers a call with a context, and among those the earliest
// deadline. Ties go to the call that is nearest after the closing of the cycle.
func (c *Cycle) chooseVictim() int {
	if diagnostics().ReportOnly {
		return -1
	}
	best := -1
	for i, l := range c.Links {
		if !l.returning && (best < 0 || l.yieldsBefore(c.Links[best])) {
			best = i
		}
	}
	return best
}

func (l Link) yieldsBefore(other Link) bool {
	if l.plain != other.plain {
		return other.plain
	}
	return !l.deadline.IsZero() && (other.deadline.IsZero() || l.deadline.Before(other.deadline))
}

// claimReport reports whether c has a wait that no report has named. The caller
// holds judge.
func (c *Cycle) claimReport() (fresh bool) {
	for _, l := range c.Links {
		if l.note.reported.Get() != l.serial {
			l.note.reported.Set(l.serial)
			fresh = true
		}
	}
	return fresh
}

// claimIfStanding is claimReport for a cycle that may have dissolved.
func (c *Cycle) claimIfStanding() bool {
	judge.Lock()
	defer judge.Unlock()
	return c.stands() && c.claimReport()
}
