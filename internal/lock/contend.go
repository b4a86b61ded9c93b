package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Take takes the lock for c.ID, and tells neither the tracer nor the race detector. A plain
// call never fails. A call with a context fails only after waiting: when c.Ctx ends, or to
// break a deadlock.
func (l *Lock) Take(c *watch.Call, kind Kind) error {
	if l.Enter(c.ID, kind) || l.Spin(c.ID, kind) {
		return nil
	}
	w := watch.Begin(c, sys.NonDurable, sys.Now())
	return w.End(l.Queue(w))
}

// Spin keeps trying for a lock that id has found taken, for a short time and without
// sleeping. It doesn't try if the class is fair, or if the queue is closed and doesn't open soon.
func (l *Lock) Spin(id sys.ID, kind Kind) bool {
	if r := l.record.Load(); r != nil && r.signal.Load()&(overdue|fair) == overdue {
		sys.Soon(r.queue.Get().patience.opensWithin(sys.Self()), func() bool { return l.signal()&closed == 0 })
	}
	return l.signal()&(closed|fair) == 0 && sys.Spin(&l.word, holdsMask|biased, sys.OneAside, func() bool { return l.Enter(id, kind) })
}

// Queue takes the lock by way of the entry queue. It reports false where Take would fail.
func (l *Lock) Queue(w *watch.Wait) bool { return l.takeTurn(l.enqueue(w), w, w.Done.Get(), false) }

// enqueue puts the caller at the back of the entry queue, and returns with the latch held.
func (l *Lock) enqueue(w *watch.Wait) *park.Latch {
	latch := l.latchThin(w.ID())
	q := l.inflate()
	w.CountQueued(q.class.Load().Watched())
	w.Join(latch, q.line(latch))
	return latch
}

// takeTurn sleeps in the entry queue until w is first and has taken the lock. It is called
// with the latch held, and gives the latch up. It reports false if done was closed, or w
// was chosen to break a deadlock, before w had the lock. slept says that w has already been
// woken in the queue, so that finding the lock taken counts as a defeat.
func (l *Lock) takeTurn(latch *park.Latch, w *watch.Wait, done <-chan struct{}, slept bool) (got bool) {
	for cancelled := false; ; slept = true {
		got = l.tryTurn(w, slept && !cancelled)
		if got || cancelled || w.Doomed() {
			l.quit(latch, l.ownQueue(), w, got)
			return got
		}
		cancelled = !w.Sleep(done, (*sleepHook)(l))
		if !cancelled {
			l.linger()
		}
		latch.Lock()
	}
}

// stepPlainly is Queue for a plain call, up to the next sleep, which is left to the caller. It reports
// true instead once w has the lock. woken says that this is not the first step.
func (l *Lock) stepPlainly(w *watch.Wait, woken bool) (got bool) {
	var latch *park.Latch
	if woken {
		w.Rearm()
		l.linger()
		latch = l.latch()
	} else {
		latch = l.enqueue(w)
	}
	got = l.tryTurn(w, woken)
	if got {
		l.quit(latch, l.ownQueue(), w, true)
	} else {
		w.Depart((*sleepHook)(l))
	}
	return got
}

// tryTurn takes the lock for w, if that is first in the entry queue and the lock is free, and reports
// whether it did. woken says that a failure counts as a defeat. The caller holds the latch, and after a success
// must call quit under it.
//
// A cancelled waiter tries too. It may have kept a TryLock out, which would otherwise have failed
// although nobody got the lock.
func (l *Lock) tryTurn(w *watch.Wait, woken bool) (got bool) {
	q, word := l.ownQueue(), l.load()
	if q.entrants.Front() != &w.Waiter {
		return false
	}
	if signal := q.signal.Load(); word.free() {
		// The next entrant needs the wake bit, and no release can miss a bit that is older than its hold.
		// If settle had to raise it, w would spin and fence with the lock held, and leave the gate shut.
		if w.Next() != nil {
			q.signal.StoreLight(signal | wake)
		}
		got = l.take(word, HeldBy(w.ID(), 1), signal)
		if !got {
			q.signal.StoreLight(signal)
		}
	}
	if woken && !got {
		w.Since.Set(q.patience.NoteDefeat(w.Since.Get()))
	}
	return got
}

// quit takes w out of the entry queue, and gives up the latch.
func (l *Lock) quit(latch *park.Latch, q *queue, w *watch.Wait, got bool) {
	if q.entrants.Front() == &w.Waiter {
		q.patience.Restart(w.Since.Get(), q.entrants.Len()-1)
	}
	w.Quit(got)
	if w.Stirred.Get() {
		q.endTurn(latch, w)
	}
	l.unlatch(latch, q)
}

// linger lets a waiter that has been woken spin until the lock is free. If it went straight back to sleep,
// a busy holder would pay to wake it again every few microseconds.
func (l *Lock) linger() {
	if !l.load().free() {
		sys.Spin(&l.word, holdsMask, sys.OneAside, func() bool { return true })
	}
}

// A sleepHook is the [park.Hook] for a sleep in any of the queue's lists. It settles the queue, so that
// the successor is woken now or by a release, and then tells the observer of an entrant.
type sleepHook Lock

func (h *sleepHook) Depart(latch *park.Latch, waiter *park.Waiter) {
	l, w := (*Lock)(h), watch.Of(waiter)
	entrant := w.Queued.Get()
	l.unlatch(latch, l.ownQueue())
	if entrant {
		w.Blocked()
	}
}
