package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Waiters that wait together get the monitor back in their order, in one of two ways.
//
// A Notify that leaves others waiting moves its waiter to the entry queue. That wakes nobody,
// since the caller holds the monitor. So does any notification in a fair class, whose queue
// must close to newcomers at once.
//
// A call that notifies all who wait rouses them, and they form a file. They stay where they
// are, at the front of the wait set. The first is woken at once, and each wakes the next when it
// has the monitor. That is mostly free by the time that a waiter runs, so no release has a queue
// to serve.
//
// A file may pass those before it and the entrants, as far as [park.Leeway] allows, but never a
// waiter that Notify has parted from it. Otherwise it joins the entry queue, or else the last file.
//
// All of the roused move to the entry queue if one of them finds the monitor taken or closed, is
// slow to run, or has its context end. They also do if the first becomes overdue, or if anyone else
// is about to join that queue.

// Notify notifies the longest waiter, or all of them. It panics unless id holds the monitor.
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
	if q == nil || q.waiting() == 0 {
		latch.Unlock()
		return
	}
	switch signal := q.signal.Load(); {
	case q.waitSet.Len()+q.entrants.Len() == 1 && signal&fair == 0:
		// This is rouse for a lone waiter, written out for two goroutines that take turns.
		w := q.waitSet.Front()
		watch.Of(w).Queued.Set(true)
		q.roused.Set(1)
		q.parted.Set(false)
		q.patience.expect(id)
		q.signal.StoreLight(signal | passing)
		latch.UnlockAndWake(w)
		return
	case !all && q.waiting() > 1:
		q.admitRoused(latch)
		watch.Of(q.waitSet.Front()).Join(latch, &q.entrants)
		q.parted.Set(true)
	case signal&fair == 0 && q.mayLead():
		n := q.waiting()
		first := q.rouse(id)
		l.updateSignal(q)
		latch.UnlockAndStart(first, n)
		return
	case signal&fair == 0 && q.entrants.Len() == 0:
		q.rouse(id) // They lengthen the last file.
	default:
		q.roused.Set(q.waitSet.Len())
		q.admitRoused(latch)
		q.parted.Set(false)
	}
	l.updateSignal(q)
	latch.Unlock()
}

// waiting returns how many of the wait set have yet to be notified.
func (q *queue) waiting() int { return q.waitSet.Len() - q.roused.Get() }

// mayLead reports whether those who have yet to be notified may form a file of their own.
func (q *queue) mayLead() bool {
	if q.parted.Get() && q.entrants.Len() > 0 {
		return false
	}
	return q.leeway.Leads(q.waiting(), q.roused.Get()+q.entrants.Len())
}

// rouse makes a file of all who have yet to be notified, and returns the first. The caller, id,
// must go on to bring the signal up to date.
func (q *queue) rouse(id sys.ID) (first *park.Waiter) {
	if q.roused.Get()|q.entrants.Len() == 0 {
		q.patience.expect(id)
	}
	for w, n := q.waitSet.Back(), q.waiting(); n > 0; w, n = w.Prev(), n-1 {
		watch.Of(w).Queued.Set(true)
		first = w
	}
	q.roused.Set(q.waitSet.Len())
	q.parted.Set(false)
	return first
}

// isRoused reports whether w is in a file.
func (q *queue) isRoused(w *watch.Wait) bool { return w.Queued.Get() && w.In(&q.waitSet) }

// leaveFile takes w, which now has the monitor, out of its file, and wakes the next. That one
// is awake already if it is the first of a later file.
func (q *queue) leaveFile(latch *park.Latch, w *watch.Wait) {
	overtakes, next := q.successor() != &w.Waiter, w.Next()
	w.Leave()
	q.roused.Set(q.roused.Get() - 1)
	if next != nil && q.isRoused(watch.Of(next)) {
		next.Follow(&w.Waiter)
		latch.Relay(next)
	}
	switch {
	case !overtakes:
		q.patience.expect(w.ID())
	case q.patience.CountBarge(w.ID()): // If w waits again, that release won't count it.
		q.checkSuccessor(latch)
	}
}

// admitRoused moves every file to the back of the entry queue.
func (q *queue) admitRoused(latch *park.Latch) {
	for range q.roused.Get() {
		watch.Of(q.waitSet.Front()).Join(latch, &q.entrants)
	}
	q.roused.Set(0)
}
