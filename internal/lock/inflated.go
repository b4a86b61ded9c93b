package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A queue is what an inflated lock points at. The lock's latch guards it.
type queue struct {
	record
	// The first entrant is the successor. It keeps its place until it has the lock
	// or gives up, and no other entrant is woken meanwhile.
	entrants park.List
	waitSet  park.List
	awaiters park.List
	spilled  sys.Cell[int] // holds past WordHolds
	patience Patience
}

var freeQueues sys.Pool[queue]

// queue returns l's queue, or nil. The caller holds the latch.
func (l *Lock) queue() *queue {
	if r := l.record.Load(); r != nil && r.queue.Get() != nil && r.lock.Get() == l.Address() {
		return r.queue.Get()
	}
	return nil
}

// ownQueue is queue for a caller that is in it.
func (l *Lock) ownQueue() *queue { return l.record.Load().queue.Get() }

// inflate returns the queue of l, which is not biased, and makes one if need be.
// The caller holds the latch, and must go on to call settle.
func (l *Lock) inflate() *queue {
	if q := l.queue(); q != nil {
		return q
	}
	rest := l.record.Load()
	c := rest.classOrDefault()
	if rest.displaces() {
		rest = &c.shared // It came with a copy.
	}
	q := freeQueues.Get()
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

func (l *Lock) deflate(q *queue) {
	q.class.Load().count(Deflations, 1)
	l.record.StoreLight(q.displaced.Get())
	q.displaced.Set(nil)
	q.lock.Set(0)
	q.class.StoreLight(defaultClass)
	freeQueues.Put(q)
}

// spill keeps what the word can't count of n holds. The caller holds the latch.
func (l *Lock) spill(n int) {
	if n > WordHolds || l.queue() != nil {
		q := l.inflate()
		q.spilled.Set(max(n-WordHolds, 0))
		l.publish(q)
	}
}

// settle follows every change to q. It wakes the successor if the lock is free,
// brings the signal into line, and deflates the lock if q is empty.
//
// It reports true if it has raised wake while the lock was held. The holder may
// have missed that, so the caller must unlatch and call catchRelease.
func (l *Lock) settle(latch *park.Latch, q *queue) (raised bool) {
	if successor := q.entrants.Front(); successor != nil && successor.Asleep() {
		held := !l.load().free()
		if signal := q.signal.Load(); held && signal&wake == 0 {
			q.signal.Store(signal | wake)
			held = !l.load().free()
			raised = held
		}
		if !held {
			latch.Wake(successor)
		}
	}
	l.publish(q)
	return raised
}

// publish is the part of settle that the holder of a monitor needs, since nobody
// else can release that.
func (l *Lock) publish(q *queue) {
	old := q.signal.Load()
	signal := old & classBits
	switch successor := q.entrants.Front(); {
	case successor == nil:
		if q.waitSet.Len()|q.awaiters.Len()|q.spilled.Get() == 0 {
			l.deflate(q)
			return
		}
	case successor.Asleep():
		signal |= wake | q.door(signal)
	default:
		signal |= passing | q.door(signal)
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
	if latch.Unlock(); raised {
		l.catchRelease()
	}
}

// catchRelease does the work of a release that may have missed the signal.
func (l *Lock) catchRelease() {
	if l.exposeRelease(); !l.load().free() {
		return
	}
	if latch := l.latch(); l.queue() == nil {
		latch.Unlock()
	} else {
		l.unlatch(latch, l.queue())
	}
}

// visit does what the signal asks of a release.
func (l *Lock) visit() {
	latch := l.latch()
	q := l.queue()
	if q == nil {
		latch.Unlock()
		return
	}
	var moved watch.Subject
	if first := q.awaiters.Front(); first != nil {
		moved = watch.Of(first).Subject()
		q.admitAll(latch, &q.awaiters)
	}
	if successor := q.entrants.Front(); successor != nil && !successor.Asleep() {
		q.patience.Passed()
	}
	if l.unlatch(latch, q); moved != nil {
		watch.Waits.Blocked(moved, false) // The next holder may be asleep already.
	}
}

func (q *queue) admitAll(latch *park.Latch, from *park.List) {
	for from.Len() > 0 {
		watch.Of(from.Front()).Join(latch, &q.entrants)
	}
}
