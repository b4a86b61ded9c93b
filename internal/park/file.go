package park

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A file is some waiters that were chosen together and must go on in their order, so that each
// wakes the next. The scheduler runs the goroutine that was woken last before any other, so a step
// is mostly quick. But if a waiter goes on to wake anything else, the next one has to wait for a
// whole round of the scheduler. So after one slow step all the rest are woken at once.
//
// A step lasts from one waiter's arrival to the next one's, so the first waiter's isn't timed.
const slowStep = 100 * time.Microsecond

// longFile is the least number of waiters beside whom one needless goroutine costs little.
const longFile = 8

// UnlockAndStart gives the latch up, and wakes the first of a file of n. A long file must not run
// ahead of the goroutines that are ready already, since those may be about to change what all of it tests.
func (l *Latch) UnlockAndStart(first *Waiter, n int) {
	if n < longFile {
		l.Relay(first)
		l.Unlock()
	} else {
		l.UnlockAndWake(first)
		sys.Displace()
	}
}

// Arrive is for w as it comes to lead its file, and reports whether that step was slow.
func (w *Waiter) Arrive() (slow bool) {
	last := w.stepped.Get()
	if last == 0 {
		w.stepped.Set(sys.Now())
		return false
	}
	step := sys.Since(last)
	w.stepped.Set(last + step)
	return step >= slowStep
}

// Follow has w's step timed from the arrival of the one before it.
// If that is nil, w is in no file yet.
func (w *Waiter) Follow(before *Waiter) {
	if before == nil {
		w.stepped.Set(0)
	} else {
		w.stepped.Set(before.stepped.Get())
	}
}

// A Leeway decides whether waiters that are woken together may pass those that were woken before
// and have yet to run. Each extreme makes some programs quadratic. If they never pass, every turn of
// two busy goroutines waits for an idle crowd to test its condition. If they always do, each of
// many changes in a row has the whole crowd test again. So each waiter that keeps its place lets
// one later waiter pass, which at most doubles the tests. A lone waiter always passes, as a signal's does.
// The waiters' latch guards a Leeway.
type Leeway struct{ passes sys.Cell[int] }

// Leads reports whether the first of n waiters is to be woken now, when ahead others have yet to run.
// If not, they must line up behind those.
func (l *Leeway) Leads(n, ahead int) bool {
	passes := l.passes.Get()
	switch {
	case ahead > 0 && n == 1:
		return true
	case ahead > 0 && passes >= n:
		l.passes.Set(passes - n)
		return true
	}
	l.passes.Set(min(passes, ahead) + n)
	return ahead == 0
}

// Reset forgets the passes that have been earned.
func (l *Leeway) Reset() { l.passes.Set(0) }

// WakeRest wakes n waiters, from first on, so that they mostly run in their order. The scheduler
// runs one of them ahead of the rest, unless a later wake-up sends it to the back. Only the last
// can afford either.
func (l *Latch) WakeRest(first *Waiter, n int) {
	last := first
	for range n - 1 {
		last = last.Next()
	}
	l.Wake(last)
	for w := first; w != last; w = w.Next() {
		l.Wake(w)
	}
}
