package waits

import (
	"sync"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// sweepWanted is nonzero while a sweep that has yet to begin is sure to come.
var sweepWanted sys.Uint64

// wantSweep makes sure that a sweep will come, and will see what the caller has stored. A
// bubble has no real timers, so there it does nothing: see bubble.go.
func wantSweep() {
	sys.Barrier()
	if sweepWanted.Load() == 0 {
		askForSweep()
	}
}

func askForSweep() {
	if now := sys.Now(); now > 0 && sweepWanted.Swap(1) == 0 {
		alarm.set(now, now+tick)
	}
}

// An alarmClock starts sweeps.
type alarmClock struct {
	latch     sys.SpinLatch           // taken after a waiter's latch, when both are held
	due       sys.Cell[time.Duration] // when the timer that counts will ring, or 0 if there is none
	notBefore sys.Cell[time.Duration]
}

var alarm alarmClock

// set has a sweep come by the time due, or as soon after that as the gap between sweeps
// allows. A timer can't be stopped, so if the one that is running is too late, set starts
// another, and the late one does nothing when it rings.
func (a *alarmClock) set(now, due time.Duration) {
	a.latch.Lock()
	due = max(min(due, now+longestPause), a.notBefore.Get())
	sooner := a.due.Get() == 0 || due < a.due.Get()
	if sooner {
		a.due.Set(due)
	}
	a.latch.Unlock()
	if sooner {
		sys.After(due-now, func() { a.ring(due) })
	}
}

var sweeping sync.Mutex

// ring runs a sweep and delivers its reports, unless an earlier timer has replaced the one
// that was set for due.
func (a *alarmClock) ring(due time.Duration) {
	sweeping.Lock()
	a.latch.Lock()
	current := a.due.Get() == due
	if current {
		a.due.Set(0)
	}
	a.latch.Unlock()
	if current {
		sweepAndUnlock()
	} else {
		sweeping.Unlock()
	}
}

func sweepAndUnlock() {
	reports := sweep()
	sweeping.Unlock()
	for _, r := range reports {
		r.Deliver()
	}
}

// holdOff keeps timers that are set from now on from ringing before until.
func (a *alarmClock) holdOff(until time.Duration) {
	a.latch.Lock()
	defer a.latch.Unlock()
	a.notBefore.Set(until)
}

// SweepDue reports whether a timer is running that will start a sweep.
func SweepDue() bool {
	alarm.latch.Lock()
	defer alarm.latch.Unlock()
	return alarm.due.Get() != 0
}

// SweepNow runs a sweep at once, and leaves any timer running. It is for tests.
func SweepNow() {
	sweeping.Lock()
	sweepAndUnlock()
}
