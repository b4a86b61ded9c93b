package lock

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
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

// Wait gives up id's holds, of which there must be exactly holds, sleeps until
// the event or the end of ctx, and takes them back. It returns nil if the event
// came first. ctx may be [Plain].
func (l *Lock) Wait(ctx context.Context, id sys.ID, holds int, until Event) (err error) {
	how, done := park.KindFor(ctx, sys.Durable)
	me := park.NewWaiter(id, how)

	q := l.latch()
	l.makeThin(id)
	if until != ReleasedAgain {
		entrants(q).PushAll(awaiters(q))
	}
	if until == Notified {
		waitSet(q).Push(me)
	} else {
		awaiters(q).Push(me)
	}
	// The caller is about to free its processor for the successor, and won't
	// be back to overtake it.
	l.settle(q, release|handOver)

	cancelled := false
	if !q.Park(me, done) {
		q = l.latch()
		if cancelled = me.In(waitSet(q)) || me.In(awaiters(q)); cancelled {
			entrants(q).Push(me)
			l.settleAs(q, me)
		}
		q.Park(me, nil)
	}
	if me.Granted.Load() == 0 {
		l.enterFrom(me, nil, true, sys.Now())
	}
	me.Free()
	if holds > 1 {
		l.setHolds(holds)
	}
	if cancelled {
		return ctx.Err()
	}
	return nil
}

// Notify moves the longest waiter, or all of them, from the wait set to the
// entry queue. It wakes nobody, since the caller holds the lock.
func (l *Lock) Notify(all bool) {
	if !l.load().Is(mark.Inflated) {
		return
	}
	q := l.latch()
	if first := waitSet(q).Front(); first != nil {
		if all {
			entrants(q).PushAll(waitSet(q))
		} else {
			entrants(q).Push(first)
		}
		l.settle(q, 0)
	}
	q.Unlock()
}
