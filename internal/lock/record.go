package lock

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A record is what a lock knows beyond its word. There are four sorts:
//
//   - A class's, which its locks share and which never changes.
//   - A lock's own, for one that has lost a bias or that is being traced.
//   - A bias's. It is never used again, since its holds can be stored to late.
//   - A queue's. It goes from lock to lock, so what is read from it without the
//     latch may be about another.
//
// The first two are a lock's record at rest, which the last two displace.
type record struct {
	signal sys.Uint64
	// lock is the address of the lock that the record is for, or 0 in a class's. A
	// copy of that lock has another, and so knows to leave the record alone. A real
	// pointer would keep the finalizer of the lock's object from running.
	lock      sys.Cell[uintptr]
	class     sys.Pointer[Class]
	displaced sys.Cell[*record]
	queue     sys.Cell[*queue] // never changes

	// These are for an own record.
	note   watch.Note
	losses sys.Cell[uint8] // biases that the lock has earned and lost

	// These are for a bias's, and are zero in the others. See biased.go.
	favoured sys.Cell[sys.ID]        // never changes
	of       sys.Cell[uintptr]       // the same as lock
	holds    sys.Uint64              // stored by the favoured one alone
	limit    sys.Pointer[sys.Uint64] // its epoch's, or noLimit
	revocation
}

// The bits of a signal.
const (
	// wake: a release must visit the queue. It is never wrongly clear.
	wake = 1 << iota
	// passing: the successor is awake, and a release must count that it was passed.
	passing
	// closed: newcomers must queue. One that read the signal earlier may still get in.
	closed
	// overdue: this successor has been awake for too long without getting in.
	overdue
	// The rest come from the lock's class. The first two keep it out of the assembly.
	classed
	unbiasable
	fair

	classBits = classed | unbiasable | fair
)

// signal returns the signal of l's record, or 0.
func (l *Lock) signal() uint64 {
	if r := l.record.Load(); r != nil {
		return r.signal.Load()
	}
	return 0
}

// Class returns the lock's class. It is exact for a caller that holds the latch
// or is in the queue, and for anyone while the lock is not inflated.
func (l *Lock) Class() *Class { return l.record.Load().classOrDefault() }

// Fair reports whether the lock's class is. The caller holds no latch.
func (l *Lock) Fair() bool { return l.record.Load() != nil && l.exactClass().Fair() }

// exactClass is Class for anyone who holds no latch.
func (l *Lock) exactClass() *Class {
	if r := l.record.Load(); r == nil || r.queue.Get() == nil {
		return r.classOrDefault()
	}
	defer l.latch().Unlock()
	return l.Class()
}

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
