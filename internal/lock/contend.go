package lock

import (
	"context"
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Call is a request for a lock, with all that is needed if it has to wait.
type Call struct {
	Ctx  context.Context // may be Plain
	ID   sys.ID
	Kind Kind
	// The rest go into the [waits.Target]. A nil Subject is the Lock itself.
	Subject           waits.Subject
	Strict, Returning bool
}

// Fail returns err, or panics with it if the call has no way to return one.
func (c Call) Fail(err error) error {
	if err != nil && c.Ctx == nil {
		panic(err)
	}
	return err
}

// Take is [Lock.Acquire] for a call that says more about itself.
func (l *Lock) Take(c Call) error {
	if l.Try(c.ID, c.Kind) {
		return nil
	}
	return l.contend(c)
}

// begin registers a call that is about to sleep.
func (l *Lock) begin(c Call, plain sys.ParkKind) (*waits.Wait, <-chan struct{}) {
	switch {
	case c.Subject != nil:
	case c.Kind == Monitor:
		c.Subject = (*monitorSubject)(l)
	default:
		c.Subject = (*mutexSubject)(l)
	}
	return waits.Begin(c.Ctx, c.ID, plain, waits.Target{
		Queue: unsafe.Pointer(l), Lock: l, Subject: c.Subject, Strict: c.Strict, Returning: c.Returning,
	})
}

// contend takes the lock after Try has failed.
func (l *Lock) contend(c Call) error {
	if !l.Class().Fair() && l.spin(c.ID, c.Kind) {
		return nil
	}
	return l.queue(c)
}

// TakeInTurn is Take for a caller that doesn't hold the lock, and that goes
// behind any sleepers rather than overtake them.
func (l *Lock) TakeInTurn(c Call) error {
	if l.load().Is(mark.Inflated) {
		return l.queue(c)
	}
	return l.Take(c)
}

// queue takes the lock by way of the entry queue.
func (l *Lock) queue(c Call) error {
	class := l.Class()
	me, done := l.begin(c, sys.Shared)
	since := sys.Now()

	q := l.latch()
	l.makeThin(c.ID)
	l.join(q, me)
	entered := l.enterFrom(me, done, q.Park(&me.Waiter, done, me), since)

	class.NoteWait(since)
	return c.Fail(me.End(c.Ctx, entered))
}

// join puts the caller in the entry queue. If that makes it the successor and
// the lock is free, it gets the lock, and its Park returns at once.
func (l *Lock) join(q *park.Queue, me *waits.Wait) {
	admit(q, &me.Waiter)
	if entrants(q).Len() == 1 {
		l.settle(q, handOver)
	} else {
		l.settle(q, 0)
	}
}

// enterFrom sees an entrant through from its first Park, which reported woken.
// It reports false if done was closed, or the entrant was chosen to break a
// deadlock, before the lock was granted.
func (l *Lock) enterFrom(me *waits.Wait, done <-chan struct{}, woken bool, since time.Duration) bool {
	if woken {
		l.standBy(&me.Waiter)
	}
	for !woken || me.Granted.Load() == 0 {
		q := l.latch()
		switch {
		case me.Granted.Load() != 0:
			q.Unlock()
			return true

		case !woken || me.Doomed():
			me.Leave()
			l.settle(q, 0)
			q.Unlock()
			return false

		case !me.Spinning.Get():
			// Handing the lock to a running goroutine costs little.
			me.Spinning.Set(true)
			l.settle(q, 0)
			q.Unlock()
			if me.Granted.Load() != 0 || l.spinForGrant(&me.Waiter) {
				return true
			}

		default:
			me.Spinning.Set(false)
			me.NoteDefeat(since)
			me.Rearm()
			l.settle(q, 0)
			woken = q.Park(&me.Waiter, done, nil)
		}
	}
	return true
}
