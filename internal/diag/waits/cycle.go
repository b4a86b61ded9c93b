package waits

import (
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Cycle is a ring of waits, each for a lock that the next one's caller holds. The first
// wait is the one that closed the ring.
type Cycle struct {
	Links  []Link
	Victim int // the index of the call that fails, or -1
}

// readersOf returns the known readers of l's lock. It asks the census c, or the lock if c
// is nil. The readers of an RWMutex are known only to a census that was taken with Check
// on.
func readersOf(l *Link, c *census) (ids []sys.ID) {
	if c == nil {
		ids, _ = l.subject.Readers(unlimited)
		return ids
	}
	for _, h := range c.locks[l.Lock.Place].holds {
		if h.Reading {
			ids = append(ids, h.ID)
		}
	}
	return ids
}

// heldBy reports whether id now has a hold that keeps l out. l.Lock must be set.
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

// stands reports whether all of c existed at one instant, although the search saw each edge
// at a different time. It reads the holders again, and then checks that no wait has ended.
// Every wait then lasted throughout that reading, and a holder can't release while it
// waits.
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

// startAtYoungest rotates c so that the wait that began last is first. If the goroutine
// closer has a wait on c, that wait is taken to be the last, since a bubble's clock stands
// still and can't tell.
func (c *Cycle) startAtYoungest(closer sys.ID) {
	youngest := 0
	for i, l := range c.Links {
		if l.Goroutine == closer {
			youngest = i
			break
		}
		if l.since > c.Links[youngest].since {
			youngest = i
		}
	}
	c.Links = slices.Concat(c.Links[youngest:], c.Links[:youngest])
}

// judge lets one goroutine at a time act on a cycle, so that it has one victim
// and one report. It is taken before a waiter's latch.
var judge sys.Latch

// resolve breaks a certain cycle if it can, by failing one of its calls. gone says that the
// cycle has been broken or had dissolved. fresh says that the cycle stays, and that the
// caller is the one to report it.
func (c *Cycle) resolve() (gone, fresh bool) {
	judge.Lock()
	defer judge.Unlock()
	if !c.stands() {
		return true, false
	}
	c.Victim = c.chooseVictim()
	if c.Victim < 0 {
		return false, c.claimReport()
	}
	victim := &c.Links[c.Victim]
	victim.ifWaiting(func(wake func()) {
		sys.RaceRelease(unsafe.Pointer(c))
		victim.wait.Verdict.Set(c)
		wake()
	})
	return true, false
}

// chooseVictim returns the index of the call to fail, or -1 if none may. It takes the call
// with the earliest deadline. A tie goes to the call that began last, or else to the one
// that comes first in the cycle.
func (c *Cycle) chooseVictim() int {
	if Settings().ReportOnly {
		return -1
	}
	best := -1
	for i, l := range c.Links {
		if l.canFail() && l.bubble.Reachable() && (best < 0 || l.yieldsBefore(c.Links[best])) {
			best = i
		}
	}
	return best
}

func (l Link) yieldsBefore(other Link) bool {
	if l.deadline.Equal(other.deadline) {
		return l.since > other.since
	}
	return !l.deadline.IsZero() && (other.deadline.IsZero() || l.deadline.Before(other.deadline))
}

// claimReport notes that c's waits have been reported, and reports whether any of them had
// not been. The caller holds judge.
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
