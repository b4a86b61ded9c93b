package rw

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A roll is the list of a Monitor's readers, with the number of holds that each has.
type roll struct {
	lock    sys.Cell[uintptr] // the address of the lock, so that a copy can tell that the roll isn't its own
	latch   sys.SpinLatch
	readers chain.Table[reader]
	spare   sys.Cell[*chain.Node[reader]] // an unused node, which saves a lone reader a visit to the pool
}

type reader struct {
	id    sys.Cell[sys.ID]
	holds sys.Cell[int]
}

var freeReaders sys.Pool[chain.Node[reader]]

// latchRoll returns m's roll with its latch held. It makes a new roll if m has none, or if
// m is a copy and has the original's.
func (m *Monitor) latchRoll() *roll {
	for {
		r := m.roll.Load()
		if r != nil && r.lock.Get() == uintptr(unsafe.Pointer(m)) {
			r.latch.Lock()
			return r
		}
		fresh := new(roll)
		fresh.lock.Set(uintptr(unsafe.Pointer(m)))
		m.roll.CompareAndSwap(r, fresh)
	}
}

// Readers implements part of [watch.Subject].
func (m *Monitor) Readers(most int) (ids []sys.ID, ok bool) {
	r := m.latchRoll()
	defer r.latch.Unlock()
	if r.readers.Len() > most {
		return nil, false
	}
	for n := range r.readers.All() {
		ids = append(ids, n.Value.id.Get())
	}
	return ids, true
}

// Reads implements part of [watch.Subject].
func (m *Monitor) Reads(id sys.ID) bool { return m.countReads(id, 0) > 0 }

// ReadHolds returns how many times id holds the read lock. Only id may ask.
func (m *Monitor) ReadHolds(id sys.ID) int {
	if readers(m.state.Load()) == 0 {
		return 0
	}
	return m.countReads(id, 0)
}

// countReads adds delta to id's read holds, and returns how many there were before. If none
// is left, id comes off the roll.
func (m *Monitor) countReads(id sys.ID, delta int) (before int) {
	r, hash := m.latchRoll(), uint64(id)*sys.Golden
	n := r.readers.First(hash)
	if n != nil {
		before = n.Value.holds.Get()
	}
	switch {
	case before+delta > 0 && n == nil:
		n = r.spare.Get()
		if n == nil {
			n = freeReaders.Get()
		}
		r.spare.Set(nil)
		n.Value.id.Set(id)
		r.readers.Insert(hash, n)
		fallthrough
	case before+delta > 0:
		n.Value.holds.Set(before + delta)
	case n != nil && r.spare.Get() == nil:
		r.readers.Remove(n)
		r.spare.Set(n)
	case n != nil:
		r.readers.Remove(n)
		freeReaders.Put(n)
	}
	r.latch.Unlock()
	return before
}
