package lock

import (
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An Event is what ends a wait.
type Event uint8

const (
	// Notified waits for Notify.
	Notified Event = iota
	// Released waits for the next holder's release.
	Released
	// ReleasedAgain is Released for a caller that has changed nothing since its
	// last wait, so that its own release is no news to anyone.
	ReleasedAgain
)

// Wait gives up c.ID's holds, of which there must be exactly holds, sleeps until
// the event or the end of c.Ctx, and takes them back. It returns nil if the
// event came first.
func (l *Lock) Wait(c Call, holds int, until Event) error {
	c.Kind, c.Strict, c.Returning = Monitor, true, true
	me, done := l.begin(c, sys.Durable)

	q := l.latch()
	l.makeThin(c.ID)
	if until != ReleasedAgain {
		admitAll(q, awaiters(q))
	}
	if until == Notified {
		waitSet(q).Push(&me.Waiter)
	} else {
		awaiters(q).Push(&me.Waiter)
	}
	// The caller is about to free its processor for the successor, and won't
	// be back to overtake it.
	l.settle(q, release|handOver)

	cancelled := false
	if !q.Park(&me.Waiter, done, nil) {
		q = l.latch()
		if cancelled = me.Queued.Load() == 0; cancelled {
			l.join(q, me)
		}
		q.Park(&me.Waiter, nil, me)
	}
	if me.Granted.Load() == 0 {
		l.enterFrom(me, nil, true, sys.Now())
	}
	if holds > 1 {
		l.setHolds(holds)
	}
	return me.End(c.Ctx, !cancelled)
}

// Suspend gives up all of id's holds on a monitor, for a wait elsewhere.
func (l *Lock) Suspend(id sys.ID) {
	if l.Holds(id) > 1 {
		l.Recount(id, 1)
	}
	l.Release(id, Monitor)
}

// Recount changes the holds of id, which holds the monitor, to n > 0.
func (l *Lock) Recount(id sys.ID, n int) {
	if l.load().Is(mark.Biased) {
		q := l.latch()
		l.makeThin(id)
		q.Unlock()
	}
	l.setHolds(n)
}

// Notify moves the longest waiter, or all of them, from the wait set to the
// entry queue. It wakes nobody, since the caller holds the lock.
func (l *Lock) Notify(all bool) {
	if !l.load().Is(mark.Waiting) {
		return
	}
	q := l.latch()
	if first := waitSet(q).Front(); first != nil {
		if all {
			admitAll(q, waitSet(q))
		} else {
			admit(q, first)
		}
		l.settle(q, 0)
	}
	q.Unlock()
}
