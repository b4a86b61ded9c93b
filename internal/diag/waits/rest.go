package waits

import (
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// To follow a weak pointer while the collector runs is to mark its target, and that hides a
// lost sleeper from Go's goroutine-leak profile. So a sweep goes by a wait's note, and follows
// the pointer only if the wait is in a line and is not at rest. A wait comes to rest once it
// has lasted for the stall time and no report is to come of it.
//
// Whatever could bring a new report on such a wait stirs them all: a release or a departure
// that it may be behind, a change of settings, or a later wait that leads to it.

// A standing is a note's word on whether sweeps must look at its wait. Any other value than
// these is that of resting() when the wait came to rest.
const (
	notInLine = iota
	inLine
	firstRest
)

var stirs sys.Uint64

// resting returns the standing of the waits that have come to rest since the last stir.
func resting() uint64 { return firstRest + stirs.Load() }

// stir has the next sweep look at every wait in a line.
func stir() { stirs.Add(1) }

func (n *note) standing() *sys.Uint64 { return &n.byGoroutine.Value.standing }

// needsResting reports whether c can't be judged without the waits whose standing is rest:
// one of its waits leads to such a wait, or a stall may have the same cause as theirs.
func (c *census) needsResting(rest uint64) bool {
	atRest := func(h check.Hold) bool {
		if c.entrant[h.ID] != nil {
			return false
		}
		l, ok := waitOf(h.ID)
		return ok && l.note.standing().Load() == rest
	}
	for _, l := range c.entering {
		if s := c.locks[l.Lock.Place]; l == s.entering[0] && slices.ContainsFunc(s.holds, atRest) {
			return true
		}
	}
	if reportsStalls() {
		for _, s := range c.locks {
			if s.keptOutFor(stallAfter()) {
				return true
			}
		}
	}
	return false
}

// putToRest gives the standing rest to those of c's waits that had earned it at the time now.
func (c *census) putToRest(rest uint64, now time.Duration) {
	for _, l := range c.entering {
		s := c.locks[l.Lock.Place]
		judged := s.address == 0 || !reportsStalls() || !s.pending() && s.hold.long()
		if !judged || l.inBubble() || now < later(l.since, stallAfter()) {
			continue
		}
		l.ifWaiting(func(func()) { l.note.standing().Store(rest) })
		if s.hold.blamed {
			keepAccount(s.address)
		}
	}
}
