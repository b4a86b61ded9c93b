package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Newcomers may pass the queue, since one that is running gets more done than one
// that has to be woken. The queue is closed to them:
//
//	for a Fair class  whenever anyone is in it
//	for any other     from when its successor runs out of patience, until that
//	                  one has the lock, and after that for as long as holds are slow
//
// A successor runs out of patience when it wakes to find the lock taken, or when
// releases keep finding it awake but not yet in. That saves one that can't get a
// processor, because the newcomer has it.
//
// Each turn through a closed queue costs a wake-up. Beside a slow hold that is nothing,
// so the queue stays closed and its waiters go in order. Beside a quick one it is nearly
// all of the time, and every newcomer would sleep too: the queue would never get shorter.

// door returns the bits of q's signal that keep others out, when it has entrants.
func (q *queue) door(signal uint64) uint64 {
	switch {
	case q.patience.overdue.Get():
		return closed | overdue
	case signal&fair != 0 || q.patience.Starving():
		return closed
	}
	return 0
}

// MayPass is for a reader that finds writers queued for l, and none at work. The
// next one is awake, and will stop readers itself as soon as it runs, so they pass
// it until it is overdue. Were they to wait whenever the queue is closed, each of
// its writers would put every reader to sleep.
func (l *Lock) MayPass() bool {
	l.heedSignal()
	return l.signal()&overdue == 0
}

// The counts are for a clock that stands still, as a testing/synctest bubble's does.
const (
	maxDefeats = 16
	maxChecks  = 128
	checkEvery = 32 // passes
)

const (
	patience = time.Millisecond
	slowHold = 100 * time.Microsecond
)

// Patience is that of the first waiter in a queue. The queue's latch guards all
// of it but Pass.
type Patience struct {
	passes            sys.Hint
	firstCheck        sys.Cell[time.Duration]
	lastTurn          sys.Cell[time.Duration] // when the last waiter was served, or this one was defeated
	checks, defeats   sys.Cell[int]
	starving, overdue sys.Cell[bool]
}

// Starving reports whether newcomers must queue.
func (p *Patience) Starving() bool { return p.starving.Get() }

// Pass counts a newcomer that has passed the waiter while it was awake, and
// reports whether it is time to call Passed. That is often at first, in case each
// holds the lock long.
func (p *Patience) Pass() bool {
	n := p.passes.Get() + 1
	p.passes.Set(n)
	return n&(n-1) == 0 || n%checkEvery == 0
}

// Passed checks on a waiter that is awake.
func (p *Patience) Passed() {
	now := sys.Now()
	if p.checks.Get() == 0 {
		p.firstCheck.Set(now)
	}
	p.checks.Set(p.checks.Get() + 1)
	if exhausted(now-p.firstCheck.Get(), p.checks.Get() > maxChecks) {
		p.lastTurn.Set(now)
		p.starving.Set(true)
		p.overdue.Set(true)
	}
}

func exhausted(waited time.Duration, often bool) bool {
	return waited >= patience || waited == 0 && often
}

// Defeated records that the waiter has woken in vain. It takes and returns when
// the wait began, for which 0 means now.
func (p *Patience) Defeated(since time.Duration) time.Duration {
	now := sys.Now()
	if since == 0 {
		since = now
	}
	p.lastTurn.Set(now)
	p.defeats.Set(p.defeats.Get() + 1)
	if now-since >= patience || p.defeats.Get() > maxDefeats {
		p.starving.Set(true)
	}
	return since
}

// Served starts afresh when the waiter leaves, with others still behind it.
func (p *Patience) Served(since time.Duration, others int) {
	if p.Starving() {
		now := sys.Now()
		p.starving.Set(others > 0 && since != 0 && now-since >= patience && now-p.lastTurn.Get() >= slowHold)
		p.lastTurn.Set(now)
	}
	p.overdue.Set(false)
	p.passes.Set(0)
	p.checks.Set(0)
	p.defeats.Set(0)
}
