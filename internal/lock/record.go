package lock

import (
	"time"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A record is what a lock knows beyond its word. Locks that need only a class
// share that class's record, which describes no lock and never changes.
type record struct {
	class sys.Cell[*Class]
	// lock is the address of the lock that the record describes. A copy of that
	// lock has another, and so knows to leave the record alone. A real pointer
	// would keep the finalizer of the lock's object from running.
	lock sys.Cell[uintptr]

	favoured sys.Uint64             // the ID that the lock is biased to; 0 for ever once revoked
	holds    sys.Uint64             // written by the favoured goroutine alone
	epoch    sys.Uint64             // the class's epoch when the bias was last granted
	spill    sys.Uint64             // the count of a holder whose count does not fit in the word
	tag      sys.Pointer[check.Tag] // stored under the latch, once Check has seen the lock

	// The latch guards the rest.
	seen    sys.Cell[uint32] // holds, as the revoker saw it
	history sys.Cell[history]
}

// history is what a lock has earned. See review.
type history struct {
	solo, calm              uint16 // full streaks in a row: with one owner, and with no sleeper
	biasLosses, lightLosses uint8
	promoted                time.Duration // when the lock last entered either mode
}

func (l *Lock) address() uintptr { return uintptr(unsafe.Pointer(l)) }

func (r *record) describes(l *Lock) bool { return r != nil && r.lock.Get() == l.address() }

// favours reports whether l is biased to id, with r as its record.
func (r *record) favours(l *Lock, id sys.ID) bool {
	return r != nil && r.favoured.Load() == uint64(id) && r.lock.Get() == l.address()
}

// stillFavours reports, after a light store of holds, that a revoker who fences
// will see it.
func (r *record) stillFavours(id sys.ID) bool { return r.favoured.Load() == uint64(id) }

// current reports, after a light store of holds, that any revoker will either
// fence or see it.
func (r *record) current() bool { return r.epoch.Load() == r.class.Get().epoch.Load() }

// Class returns the lock's class.
func (l *Lock) Class() *Class {
	if r := l.record.Load(); r != nil {
		return r.class.Get()
	}
	return defaultClass
}

// newRecord returns a record for l that inherits its class and history. The
// caller holds the latch.
func (l *Lock) newRecord() *record {
	r := new(record)
	r.class.Set(l.Class())
	r.lock.Set(l.address())
	if old := l.record.Load(); old.describes(l) {
		r.history.Set(old.history.Get())
		if !sys.Exploring {
			r.tag.Store(old.tag.Load())
		}
	}
	return r
}

// ownRecord returns the record that describes l, making one if need be. The
// caller holds the latch.
func (l *Lock) ownRecord() *record {
	r := l.record.Load()
	if !r.describes(l) {
		r = l.newRecord()
		l.record.Store(r)
	}
	return r
}
