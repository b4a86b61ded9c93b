// Package park keeps sleeping goroutines in queues that are found by address.
//
// A queue exists only while someone is in it, so a lock pays for none in its
// own bytes. Whatever a lock does between [Lock] and [Queue.Unlock] is atomic
// with respect to everyone who sleeps or wakes at that address.
package park

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Queue is the latched set of waiters at one address. It is valid from
// [Lock] until Unlock or Park.
type Queue struct {
	// Lists are the lines that waiters stand in. What each is for is up to the
	// lock.
	Lists [3]List
	// Marked is a bit for the lock's own use. It must be false when the queue
	// is left empty.
	Marked sys.Cell[bool]

	// Storing the address makes every lock escape to the heap, where it can't move.
	addr   sys.Cell[unsafe.Pointer]
	bucket sys.Cell[*bucket]
}

type bucket struct {
	latch   sys.SpinLatch
	queues  chain.Table[Queue]
	spare   sys.Cell[*chain.Node[Queue]] // stands in at an address with no waiters
	current sys.Cell[*chain.Node[Queue]] // what Lock returned
	woken   sys.Cell[*Waiter]            // to unpark once the latch is free
	_       [sys.CacheLine]byte
}

const bucketBits = 8

var (
	buckets    [1 << bucketBits]bucket
	freeQueues sys.Pool[chain.Node[Queue]]
)

// Lock latches and returns the queue at addr, which may be empty. Queues share
// latches, so the caller must not lock a second one.
func Lock(addr unsafe.Pointer) *Queue {
	hash := sys.Mix(uintptr(addr))
	b := &buckets[sys.Stripe(hash, bucketBits)]
	b.latch.Lock()
	n := b.queues.First(hash)
	if n == nil {
		if n = b.spare.Get(); n == nil {
			n = freeQueues.Get()
			n.Value.bucket.Set(b)
			b.spare.Set(n)
		}
		n.Value.addr.Set(addr)
	}
	b.current.Set(n)
	return &n.Value
}

// Unlock keeps the queue if anyone is in it and frees it otherwise. Then it
// gives up the latch and unparks those that were woken.
func (q *Queue) Unlock() {
	b := q.bucket.Get()
	n, spare := b.current.Get(), b.spare.Get()
	b.current.Set(nil)
	switch {
	case !q.Empty():
		if n == spare {
			b.spare.Set(nil)
			b.queues.Insert(sys.Mix(uintptr(q.addr.Get())), n)
		}
	case n == spare:
		q.addr.Set(nil)
	default:
		q.addr.Set(nil)
		b.queues.Remove(n)
		if spare == nil {
			b.spare.Set(n)
		} else {
			freeQueues.Put(n)
		}
	}
	w := b.woken.Get()
	b.woken.Set(nil)
	b.latch.Unlock()
	for w != nil {
		next := w.nextWoken.Get()
		w.nextWoken.Set(nil)
		w.parker.Unpark()
		w = next
	}
}

// Empty reports whether all of q's lists are.
func (q *Queue) Empty() bool {
	return q.Lists[0].Len()|q.Lists[1].Len()|q.Lists[2].Len() == 0
}

// Wake ends w's sleep when q is unlocked, unless w has been woken already.
// It leaves w in its list.
func (q *Queue) Wake(w *Waiter) {
	if w.Woken() {
		return
	}
	b := q.bucket.Get()
	w.woken.Set(true)
	w.nextWoken.Set(b.woken.Get())
	b.woken.Set(w)
}

// Has reports whether w is in one of q's lists.
func (q *Queue) Has(w *Waiter) bool {
	return w.In(&q.Lists[0]) || w.In(&q.Lists[1]) || w.In(&q.Lists[2])
}

// Park unlocks q, runs hook unless it is nil, and sleeps until w is woken, or
// else until done is closed, when it reports false. A waiter that was woken
// must Rearm to park again.
func (q *Queue) Park(w *Waiter, done <-chan struct{}, hook Hook) (woken bool) {
	w.departure = departure{q, hook}
	w.roused = w.parker.Park(&w.departure, done)
	return w.roused
}

// Queues returns how many addresses have waiters.
func Queues() (n int) {
	for i := range buckets {
		b := &buckets[i]
		b.latch.Lock()
		n += b.queues.Len()
		b.latch.Unlock()
	}
	return n
}
