package rw

import (
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A roll is the list of a Monitor's readers, with the number of holds that each has.
//
// It begins as one page. If readers on different cores keep meeting at that page's latch, it is
// split for good into many pages, which readers choose by ID.
type roll struct {
	lock sys.Cell[uintptr] // the address of the lock, so that a copy can tell that the roll isn't its own
	// The first page's latch guards heat, and the change of pages from nil.
	first page
	heat  sys.Cell[int] // rises when a reader finds that latch taken, and falls when one doesn't
	pages sys.Pointer[sys.Cell[[]paddedPage]]
}

// A roll splits if more than one reader in collisionHeat finds the latch taken, for long enough.
// Those who queue behind one preempted holder are seldom enough.
const collisionHeat, splittingHeat = 32, 1024 * 32

type page struct {
	latch   sys.SpinLatch
	readers chain.Table[reader]
	spare   sys.Cell[*chain.Node[reader]] // an unused node, which saves most readers a visit to the pool
}

type paddedPage struct {
	page
	_ [sys.CacheLine - unsafe.Sizeof(page{})%sys.CacheLine]byte
}

type reader struct {
	id    sys.Cell[sys.ID]
	holds sys.Cell[int]
}

var freeReaders sys.Pool[chain.Node[reader]]

// ownRoll returns m's roll. It makes a new one if m has none, or if m is a copy and has the
// original's.
func (m *Monitor) ownRoll() *roll {
	for {
		r := m.roll.Load()
		if r.isOf(m) {
			return r
		}
		fresh := new(roll)
		fresh.lock.Set(uintptr(unsafe.Pointer(m)))
		m.roll.CompareAndSwap(r, fresh)
	}
}

func (r *roll) isOf(m *Monitor) bool { return r != nil && r.lock.Get() == uintptr(unsafe.Pointer(m)) }

func pageOf(pages []paddedPage, id sys.ID) *page { return &pages[int(id)&(len(pages)-1)].page }
func hashOf(id sys.ID) uint64                    { return uint64(id) * sys.Golden }

// latchPage returns id's page with its latch held.
func (m *Monitor) latchPage(id sys.ID) *page {
	r := m.roll.Load()
	if !r.isOf(m) {
		r = m.ownRoll()
	}
	if r.pages.Load() == nil {
		if r.first.latch.TryLock() {
			r.heat.Set(max(r.heat.Get()-1, 0))
		} else {
			r.first.latch.Lock()
			r.heat.Set(r.heat.Get() + collisionHeat)
		}
		if r.pages.Load() == nil {
			if r.heat.Get() < splittingHeat {
				return &r.first
			}
			r.split()
		}
		r.first.latch.Unlock()
	}
	p := pageOf(r.pages.Load().Get(), id)
	p.latch.Lock()
	return p
}

// split moves every reader from the first page, whose latch the caller holds, to a new one.
func (r *roll) split() {
	pages := new(sys.Cell[[]paddedPage])
	pages.Set(make([]paddedPage, sys.Shards))
	for n := range r.first.readers.All() {
		id := n.Value.id.Get()
		pageOf(pages.Get(), id).readers.Insert(hashOf(id), n)
	}
	r.first.readers.Clear()
	r.pages.Store(pages)
}

// Heat makes the next use of the roll split it. It is for tests.
func (m *Monitor) Heat() {
	r := m.ownRoll()
	r.first.latch.Lock()
	r.heat.Set(2 * splittingHeat)
	r.first.latch.Unlock()
}

// Readers implements part of [watch.Subject]. It reads one page after another, so it is sure to
// list only those who read throughout the call.
func (m *Monitor) Readers(most int) (ids []sys.ID, ok bool) {
	lone, r := sys.ID(m.lone.Load()), m.ownRoll()
	ids, ok = r.first.appendReaders(nil, most)
	if pages := r.pages.Load(); pages != nil {
		ids, ok = nil, true
		for i := 0; i < len(pages.Get()) && ok; i++ {
			ids, ok = pages.Get()[i].appendReaders(ids, most)
		}
	}
	if lone != 0 && !slices.Contains(ids, lone) {
		ids = append(ids, lone)
	}
	return ids, ok && len(ids) <= most
}

// appendReaders adds p's readers to ids, or reports false if that would make more than most.
func (p *page) appendReaders(ids []sys.ID, most int) (_ []sys.ID, ok bool) {
	p.latch.Lock()
	defer p.latch.Unlock()
	if p.readers.Len() > most-len(ids) {
		return nil, false
	}
	for n := range p.readers.All() {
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

func (m *Monitor) isLone(id sys.ID) bool { return m.lone.Load() == uint64(id) }

// countReads adds delta to id's read holds, and returns how many there were before. If none
// is left, id comes off the roll. Anyone may call it with a delta of 0.
func (m *Monitor) countReads(id sys.ID, delta int) (before int) {
	switch {
	case !m.isLone(id):
		return m.countOnRoll(id, delta)
	case delta != 0:
		m.countOnRoll(id, 1+delta) // This comes first, since observers look at lone first.
		m.lone.StoreLight(0)
	}
	return 1
}

// countOnRoll is countReads for the holds that are on the roll.
func (m *Monitor) countOnRoll(id sys.ID, delta int) (before int) {
	p, hash := m.latchPage(id), hashOf(id)
	n := p.readers.First(hash)
	if n != nil {
		before = n.Value.holds.Get()
	}
	switch {
	case before+delta > 0 && n == nil:
		n = p.spare.Get()
		if n == nil {
			n = freeReaders.Get()
		}
		p.spare.Set(nil)
		n.Value.id.Set(id)
		p.readers.Insert(hash, n)
		fallthrough
	case before+delta > 0:
		n.Value.holds.Set(before + delta)
	case n != nil && p.spare.Get() == nil:
		p.readers.Remove(n)
		p.spare.Set(n)
	case n != nil:
		p.readers.Remove(n)
		freeReaders.Put(n)
	}
	p.latch.Unlock()
	return before
}
