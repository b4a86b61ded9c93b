package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Waiters that a NotifyAll or a Cond's Broadcast chooses together must get the lock back in their
// order. They are roused, and form a file at the front of the wait set. The first is woken at once,
// and each wakes the next when it has the lock. That is mostly free by the time that a waiter runs,
// so no release has a queue to serve.
//
// A file may pass those before it and the entrants, as far as the queue's leeway allows. Otherwise
// it joins the entry queue, or else the last file.
//
// All of the roused move to the entry queue if one of them finds the lock taken or closed, is
// slow to run, or has its context end. They also do if the first becomes overdue, or if anyone else
// is about to join that queue. So nobody sleeps on the lock with a file behind it.

// The scheduler runs the goroutine that was woken last before any other, so a step from one waiter's
// arrival to the next one's is mostly quick. But if a waiter goes on to wake anything else, the next
// one has to wait for a whole round of the scheduler. So after one slow step all the rest are woken at once.
const slowStep = 100 * time.Microsecond

// longFile is the least number of waiters beside whom one needless goroutine costs little.
const longFile = 8

// admit moves the n longest waiters of from to the entry queue. With inFile they are all that wait
// there, and may form a file instead. admit reports true if the caller must call [sys.Displace] once it has
// brought the signal up to date and given up the latch.
func (q *queue) admit(latch *park.Latch, from *park.List, n int, inFile bool) (displace bool) {
	ahead := q.roused.Get() + q.entrants.Len()
	leads := inFile && q.leeway.leads(n, ahead)
	if !leads && (!inFile || q.entrants.Len() > 0) {
		for line := q.line(latch); n > 0; n-- {
			watch.Of(from.Front()).Join(latch, line)
		}
		return false
	}
	if ahead == 0 {
		q.patience.expect(sys.Self())
	}
	for from != &q.waitSet && from.Len() > 0 {
		q.waitSet.Push(latch, from.Front())
	}
	var first *park.Waiter
	for w := q.waitSet.Back(); q.waiting() > 0; w = w.Prev() {
		q.rouse(watch.Of(w))
		first = w
	}
	// A long file must not run ahead of the goroutines that are ready already, since those may be about
	// to change what all of it tests. But one that passes others must run before those, or it gains nothing.
	displace = ahead == 0 && n >= longFile
	if displace {
		latch.Wake(first)
	} else if leads {
		latch.Relay(first)
	}
	return displace
}

// rouse marks w, which is in the wait set, as notified. The roused must end up as the front of that set.
func (q *queue) rouse(w *watch.Wait) {
	w.Queued.Set(true)
	w.Stepped.Set(0)
	q.roused.Set(q.roused.Get() + 1)
}

// isRoused reports whether w is in a file. It reads nothing of q, which may have passed to another lock.
func (q *queue) isRoused(w *watch.Wait) bool { return w.Queued.Get() && w.In(&q.waitSet) }

// lead takes the lock for w, if that has been woken to lead a file and need not wait. It then brings the
// signal up to date, which recycles q if that is empty, and reports true. Otherwise w is in no file any more.
func (l *Lock) lead(latch *park.Latch, q *queue, w *watch.Wait, woken bool) (got bool) {
	if !q.isRoused(w) {
		return false
	}
	signal, others := q.signal.Load(), q.roused.Get()+q.entrants.Len()-1
	if woken && others > 0 && isSlow(w) {
		wakeAhead(latch, &q.waitSet, q.roused.Get())
	} else if word := l.load(); woken && signal&closed == 0 && word.free() {
		got = l.take(word, HeldBy(w.ID(), 1), signal)
	}
	switch {
	case !got:
		q.admitRoused(latch)
	case others == 0 && q.waiting() > 0:
		// This is the next case written out, for two goroutines that take turns.
		q.roused.Set(0)
		w.Leave()
		q.signal.StoreLight(signal &^ passing)
	default:
		q.leaveFile(latch, w)
		l.updateSignal(q)
	}
	return got
}

// leaveFile takes w, which now has the lock, out of its file, and wakes the next. That one
// is awake already if it is the first of a later file.
func (q *queue) leaveFile(latch *park.Latch, w *watch.Wait) {
	overtakes, next := q.successor() != &w.Waiter, watch.Of(w.Next())
	w.Leave()
	q.roused.Set(q.roused.Get() - 1)
	if next != nil && q.isRoused(next) {
		next.Stepped.Set(w.Stepped.Get())
		latch.Relay(&next.Waiter)
	}
	if overtakes {
		q.countPass(latch, w.ID()) // If w waits again, that release won't count it.
	} else {
		q.patience.expect(w.ID())
	}
}

// isSlow times the step by which w has come to be first. The first waiter's step isn't timed.
func isSlow(w *watch.Wait) bool {
	last := w.Stepped.Get()
	if last == 0 {
		w.Stepped.Set(sys.Now())
		return false
	}
	step := sys.Since(last)
	w.Stepped.Set(last + step)
	return step >= slowStep
}

// wakeAhead wakes the first n > 0 of list, so that they mostly run in their order. The scheduler runs one
// of them ahead of the rest, unless a later wake-up sends it to the back. Only the last can afford either.
func wakeAhead(latch *park.Latch, list *park.List, n int) {
	last := list.Front()
	for range n - 1 {
		last = last.Next()
	}
	latch.Wake(last)
	for w := list.Front(); w != last; w = w.Next() {
		latch.Wake(w)
	}
}

// admitRoused moves every file to the back of the entry queue.
func (q *queue) admitRoused(latch *park.Latch) {
	for range q.roused.Get() {
		watch.Of(q.waitSet.Front()).Join(latch, &q.entrants)
	}
	q.roused.Set(0)
}

// A leeway decides whether waiters that are woken together may pass those that were woken before
// and have yet to run. Each extreme makes some programs quadratic. If they never pass, every turn of
// two busy goroutines waits for an idle crowd to test its condition. If they always do, each of
// many changes in a row has the whole crowd test again. So each waiter that keeps its place lets
// one later waiter pass, which at most doubles the tests. A lone waiter always passes, as a signal's does.
type leeway struct{ passes sys.Cell[int] }

// leads reports whether the first of n waiters is to be woken now, when ahead others have yet to run.
// If not, they must line up behind those.
func (l *leeway) leads(n, ahead int) bool {
	passes := l.passes.Get()
	switch {
	case ahead > 0 && n == 1:
		return true
	case ahead > 0 && passes >= n:
		l.passes.Set(passes - n)
		return true
	}
	l.passes.Set(min(passes, ahead) + n)
	return ahead == 0
}
