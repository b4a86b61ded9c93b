package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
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

// A Key is what a lock in a table stands for.
type Key interface {
	watch.Subject
	// Edge returns the race detector's edge.
	Edge() unsafe.Pointer
}

// Must panics unless id holds the lock, and returns its holds. tried is what the
// caller wants them for.
func (l *Lock) Must(id sys.ID, tried string) (holds int) {
	if l.load()&^careful == Word(id)<<ownerShift|oneHold {
		return 1
	}
	if holds = l.Holds(id); holds == 0 {
		panic(NotOwner(tried))
	}
	return holds
}

// Wait gives up all of id's holds, sleeps until the event or the end of ctx, and
// takes them back. It returns nil if the event came first. key is nil unless the
// lock is in a table. It tells the tracer and the race detector.
func (l *Lock) Wait(ctx context.Context, id sys.ID, kind Kind, key Key, until Event) error {
	holds := l.Must(id, "wait on")
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	c := watch.Call{Ctx: ctx, Subject: l.Subject(kind), ID: id, Strict: true, Returning: true}
	if key != nil {
		c.Subject = key
	}
	if sys.Race {
		sys.RaceRelease(l.edge(key))
	}
	if watch.Tracing.Get() {
		watch.Holds.Releasing(l.traced(kind, key).Place, id, watch.Exclusive)
		l.traceAsking(id, kind, key)
	}

	l.Unmark()
	w := watch.Begin(&c, sys.Durable, 0)
	latch := l.latch()
	q := l.queue()
	if q == nil {
		if l.load().Biased() {
			latch.Unlock()
			latch = l.latchThin(id)
		}
		q = l.inflate()
	}
	if q.spilled.Set(0); until != ReleasedAgain && q.awaiters.Len() > 0 {
		q.admitAll(latch, &q.awaiters)
	}
	if until == Notified {
		q.waitSet.Push(latch, &w.Waiter)
	} else {
		q.awaiters.Push(latch, &w.Waiter)
		l.publish(q) // The next holder must find the signal raised.
	}
	l.word.StoreLight(uint64(kind.idle()))

	woken := w.Sleep(w.Done.Get(), (*waiter)(l))
	latch = w.Latch()
	notified := w.Queued.Get()
	if !notified {
		w.Since.Set(sys.Now())
		w.Join(latch, &q.entrants)
	}
	l.takeTurn(latch, w, nil, woken)
	if holds > 1 {
		l.setHolds(l.load(), holds)
	}
	l.acquired(id, kind, key)
	return w.End(notified)
}

// Await waits until ready reports true, which it calls with id's holds in place.
func (l *Lock) Await(ctx context.Context, id sys.ID, kind Kind, ready func() bool) error {
	l.Must(id, "wait on")
	if err := ctx.Err(); err != nil {
		return err
	}
	for until := Released; !ready(); until = ReleasedAgain {
		if err := l.Wait(ctx, id, kind, nil, until); err != nil {
			return err
		}
	}
	return nil
}

// waiter is the hook for a sleep in the wait set.
type waiter Lock

func (w *waiter) Depart(latch *park.Latch, _ *park.Waiter) {
	l := (*Lock)(w)
	l.unlatch(latch, l.ownQueue())
}

// Notify moves the longest waiter, or all of them, from the wait set to the
// entry queue. It wakes nobody, since id holds the monitor.
func (l *Lock) Notify(id sys.ID, all bool) {
	l.Must(id, "notify")
	// The wait set can't have grown since the caller entered.
	if r := l.record.Load(); r == nil || r.queue.Get() == nil {
		return
	}
	latch := l.latch()
	if q := l.queue(); q != nil && q.waitSet.Len() > 0 {
		if all {
			q.admitAll(latch, &q.waitSet)
		} else {
			watch.Of(q.waitSet.Front()).Join(latch, &q.entrants)
		}
		l.publish(q)
	}
	latch.Unlock()
}

// Admit is Notify for a Cond, whose caller need not hold the lock. It calls move
// under the latch, to have the Cond's waiters join the entrants. Each of those
// must go on to call Resume.
func (l *Lock) Admit(move func(latch *park.Latch, entrants *park.List)) {
	latch := l.latchThin(sys.Self())
	q := l.inflate()
	alone := q.entrants.Len() == 0
	if move(latch, &q.entrants); alone && q.entrants.Len() > 0 {
		latch.Wake(q.entrants.Front()) // That is cheaper than the fence that leaving it asleep could take.
	}
	l.unlatch(latch, q)
}

// Resume takes the lock for a waiter that was admitted, and gives up its latch.
func (l *Lock) Resume(latch *park.Latch, w *watch.Wait) { l.takeTurn(latch, w, nil, false) }

// Withdraw is Resume for a waiter that wants the lock no longer.
func (l *Lock) Withdraw(latch *park.Latch, w *watch.Wait) {
	q := l.queue()
	if q.entrants.Front() == &w.Waiter {
		q.patience.Served(0, 0)
	}
	w.Quit(false)
	l.unlatch(latch, q)
}
