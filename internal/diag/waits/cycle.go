package waits

import (
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Link is one wait in a cycle, copied out of the registry.
type Link struct {
	Goroutine sys.ID
	ID        sys.ID // on whose behalf it waits
	Holder    sys.ID // the one of the lock's holders that leads to the next link
	Lock      Description

	wait     *Wait
	serial   uint64
	target   Target
	done     <-chan struct{}
	bubble   sys.Bubble
	deadline time.Time
	plain    bool
	watch    *watch
}

// A Cycle is waits, each for a lock that the next one's caller holds. The first
// is the one that closed it.
type Cycle struct {
	Links  []Link
	Victim int // the index of the call that fails, or -1
}

// waitOf returns the wait that blocks id, if that is an edge.
func waitOf(id sys.ID, describe bool) (l Link, ok bool) {
	s, hash := locate(id.Principal())
	s.latch.Lock()
	if n := s.waits.First(hash); n != nil {
		if l, ok = n.Value.Get().link(); ok && describe {
			l.Lock = l.target.Subject.Describe()
		}
	}
	s.latch.Unlock()
	return l, ok
}

// link copies w, and reports whether it is an edge. The caller holds the
// registry's latch.
func (w *Wait) link() (l Link, ok bool) {
	l = Link{
		Goroutine: w.goroutine.Get(), ID: w.ID.Get(),
		wait: w, serial: w.serial.Load(), target: w.target.Get(), watch: w.watched(),
		done: w.done.Get(), bubble: w.bubble.Get(), deadline: w.deadline.Get(), plain: w.plain.Get(),
	}
	// An even serial is a wait on its way out.
	return l, l.serial%2 == 1 && w.Queued.Load() != 0 && l.blocked()
}

func (l *Link) blocked() bool {
	return l.wait.Granted.Load() == 0 && !l.wait.Doomed() && !(l.bubble.Reachable() && sys.Closed(l.done))
}

// current reports whether l's call is still blocked, and describes its lock.
func (l *Link) current() bool {
	now, ok := waitOf(l.Goroutine, true)
	if ok = ok && now.wait == l.wait && now.serial == l.serial; ok {
		l.Lock = now.Lock
	}
	return ok
}

// certain reports whether nobody but l.Holder can let l go on.
func (l *Link) certain() bool { return l.target.Strict && !l.Holder.IsProxy() }

// heldBy reports whether id is in the way of l.
func (l *Link) heldBy(id sys.ID) bool {
	return l.target.Lock.Holder() == id || slices.Contains(l.target.Lock.Readers(), id)
}

// A search is a depth-first walk from one wait, back to that wait.
type search struct {
	start       *Wait
	certainOnly bool
	skipped     bool // certainOnly left an edge out
	seen        map[*Wait]bool
}

// from returns the links that lead from l to the start, last first.
func (s *search) from(l Link) []Link {
	if path := s.through(l, l.target.Lock.Holder()); path != nil {
		return path
	}
	for _, id := range l.target.Lock.Readers() {
		if path := s.through(l, id); path != nil {
			return path
		}
	}
	return nil
}

func (s *search) through(l Link, holder sys.ID) []Link {
	l.Holder = holder
	// A monitor that its own waiter holds is being handed to it.
	if holder == 0 || holder == l.ID && l.certain() {
		return nil
	}
	next, ok := waitOf(holder, false)
	switch {
	case !ok:
		return nil
	case s.certainOnly && !l.certain():
		s.skipped = true
		return nil
	case next.wait == s.start:
		return []Link{l}
	case s.seen[next.wait]:
		return nil
	}
	if s.seen == nil {
		s.seen = map[*Wait]bool{}
	}
	s.seen[next.wait] = true
	if path := s.from(next); path != nil {
		return append(path, l)
	}
	return nil
}

func (s *search) run(first Link) *Cycle {
	path := s.from(first)
	if path == nil {
		return nil
	}
	slices.Reverse(path)
	return &Cycle{path, -1}
}

// stands reports whether c existed at one instant. The search saw each edge at
// a different time. But every wait had begun before the holders are read here,
// and has not ended after; and a holder that waits can't release.
func (c *Cycle) stands() bool {
	for i := range c.Links {
		l := &c.Links[i]
		if !l.heldBy(l.Holder) {
			return false
		}
		if l.Holder == l.ID {
			// A mutex that is being handed to its waiter looks like this until
			// the queue's latch is free.
			park.Lock(l.target.Queue).Unlock()
		}
	}
	for i := range c.Links {
		if !c.Links[i].current() {
			return false
		}
	}
	return true
}

// judge lets one goroutine at a time act on a cycle, so that it has one victim
// and one report. It is taken before a queue's latch.
var judge sys.Latch

// BeforeSleep looks for cycles that w has closed, and acts on them.
func (w *Wait) BeforeSleep() {
	if lock := w.target.Get().Lock; len(lock.Readers()) == 0 {
		// Nearly always the holder is running, or is asleep on something else.
		if holder := lock.Holder(); holder == 0 || !registered(holder) {
			return
		}
	}
	for {
		first, ok := waitOf(w.goroutine.Get(), false)
		if !ok {
			return
		}
		s := search{start: w, certainOnly: true}
		c := s.run(first)
		if c == nil {
			if s.skipped {
				w.suspect(first)
			}
			return
		}
		// A writer can close a cycle through each reader, so go on until no
		// cycle is left that could be broken.
		if !c.resolve() {
			return
		}
	}
}

func registered(id sys.ID) bool {
	s, hash := locate(id.Principal())
	s.latch.Lock()
	found := s.waits.First(hash) != nil
	s.latch.Unlock()
	return found
}

// resolve acts on a certain cycle. It reports false if the cycle stays.
func (c *Cycle) resolve() (gone bool) {
	judge.Lock()
	defer judge.Unlock()
	if !c.stands() {
		return true
	}
	if c.Victim = c.chooseVictim(); c.Victim < 0 {
		if c.claimReport() {
			go c.report()
		}
		return false
	}
	victim := c.Links[c.Victim]
	q := park.Lock(victim.target.Queue)
	// While it is in the queue, it can't end.
	if now, ok := waitOf(victim.Goroutine, false); ok && now.wait == victim.wait &&
		now.serial == victim.serial && q.Has(&victim.wait.Waiter) {
		sys.RaceRelease(unsafe.Pointer(c))
		victim.wait.verdict.Store(c)
		q.Wake(&victim.wait.Waiter)
	}
	q.Unlock()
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
		if !l.target.Returning && (best < 0 || l.yieldsBefore(c.Links[best])) {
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
		if l.wait.reported.Get() != l.serial {
			l.wait.reported.Set(l.serial)
			fresh = true
		}
	}
	return fresh
}

// suspect looks for a cycle that a third goroutine could still break, and
// reports it if it outlasts the stall time.
func (w *Wait) suspect(first Link) {
	c := (&search{start: w}).run(first)
	if c == nil || sys.Exploring || sys.InBubble() {
		return
	}
	cycles := c.withAlternatives(first)
	w.timer = time.AfterFunc(stallAfter(), func() {
		for _, c := range cycles {
			if r := c.outlasted(); r != nil {
				r.Deliver()
				return
			}
		}
	})
}

// withAlternatives returns c, and some cycles that first has closed through other
// readers. Any of them may be the one that lasts.
func (c *Cycle) withAlternatives(first Link) (cycles []*Cycle) {
	const most = 16
	avoided := map[*Wait]bool{}
	for c != nil {
		cycles = append(cycles, c)
		i := slices.IndexFunc(c.Links[:len(c.Links)-1], func(l Link) bool { return l.target.ForReaders })
		if i < 0 || len(cycles) == most {
			break
		}
		avoided[c.Links[i+1].wait] = true
		c = (&search{start: first.wait, seen: maps.Clone(avoided)}).run(first)
	}
	return cycles
}

// claimIfStanding is claimReport for a cycle that may have dissolved.
func (c *Cycle) claimIfStanding() bool {
	judge.Lock()
	defer judge.Unlock()
	return c.stands() && c.claimReport()
}
