package lock

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A record is what a lock knows beyond its word. There are four sorts:
//
//   - A class's record is shared by the locks of that class, and never changes.
//   - A lock has a record of its own once it has lost a bias or has been traced.
//   - A bias's record is never reused, since the favoured one may store to it late.
//   - A queue's record is recycled from lock to lock, so what is read from it without the
//     latch may be about another lock. Only its fair bit is sure to be right.
//
// The first two sorts are records at rest. The last two displace the record at rest for a
// time, and put it back when they are done.
type record struct {
	signal sys.Uint64
	// lock is the address of the lock that the record is for, or 0 in a class's record. A
	// copy of that lock has another address, and so knows to leave the record alone. A real
	// pointer would keep the finalizer of the lock's object from running.
	lock      sys.Cell[uintptr]
	class     sys.Pointer[Class]
	displaced sys.Cell[*record] // the record at rest that this one stands in for
	queue     sys.Cell[*queue]  // the queue that this record is part of, or nil; never changes

	// These fields are used only in a lock's own record.
	note   watch.Note
	losses sys.Cell[uint8] // biases that the lock has earned and lost

	// These fields are zero except in a bias's record. See biased.go.
	favoured sys.Cell[sys.ID]        // never changes
	biasOf   sys.Cell[uintptr]       // a copy of lock, so that only a bias's record matches an address
	holds    sys.Uint64              // stored by the favoured one alone
	limit    sys.Pointer[sys.Uint64] // its epoch's, or noLimit
	revocation
}

// Class returns the lock's class. It is exact for a caller that holds the latch
// or is in the queue, and for anyone while the lock is not inflated.
func (l *Lock) Class() *Class { return l.record.Load().classOrDefault() }

// Fair reports whether the lock's class is fair.
func (l *Lock) Fair() bool { return l.signal()&fair != 0 }

func (r *record) classOrDefault() *Class {
	if r == nil {
		return defaultClass
	}
	return r.class.Load()
}

func newRecord(l *Lock, c *Class) *record {
	r := new(record)
	r.signal.StoreLight(c.bits.Get())
	r.class.StoreLight(c)
	r.lock.Set(l.Address())
	return r
}

// displaces reports whether r stands in for a record at rest.
func (r *record) displaces() bool { return r != nil && (r.queue.Get() != nil || r.favoured.Get() != 0) }

// isOwn reports whether r is l's own record.
func (r *record) isOwn(l *Lock) bool {
	return r != nil && !r.displaces() && r.lock.Get() == l.Address()
}

// ownRecord returns l's own record, and makes one if need be. The caller holds
// the latch.
func (l *Lock) ownRecord() *record {
	r := l.record.Load()
	displaced := r.displaces() && r.lock.Get() == l.Address()
	rest := r
	if displaced {
		rest = r.displaced.Get()
	}
	if rest.isOwn(l) {
		return rest
	}
	own := newRecord(l, r.classOrDefault())
	if displaced {
		r.displaced.Set(own)
	} else {
		l.record.Store(own)
	}
	return own
}
