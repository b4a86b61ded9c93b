package waits

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/sys"
)

const (
	// soon is how long a cycle that was too long to follow waits for a sweep.
	soon  = time.Millisecond
	never = time.Duration(math.MaxInt64)
	// restFactor keeps sweeps apart, by this many times the length of the last.
	restFactor = 4
)

// An alarm runs sweeps for as long as any wait or account that has asked for one lasts.
type alarm struct {
	latch     sys.Latch // comes after a waiter's
	timer     sys.Timer
	askers    sys.Cell[int]
	due       sys.Cell[time.Duration] // 0 while the timer is stopped
	notBefore sys.Cell[time.Duration]
}

var watchdog alarm

func init() { watchdog.timer = sys.NewTimer(func() { sweep(nil) }) }

// sweepAfter asks for a sweep on l's behalf. The caller is in no bubble.
func (l *Link) sweepAfter(d time.Duration) {
	l.ifWaiting(func(func()) {
		now := sys.Now()
		if l.wait.Since.Get() == 0 {
			l.wait.Since.Set(now)
		}
		watchdog.ask(&l.note.watched, later(now, d))
	})
}

func later(t, by time.Duration) time.Duration { return t + min(by, never-t) }

// ask has a sweep come by the time due, and sets asked, which the caller's latch guards.
func (a *alarm) ask(asked *sys.Cell[bool], due time.Duration) {
	a.latch.Lock()
	defer a.latch.Unlock()
	if !asked.Get() {
		asked.Set(true)
		a.askers.Set(a.askers.Get() + 1)
	}
	a.set(due)
}

func (a *alarm) set(due time.Duration) {
	if due = max(due, a.notBefore.Get()); a.askers.Get() > 0 && due != never && (a.due.Get() == 0 || due < a.due.Get()) {
		a.due.Set(due)
		a.timer.Reset(due - sys.Now())
	}
}

// release is for the end of one that has asked.
func (a *alarm) release() {
	a.latch.Lock()
	defer a.latch.Unlock()
	if a.askers.Set(a.askers.Get() - 1); a.askers.Get() == 0 {
		a.due.Set(0)
		a.notBefore.Set(0)
		a.timer.Stop()
	}
}

var sweeping sync.Mutex

// sweep looks at every wait, for cycles and stalls, and at a miss unless that is nil.
func sweep(m *miss) {
	sweeping.Lock()
	a := &watchdog
	a.latch.Lock()
	a.due.Set(0)
	a.latch.Unlock()

	checker, start := check.Active(), sys.Now()
	c := takeCensus(checker, nil)
	if m != nil {
		c.add(m)
	}
	certain, all := c.cycles(true), c.cycles(false)
	now := sys.Now()
	next := never
	for _, cycle := range certain {
		// Another may lie behind one that is gone.
		if !cycle.inBubble() && cycle.resolve() {
			next = now + soon
		}
	}
	reports, due := outlasting(all, now)
	if next = min(next, due); reportsStalls() {
		r, due := c.stalls(checker, now)
		if next = min(next, due); r != nil {
			reports = append(reports, r)
		}
	}

	a.latch.Lock()
	a.notBefore.Set(now + restFactor*(now-start))
	if asked := a.due.Get(); asked != 0 {
		a.due.Set(0)
		next = min(next, asked)
	}
	a.set(next)
	a.latch.Unlock()
	sweeping.Unlock()
	for _, r := range reports {
		r.Deliver()
	}
}

func (c *Cycle) inBubble() bool {
	return slices.ContainsFunc(c.Links, func(l Link) bool { return l.inBubble() })
}

// outlasting returns the reports on those cycles that a third goroutine could still
// break, and that have stood for the stall time; and when the next will have.
func outlasting(cycles []*Cycle, now time.Duration) (reports []*report.Report, next time.Duration) {
	cycles = slices.DeleteFunc(cycles, func(c *Cycle) bool { return c.certain() || c.inBubble() })
	next = never
	for _, c := range cycles {
		// Its holders have been asleep since before its youngest wait began.
		if stood := now - c.Links[0].since; stood < stallAfter() {
			next = min(next, later(now, stallAfter()-stood))
		} else if r := c.outlasted(cycles); r != nil {
			reports = append(reports, r)
		}
	}
	return reports, next
}
