package waits

import (
	"math"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A sweep comes a tick after someone has joined a line, and looks at the waits that the
// sweep before it saw too. Sweeps go on only while a report may yet be due. So an idle or a
// hung program is left with no timer, and Go's own deadlock check can end a hung one.
const (
	tick = 10 * time.Millisecond
	// longestPause bounds how long a timer outlives the waits that it was set for.
	longestPause = 250 * time.Millisecond
	never        = time.Duration(math.MaxInt64)

	// Sweeps are kept apart by this much for each listing and each wait that they copy, so
	// that they take a few percent of one core at the most.
	gapPerListed  = 2 * time.Microsecond
	gapPerLasting = 25 * time.Microsecond
)

// later returns t + by, or never if that would overflow.
func later(t, by time.Duration) time.Duration { return t + min(by, never-t) }

// lastSweep is the time of the latest sweep. No two have the same, however coarse the clock.
var lastSweep sys.Cell[time.Duration]

// sweep looks for cycles and stalls, returns the reports on them, and sets the alarm
// if there is more to come.
func sweep() (reports []*report.Report) {
	sweepWanted.Store(0)
	rest, checker, now, next := resting(), check.Active(), max(sys.Now(), lastSweep.Get()+1), never
	lastSweep.Set(now)
	c, young := takeStock(rest, checker, now)
	if c != nil {
		reports, next = c.judgeCycles(now)
		if reportsStalls() {
			r, due := c.stalls(checker, now)
			next = min(next, due)
			if r != nil {
				reports = append(reports, r)
			}
		}
		if next > now {
			c.putToRest(rest, now)
		}
	}
	if young {
		next = now
	}
	if next != never {
		now = sys.Now()
		alarm.set(now, max(next, now+tick))
	}
	return reports
}

// judgeCycles breaks the certain cycles that can be broken. It returns the reports that are
// due on the other cycles, and when to look again.
func (c *census) judgeCycles(now time.Duration) (reports []*report.Report, next time.Duration) {
	next = never
	all := c.cycles(false)
	if len(all) == 0 {
		return nil, next
	}
	// A search finds only some cycles, so an uncertain one could hide a certain one that shares
	// its waits. A second search follows only the certain edges.
	for _, cycle := range c.cycles(true) {
		if cycle.hasVictimInBubble() {
			continue
		}
		gone, fresh := cycle.resolve()
		if gone {
			next = now // The search may have missed another cycle through the same waits.
		} else if fresh {
			reports = append(reports, cycle.explain(allStacks()))
		}
		c.exempt(cycle)
	}
	// The rest could still be ended by a goroutine outside them, so they are reported only if they last.
	all = slices.DeleteFunc(all, func(cycle *Cycle) bool { return cycle.certain() || cycle.inBubble() || !cycle.stands() })
	for _, cycle := range all {
		c.exempt(cycle)
		// Its holders have been asleep since before its youngest wait began, which is the first.
		if due := later(cycle.Links[0].since, stallAfter()); now < due {
			next = min(next, due)
			continue
		}
		r := cycle.outlasted(all)
		if r != nil {
			reports = append(reports, r)
		}
	}
	return reports, next
}

// exempt keeps the locks of a cycle from being reported as stalled too, for as long as all
// of its waits last.
func (c *census) exempt(cycle *Cycle) {
	for _, l := range cycle.Links {
		c.locks[l.Lock.Place].onCycle = true
		lasts := false
		l.ifWaiting(func(func()) {
			lasts = true
			l.note.place().standing.CompareAndSwap(inLine, onCycle)
		})
		if !lasts {
			stir()
		}
	}
}

func (c *Cycle) inBubble() bool {
	return slices.ContainsFunc(c.Links, func(l Link) bool { return l.inBubble() })
}

// hasVictimInBubble reports whether a call on c is in a bubble and can fail. Such a cycle
// is left for the bubble to break, since a sweep can't wake that call.
func (c *Cycle) hasVictimInBubble() bool {
	return slices.ContainsFunc(c.Links, func(l Link) bool { return l.inBubble() && l.canFail() })
}
