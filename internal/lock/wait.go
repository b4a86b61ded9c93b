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
	// ReleasedAgain is Released for a caller that has changed nothing since its last wait.
	// Its own release wakes no awaiter, or two awaiters would wake each other for ever.
	ReleasedAgain
)

// A Key is what a lock in a table stands for.
type Key interface {
	watch.Subject
	// RaceEdge returns the address through which the race detector orders the key's
	// holders.
	RaceEdge() unsafe.Pointer
}

// MustHold returns how many times id holds the lock, and panics if it doesn't. tried is the
// verb for the panic's message, such as "notify".
func (l *Lock) MustHold(id sys.ID, tried string) (holds int) {
	holds = l.Holds(id)
	if holds == 0 {
		panic(NotOwner(tried))
	}
	return holds
}

// heldOnceBy reports true if id has a single thin hold. That is the usual case, and needs
// no call to find out.
func (l *Lock) heldOnceBy(id sys.ID) bool {
	return l.load()&^careful == Word(id)<<ownerShift|oneHold
}

// Caller stands for the calling goroutine's ID in Wait and Notify, so that the methods
// which call them can be inlined.
const Caller sys.ID = 0

// Wait gives up all of id's holds on a monitor, sleeps until the event or the end of ctx,
// and takes them back. It returns nil if the event came first. key is nil unless the
// lock is in a table. It tells the tracer and the race detector.
func (l *Lock) Wait(ctx context.Context, id sys.ID, key Key, until Event) error {
	if id == Caller {
		id = sys.Self()
	}
	holds := 1
	if !l.heldOnceBy(id) {
		holds = l.MustHold(id, "wait on")
	}
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	var c watch.Call // A literal would be built elsewhere and then copied.
	c.Ctx, c.Subject, c.ID, c.Strict, c.Returning = ctx, l.Subject(Monitor), id, true, true
	if key != nil {
		c.Subject = key
	}
	if sys.Race {
		sys.RaceRelease(l.raceEdge(key))
	}
	if watch.Tracing.Get() {
		watch.Holds.Releasing(l.traced(Monitor, key).Place, id, watch.Exclusive)
		l.traceAsking(id, Monitor, key)
	}

	if l.load()&marked != 0 {
		l.Unmark()
	}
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
	q.spilled.Set(0)
	if until != ReleasedAgain && q.awaiters.Len() > 0 {
		q.admitAll(latch, &q.awaiters)
	}
	if until == Notified {
		q.waitSet.Push(latch, &w.Waiter)
	} else {
		q.awaiters.Push(latch, &w.Waiter)
		l.updateSignal(q) // The next holder must find the signal raised, so this comes before the release.
	}
	l.word.StoreLight(used)
	woken := true
	if ctx == nil {
		w.SleepDurably((*waitSetHook)(l))
	} else {
		woken = w.Sleep(w.Done.Get(), (*waitSetHook)(l))
	}

	latch.Lock()
	notified := l.retake(latch, q, w, woken)
	if holds > 1 {
		l.setHolds(l.load(), holds)
	}
	if sys.Race || watch.Tracing.Get() {
		l.acquired(id, Monitor, key)
	}
	return w.End(notified)
}

// retake takes the monitor back after a sleep in Wait, and reports whether the event came.
// It is called with the latch held, and gives the latch up. woken is as for takeTurn.
func (l *Lock) retake(latch *park.Latch, q *queue, w *watch.Wait, woken bool) (notified bool) {
	// The event has either moved w to the entry queue or roused it. Otherwise the context has
	// ended, but the caller must still get its holds back.
	queued, roused := w.Queued.Get(), !w.Listed()
	if roused {
		q.roused.Set(q.roused.Get() - 1)
		got := q.entrants.Len() == 0 && l.take(used, HeldBy(w.ID(), 1), q.signal.Load())
		if got {
			if q.waitSet.Len() == 0 {
				l.updateSignal(q)
			}
			latch.Unlock()
			return true
		}
	}
	if !queued {
		w.Since.Set(sys.Now())
		w.Join(latch, &q.entrants)
	}
	l.takeTurn(latch, w, nil, woken)
	return queued || roused
}

// Await waits until ready reports true. It calls ready with id's holds in place: at once,
// and again after other holders have released the lock.
func (l *Lock) Await(ctx context.Context, id sys.ID, ready func() bool) error {
	l.MustHold(id, "wait on")
	if err := ctx.Err(); err != nil {
		return err
	}
	for until := Released; !ready(); until = ReleasedAgain {
		if err := l.Wait(ctx, id, nil, until); err != nil {
			return err
		}
	}
	return nil
}

// A waitSetHook is the [park.Hook] for a sleep in the wait set or among the awaiters. It
// settles the queue, which wakes the successor now that the sleeper has released the lock.
type waitSetHook Lock

func (w *waitSetHook) Depart(latch *park.Latch, _ *park.Waiter) {
	l := (*Lock)(w)
	if q := l.ownQueue(); q.entrants.Len() > 0 {
		l.unlatch(latch, q)
	} else {
		latch.Unlock()
	}
}

// Notify moves the longest waiter, or all of them, from the wait set to the entry queue.
// That wakes nobody, since id holds the monitor.
//
// But a waiter with no rival for the monitor is roused: it is woken at once, and stands in
// no list until it runs. By then the monitor is mostly free, so neither this caller's
// release nor the waiter has any queue to serve. An owner is never roused, because its
// state must show as blocked when Notify returns.
func (l *Lock) Notify(id sys.ID, all bool) {
	if id == Caller {
		id = sys.Self()
	}
	if !l.heldOnceBy(id) {
		l.MustHold(id, "notify")
	}
	// Only a holder joins the wait set, so a lock that has no queue now has nobody to
	// notify.
	if r := l.record.Load(); r == nil || r.queue.Get() == nil {
		return
	}
	latch := l.latch()
	q := l.queue()
	if q == nil || q.waitSet.Len() == 0 {
		latch.Unlock()
		return
	}
	first := watch.Of(q.waitSet.Front())
	switch {
	case q.waitSet.Len()+q.entrants.Len() == 1 && q.signal.Load()&fair == 0 && !first.ID().IsOwner():
		q.roused.Set(q.roused.Get() + 1)
		latch.DismissAndUnlock(&q.waitSet)
		return
	case all:
		q.admitAll(latch, &q.waitSet)
	default:
		first.Join(latch, &q.entrants)
	}
	l.updateSignal(q)
	latch.Unlock()
}

// Admit is Notify for a Cond, whose caller need not hold the lock. It calls move
// under the latch, to have the Cond's waiters join the entrants. Each of those
// must go on to call Resume.
func (l *Lock) Admit(move func(latch *park.Latch, entrants *park.List)) {
	latch := l.latchThin(sys.Self())
	q := l.inflate()
	alone := q.entrants.Len() == 0
	move(latch, &q.entrants)
	if alone && q.entrants.Len() > 0 {
		// Waking the new successor is cheaper than the fence that leaving it asleep could need.
		latch.Wake(q.entrants.Front())
	}
	l.unlatch(latch, q)
}

// Resume takes the lock for a waiter that Admit has queued. It is called with the latch
// held, and gives the latch up.
func (l *Lock) Resume(latch *park.Latch, w *watch.Wait) { l.takeTurn(latch, w, nil, false) }

// Withdraw takes a waiter that Admit has queued out of the queue, without the lock. It is
// called with the latch held, and gives the latch up.
func (l *Lock) Withdraw(latch *park.Latch, w *watch.Wait) {
	q := l.queue()
	if q.entrants.Front() == &w.Waiter {
		q.patience.Restart(0, 0)
	}
	w.Quit(false)
	l.unlatch(latch, q)
}
