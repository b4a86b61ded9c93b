package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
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
	if l.load()&^careful == HeldBy(id, 1) {
		return 1 // This is the usual case, and needs no call to find out.
	}
	holds = l.Holds(id)
	if holds == 0 {
		panic(NotOwner(tried))
	}
	return holds
}

// Caller stands for the calling goroutine's ID in Wait and Notify, so that the methods
// which call them can be inlined.
const Caller sys.ID = 0

// Wait gives up all of id's holds on a monitor, sleeps until Notify or the end of ctx, and takes them
// back. It returns nil if Notify came first. key is nil unless the lock is in a table. It tells the
// tracer and the race detector.
//
// If ready is not nil, the caller is an awaiter, which must have a context and waits for no Notify. Wait then returns
// nil once ready reports true. It calls ready with the holds in place: at once, and again after other holders
// have released the lock. The loop is here since each frame around a sleep costs a mispredicted return.
func (l *Lock) Wait(ctx context.Context, id sys.ID, key Key, ready func() bool) error {
	if id == Caller {
		id = sys.Self()
	}
	if ready != nil {
		l.MustHold(id, "wait on")
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	for waits := 0; ready == nil || !ready(); waits = min(waits+1, 2) {
		holds := l.MustHold(id, "wait on")
		if ctx != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if ready != nil && ctx != nil && ctx.Done() == nil {
			ctx = watch.Plain // A plain wait is quicker to begin.
		}
		if sys.Race {
			sys.RaceRelease(l.raceEdge(key))
		}
		if watch.Tracing.Get() {
			watch.Holds.Releasing(l.monitorOr(key).Describe().Place, id, watch.Exclusive)
			l.traceAsking(id, Monitor, key)
		}

		if l.load()&marked != 0 {
			l.Unmark()
		}
		var latch *park.Latch
		var q *queue
		var w *watch.Wait
		if ctx == nil && ready == nil {
			latch = l.latch()
			q = l.queue()
			if q != nil && q.rested.Get() != nil && q.rested.Get().ID() == id {
				w = q.rested.Get()
				q.rested.Set(nil)
				w.Renew()
			} else {
				latch.Unlock() // Beginning a wait is slow the first time, and calls the user's context.
			}
		}
		if w == nil {
			w = l.beginWait(ctx, id, key)
			latch = l.latchThin(id)
			q = l.inflate()
			q.endRested()
		}
		q.spilled.Set(0)
		if waits == 0 && q.awaiters.Len() > 0 {
			// A later wait has changed nothing. If it stirred too, two awaiters would wake each other for ever.
			q.stirAwaiters(latch)
			if q.signal.Load()&passing != 0 {
				q.countPass(latch, id) // Awaiters that take turns make no other release.
			}
		}
		if ready == nil {
			q.waitSet.Push(latch, &w.Waiter)
		} else {
			w.Again.Set(waits > 0)
			if waits > 1 {
				q.testers.streak.Set(0)
			}
			q.awaiters.Push(latch, &w.Waiter)
			l.updateSignal(q) // The next holder must find the signal raised, so this comes before the release.
		}
		l.word.StoreLight(used)
		var hook park.Hook
		if q.entrants.Len() > 0 {
			hook = (*sleepHook)(l)
		}
		woken := true
		if done := w.Done.Get(); done == nil {
			w.SleepDurably(hook)
		} else {
			woken = w.Sleep(done, hook)
		}

		// An awaiter that a release has taken out of its list is a newcomer.
		notified, rests := true, false
		if w.Listed() || !l.Enter(id, Monitor) && !l.Spin(id, Monitor) {
			if woken && !l.load().free() && w.Listed() {
				l.linger() // Another processor may have taken w up before its waker's release.
			}
			latch.Lock()
			if l.lead(latch, q, w, woken) {
				// If w was the last in q, the lock has deflated and q may be another's already.
				rests = ctx == nil && l.record.Load() == &q.record && q.waitSet.Len() > 0 && q.rested.Get() == nil
				if rests {
					q.rested.Set(w)
				}
				latch.Unlock()
			} else {
				notified = l.requeue(latch, w, woken)
			}
		}
		if holds > 1 {
			l.Recount(id, holds)
		}
		l.acquired(id, Monitor, key)
		if rests {
			return nil // Only a notified waiter leads a file, so this is no awaiter.
		}
		if err := w.End(notified); err != nil || ready == nil {
			return err
		}
	}
	return nil
}

// monitorOr returns what observers see of a monitor, which is key unless that is nil.
func (l *Lock) monitorOr(key Key) watch.Subject {
	if key != nil {
		return key
	}
	return l.Subject(Monitor)
}

// beginWait is [Lock.begin] for a waiter.
//
//go:norace
func (l *Lock) beginWait(ctx context.Context, id sys.ID, key Key) *watch.Wait {
	w := watch.New(ctx, sys.Durable)
	w.Call.Edit().Ask(ctx, l.monitorOr(key), id, true)
	w.Call.Edit().Returning = true
	w.Start(0)
	return w
}

// requeue takes the monitor back by way of the entry queue, and reports whether the event had come. It
// is called with the latch held, and gives the latch up. woken says that the sleep was not ended by a
// context. Any further sleep is in w too, since a testing/synctest bubble needs it to be durable.
func (l *Lock) requeue(latch *park.Latch, w *watch.Wait, woken bool) (notified bool) {
	notified = w.Queued.Get() || !w.Listed()
	if !w.Listed() { // The lock may have been biased meanwhile.
		latch.Unlock()
		latch = l.latchThin(w.ID())
	}
	if !w.Queued.Get() {
		woken = false
		w.Since.Set(sys.Now())
		w.Join(latch, l.inflate().line(latch))
	}
	l.takeTurn(latch, w, nil, woken)
	return notified
}
