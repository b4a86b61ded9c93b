package lock

import (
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

// wait gives up c.ID's holds, of which there must be exactly holds, sleeps until
// the event or the end of c.Ctx, and takes them back. It returns nil if the
// event came first.
func (l *Lock) wait(c *watch.Call, kind Kind, holds int, until Event) error {
	w := watch.Begin(c, sys.Durable)
	latch := l.latchThin(c.ID)
	q := l.inflate()
	if until != ReleasedAgain {
		q.admitAll(latch, &q.awaiters)
	}
	if until == Notified {
		q.waitSet.Push(latch, &w.Waiter)
	} else {
		q.awaiters.Push(latch, &w.Waiter)
	}
	q.spilled.Set(0)
	l.settleAsHolder(q) // The next holder must find the signal raised.
	l.word.StoreLight(uint64(kind.idle()))

	woken := w.Sleep(w.Done.Get(), (*waiter)(l))
	if woken {
		l.awaitRelease()
	}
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
	return w.End(notified)
}

// waiter is the hook for a sleep in the wait set.
type waiter Lock

func (w *waiter) Depart(latch *park.Latch, _ *park.Waiter) {
	l := (*Lock)(w)
	l.unlatch(latch, l.queue())
}

// Notify moves the longest waiter, or all of them, from the wait set to the
// entry queue. It wakes nobody, since the caller holds the monitor.
func (l *Lock) Notify(all bool) {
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
		l.settleAsHolder(q)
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
	w.Leave()
	l.unlatch(latch, q)
}
