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
	// ReleasedOften is ReleasedAgain for a third or later wait.
	ReleasedOften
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
	if sys.Race {
		sys.RaceRelease(l.raceEdge(key))
	}
	if watch.Tracing.Get() {
		place := l.Place()
		if key != nil {
			place = key.Describe().Place
		}
		watch.Holds.Releasing(place, id, watch.Exclusive)
		l.traceAsking(id, Monitor, key)
	}

	if l.load()&marked != 0 {
		l.Unmark()
	}
	latch := l.latch()
	q := l.queue()
	var w *watch.Wait
	if q != nil && ctx == nil {
		w = q.takeRested(id)
	}
	if w != nil {
		w.Renew()
	} else {
		latch.Unlock() // Beginning a wait is slow the first time, and calls the user's context.
		w = l.beginWait(ctx, id, key)
		latch = l.latchThin(id)
		q = l.inflate()
	}
	q.spilled.Set(0)
	if until < ReleasedAgain && q.awaiters.Len() > 0 {
		q.stirAwaiters(latch)
		// Two awaiters that take turns make no other release, so this one must count that they pass the successor.
		if q.signal.Load()&passing != 0 && q.patience.CountBarge(id) {
			q.checkSuccessor(latch)
		}
	}
	if until == Notified {
		w.Follow(nil)
		q.waitSet.Push(latch, &w.Waiter)
	} else {
		w.Again.Set(until != Released)
		if until != Released {
			q.tooEarly.Set(until == ReleasedAgain)
		}
		q.awaiters.Push(latch, &w.Waiter)
		l.updateSignal(q) // The next holder must find the signal raised, so this comes before the release.
	}
	l.word.StoreLight(used)
	var hook park.Hook
	if q.entrants.Len() > 0 {
		hook = (*waitSetHook)(l)
	}
	woken := true
	if ctx == nil {
		w.SleepDurably(hook)
	} else {
		woken = w.Sleep(w.Done.Get(), hook)
	}
	if woken && !l.load().free() && w.Listed() {
		l.linger() // Another processor may have taken w up before its waker's release.
	}

	latch.Lock()
	notified, rests := true, false
	if w.Listed() {
		notified = w.Queued.Get() // So far only the event can have set it.
		rests = l.retake(latch, q, w, woken, ctx == nil)
	} else {
		latch.Unlock() // q may be gone.
		l.enterAnew(w)
	}
	if holds > 1 {
		l.Recount(id, holds)
	}
	l.acquired(id, Monitor, key)
	if rests {
		return nil
	}
	return w.End(notified)
}

func (l *Lock) beginWait(ctx context.Context, id sys.ID, key Key) *watch.Wait {
	c := watch.Call{Ctx: ctx, Subject: l.Subject(Monitor), ID: id, Strict: true, Returning: true}
	if key != nil {
		c.Subject = key
	}
	return watch.Begin(&c, sys.Durable, 0)
}

// retake takes the monitor back after a sleep in Wait. It is called with the latch held, and
// gives the latch up. woken says that the sleep was not ended by a context, and plain that
// the call has none. retake reports true if it has left w to rest in q, and so not to be ended.
func (l *Lock) retake(latch *park.Latch, q *queue, w *watch.Wait, woken, plain bool) (rests bool) {
	if q.isRoused(w) {
		signal, alone := q.signal.Load(), q.roused.Get()+q.entrants.Len() == 1
		if !alone && w.Arrive() {
			latch.WakeRest(q.waitSet.Front(), q.roused.Get())
			woken = false
		}
		got := woken && signal&closed == 0 && l.take(used, HeldBy(w.ID(), 1), signal)
		if got {
			if alone {
				q.roused.Set(0)
				w.Leave()
			} else {
				q.leaveFile(latch, w)
			}
			rests = plain && q.waitSet.Len() > 0 && q.rested.Get() == nil
			if rests {
				q.rested.Set(w)
			}
			if rests && alone {
				q.signal.StoreLight(signal &^ passing) // This is all that updateSignal would do.
			} else {
				l.updateSignal(q)
			}
			latch.Unlock()
			return rests
		}
		q.admitRoused(latch)
	}
	if !w.Queued.Get() {
		// The context has ended, but the caller must still get its holds back.
		w.Since.Set(sys.Now())
		w.Join(latch, q.line(latch))
	}
	l.takeTurn(latch, w, nil, woken)
	return false
}

// enterAnew takes the monitor back for an awaiter that a release has woken, and that is in no list. If it
// must sleep again it does so in w, as a testing/synctest bubble needs that sleep to be durable too.
func (l *Lock) enterAnew(w *watch.Wait) {
	if !l.Enter(w.ID(), Monitor) && !l.Spin(w.ID(), Monitor) {
		w.Since.Set(sys.Now())
		latch := l.latchThin(w.ID())
		w.Join(latch, l.inflate().line(latch))
		l.takeTurn(latch, w, nil, false)
	}
}

// Await waits until ready reports true. It calls ready with id's holds in place: at once,
// and again after other holders have released the lock.
func (l *Lock) Await(ctx context.Context, id sys.ID, ready func() bool) error {
	l.MustHold(id, "wait on")
	if err := ctx.Err(); err != nil {
		return err
	}
	for until := Released; !ready(); until = min(until+1, ReleasedOften) {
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
	l.unlatch(latch, l.ownQueue())
}

// Admit calls move under the latch, to have a Cond's waiters join the entrants. Each of those
// must go on to call Resume. The caller need not hold the lock.
func (l *Lock) Admit(move func(latch *park.Latch, entrants *park.List)) {
	latch := l.latchThin(sys.Self())
	q := l.inflate()
	line := q.line(latch)
	alone := line.Len() == 0
	move(latch, line)
	if alone && q.entrants.Len() > 0 {
		// Waking the new successor is cheaper than the fence that leaving it asleep could need.
		q.wakeSuccessor(latch)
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
