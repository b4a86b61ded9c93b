package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Notify notifies the longest waiter, or all of them. It panics unless id holds the monitor.
//
// A call that notifies all who wait makes a file of them: see file.go. One that leaves others waiting
// moves its waiter to the entry queue, where no later file may pass it. That wakes nobody, since the caller
// holds the monitor. A fair class has no files, since its queue must close to newcomers at once.
func (l *Lock) Notify(id sys.ID, all bool) {
	if id == Caller {
		id = sys.Self()
	}
	l.MustHold(id, "notify")
	// Only a holder joins the wait set, so a lock that has no queue now has nobody to
	// notify.
	if r := l.record.Load(); r == nil || r.queue.Get() == nil {
		return
	}
	latch := l.latch()
	q := l.queue()
	if q == nil || q.waiting() == 0 {
		latch.Unlock()
		return
	}
	n, signal := q.waiting(), q.signal.Load()
	if q.waitSet.Len()+q.entrants.Len() == 1 && signal&fair == 0 {
		// This is admit for a lone waiter, written out for two goroutines that take turns.
		w := q.waitSet.Front()
		q.rouse(watch.Of(w))
		q.parted.Set(false)
		q.patience.expect(id)
		q.signal.StoreLight(signal | passing)
		latch.UnlockAndWake(w)
		return
	}
	parts, follows := !all && n > 1, q.parted.Get() && q.entrants.Len() > 0
	if parts {
		n = 1
	}
	q.parted.Set(parts)
	displace := q.admit(latch, &q.waitSet, n, signal&fair == 0 && !parts && !follows)
	l.updateSignal(q)
	latch.Unlock()
	if displace {
		sys.Displace()
	}
}

// Admit is Notify for a Cond, whose waiters are in from. The caller need not hold the lock. Admit takes the
// lock's latch and then fromLatch, and under both asks choose how many waiters to move. Each of those must
// go on to call Resume or Withdraw. inFile is as for [queue.admit].
func (l *Lock) Admit(from *park.List, fromLatch *park.Latch, inFile bool, choose func(*park.Latch) int) {
	latch := l.latchThin(sys.Self())
	fromLatch.Lock()
	n := choose(latch)
	if n == 0 { // The lock may be idle by now, and so must be left alone.
		fromLatch.Unlock()
		latch.Unlock()
		return
	}
	q := l.inflate()
	alone := q.successor() == nil
	inFile = inFile && q.waiting() == 0 // A file can't stand behind those who wait for Notify.
	displace := q.admit(latch, from, n, inFile)
	fromLatch.Unlock()
	if alone && !inFile {
		// Waking the new successor is cheaper than the fence that leaving it asleep could need.
		q.wakeSuccessor(latch)
	}
	l.unlatch(latch, q)
	if displace {
		sys.Displace()
	}
}

// Resume takes the lock for a waiter that Admit has moved. woken says that its sleep was not ended by a
// context. If it must sleep again, it does so as a plain Lock does.
func (l *Lock) Resume(w *watch.Wait, woken bool) {
	l.linger()
	latch, q := l.latch(), l.ownQueue()
	if l.lead(latch, q, w, woken) {
		latch.Unlock()
	} else {
		w.Prepare(watch.Plain, sys.NonDurable)
		l.takeTurn(latch, w, nil, woken)
	}
}

// Withdraw takes a waiter that Admit has moved out of the queue, without the lock.
func (l *Lock) Withdraw(w *watch.Wait) {
	latch, q := l.latch(), l.ownQueue()
	q.admitRoused(latch)
	l.quit(latch, q, w, false)
}
