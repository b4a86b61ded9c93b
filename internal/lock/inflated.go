package lock

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A queue is the record of an inflated lock, with those who sleep on that lock. The lock's
// latch guards it.
type queue struct {
	record
	// entrants is the entry queue. Its first waiter is the successor, which keeps its place
	// until it has the lock or gives up. No other entrant tries meanwhile, even if it is awake.
	entrants park.List
	waitSet  park.List     // those who wait for Notify, behind any that are roused: see file.go
	roused   sys.Cell[int] // how many of the wait set are roused
	leeway   leeway
	parted   sys.Cell[bool] // the last notification left some waiters behind, who must not overtake it
	awaiters park.List      // those who wait for the next release, to test a condition again
	testers  testers
	spilled  sys.Cell[int] // holds past WordHolds
	patience Patience
	// rested is the Wait of a roused waiter that has returned while another waits, or nil. Two
	// goroutines that take turns wait again at once, and reusing it makes each turn a tenth faster.
	rested sys.Cell[*watch.Wait]
}

// bargesAt is where the assembly finds a queue's count of barges, from its record.
//
//lint:ignore U1000 Only the assembly uses it.
const bargesAt = unsafe.Offsetof(queue{}.patience) + unsafe.Offsetof(Patience{}.barges) - unsafe.Offsetof(queue{}.record)

var freeQueues [4]sys.Pool[queue]

// freeQueues returns the pool for c's queues. A newcomer may read the signal of a queue that has just passed to
// another lock, so a queue passes only between classes that agree on fairness and on careful holds.
func (c *Class) freeQueues() *sys.Pool[queue] {
	return &freeQueues[c.bits.Get()&(unbiasable|fair)/unbiasable]
}

// queue returns l's queue, or nil. The caller holds the latch.
func (l *Lock) queue() *queue {
	if r := l.record.Load(); r != nil && r.queue.Get() != nil && r.lock.Get() == l.Address() {
		return r.queue.Get()
	}
	return nil
}

// waiting returns how many of the wait set have yet to be notified.
func (q *queue) waiting() int { return q.waitSet.Len() - q.roused.Get() }

// line returns the entry queue for someone to join, after putting any roused waiters in it.
func (q *queue) line(latch *park.Latch) *park.List {
	q.admitRoused(latch)
	return &q.entrants
}

// successor returns the first entrant, or else the first roused waiter, or nil.
func (q *queue) successor() *park.Waiter {
	if q.entrants.Len() == 0 && q.roused.Get() > 0 {
		return q.waitSet.Front()
	}
	return q.entrants.Front()
}

// endRested ends the rested Wait, if there is one.
func (q *queue) endRested() {
	if w := q.rested.Get(); w != nil {
		q.rested.Set(nil)
		_ = w.End(true)
	}
}

// ownQueue returns l's queue to a caller that is in it. The lock can't deflate then, so
// there is nothing to check.
func (l *Lock) ownQueue() *queue { return l.record.Load().queue.Get() }

// inflate returns the queue of l, which is not biased, and makes one if need be.
// The caller holds the latch, and must go on to put someone in the queue or to call settle.
func (l *Lock) inflate() *queue {
	if q := l.queue(); q != nil {
		return q
	}
	rest := l.record.Load()
	c := rest.classOrDefault()
	if rest.displaces() {
		rest = &c.shared // l is a copy, and the record belongs to the original.
	}
	q := c.freeQueues().Get()
	if q.record.queue.Get() == nil {
		q.record.queue.Set(q)
	}
	q.lock.Set(l.Address())
	q.displaced.Set(rest)
	q.class.StoreLight(c)
	q.signal.StoreLight(c.bits.Get())
	l.record.StoreLight(&q.record)
	c.count(Inflations, 1)
	return q
}

// deflate puts the record back at rest and recycles q, which is empty. The caller holds the
// latch.
func (l *Lock) deflate(q *queue) {
	c := q.class.Load()
	c.count(Deflations, 1)
	q.endRested()
	q.parted.Set(false)
	q.testers.streak.Set(0)
	q.testers.credit.Set(0)
	q.testers.steps.Set(0)
	q.leeway.passes.Set(0)
	q.patience.Restart(0, 0)
	l.record.StoreLight(q.displaced.Get())
	q.displaced.Set(nil)
	q.lock.Set(0)
	q.class.StoreLight(defaultClass)
	c.freeQueues().Put(q)
}

// spill keeps in the queue as many of n holds as the word can't count. The caller holds the
// latch.
func (l *Lock) spill(n int) {
	if n > WordHolds || l.queue() != nil {
		q := l.inflate()
		q.spilled.Set(max(n-WordHolds, 0))
		l.updateSignal(q)
	}
}

// settle must follow every change to q. It wakes the successor if the lock is free, brings
// the signal up to date, and deflates the lock if q is empty.
//
// It reports true if it has raised the wake bit while the lock was held. The holder's
// release may have missed that bit, so the caller must give up the latch and call
// catchRelease.
func (l *Lock) settle(latch *park.Latch, q *queue) (raised bool) {
	if successor := q.entrants.Front(); successor != nil && successor.Asleep() {
		held := !l.load().free()
		if signal := q.signal.Load(); held && signal&wake == 0 {
			q.signal.Store(signal | wake)
			held = !l.load().free()
			raised = held
		}
		if !held {
			q.wakeSuccessor(latch)
		}
	}
	l.updateSignal(q)
	return raised
}

func (q *queue) wakeSuccessor(latch *park.Latch) {
	if w := q.entrants.Front(); watch.Of(w).Returning() {
		latch.Relay(w)
	} else {
		latch.Wake(w)
	}
	q.patience.waker.Set(int64(sys.Self()))
}

// updateSignal makes the signal agree with q, or deflates the lock if q is empty. The
// holder of a monitor can call it in place of settle, since no release can happen
// meanwhile.
func (l *Lock) updateSignal(q *queue) {
	old := q.signal.Load()
	signal := old & classBits
	switch successor := q.entrants.Front(); {
	case successor == nil && q.roused.Get() > 0:
		signal |= passing
	case successor == nil:
		if q.waitSet.Len()|q.awaiters.Len()|q.spilled.Get() == 0 {
			l.deflate(q)
			return
		}
	case successor.Asleep():
		signal |= wake | q.barringBits(signal)
	default:
		signal |= passing | q.barringBits(signal)
	}
	if q.awaiters.Len() > 0 {
		signal |= wake
	}
	if signal != old {
		q.signal.StoreLight(signal)
	}
}

// unlatch settles q, and gives up the latch.
func (l *Lock) unlatch(latch *park.Latch, q *queue) {
	raised := l.settle(latch, q)
	latch.Unlock()
	if raised {
		l.catchRelease()
	}
}

// catchRelease makes sure that a release which missed the wake bit leaves nobody asleep. If
// the lock turns out to be free, catchRelease wakes the successor itself. The caller holds
// no latch.
//
// A busy lock is released again sooner than a fence could be made, and that release clears
// the bit. Waiting for it keeps the gate open, so later releases need no barrier.
func (l *Lock) catchRelease() {
	if sys.Tuned && l.Gate().IsOpen() && sys.Soon(fenceTakes, func() bool { return l.signal()&wake == 0 }) {
		return
	}
	l.exposeRelease()
	if !l.load().free() {
		return
	}
	latch := l.latch()
	if l.queue() == nil {
		latch.Unlock()
	} else {
		l.unlatch(latch, l.queue())
	}
}

// serveQueue does the work that the signal asks of a release. It stirs the awaiters, wakes the
// successor if the lock is free, and checks how long a successor that is awake has been kept out.
func (l *Lock) serveQueue() {
	latch := l.latch()
	q := l.queue()
	if q == nil {
		latch.Unlock()
		return
	}
	moved := q.awaiters.Len() > 0 && q.stirAwaiters(latch)
	q.checkSuccessor(latch)
	l.unlatch(latch, q)
	if moved && !l.load().free() {
		// The next holder may be asleep already, in which case the move has closed a cycle. One that has
		// yet to take the lock will find the awaiters in the queue.
		watch.Waits.Blocked(l.Subject(Monitor), false)
	}
}

// checkSuccessor closes the queue if the successor has been awake for too long. The caller must go
// on to bring the signal up to date.
func (q *queue) checkSuccessor(latch *park.Latch) {
	if successor := q.successor(); successor == nil || successor.Asleep() {
		return
	}
	limit := maxWait
	if !q.othersInLine() {
		limit = testersWait
	}
	q.patience.checkOverdue(limit)
	if q.patience.Starving() {
		q.admitRoused(latch)
	}
}

// countPass is for id, which has passed the successor in a way that no release will count. The caller must go
// on to bring the signal up to date.
func (q *queue) countPass(latch *park.Latch, id sys.ID) {
	if q.patience.CountBarge(id) {
		q.checkSuccessor(latch)
	}
}
