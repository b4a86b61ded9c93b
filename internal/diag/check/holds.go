package check

import (
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Mode is a way to hold a lock.
type Mode uint8

const (
	// Exclusive and Read holds are noted once, however often they are re-entered.
	Exclusive Mode = iota
	Read
	// AnyRead is a read hold on an RWMutex, which anyone may release. Each counts.
	AnyRead
)

// A use is someone's taking of a lock.
type use struct {
	lock  Ref
	id    sys.ID
	mode  Mode
	trace stack.Trace
	since time.Duration
	fate  *fate // of a hold that an edge starts from
}

type hold struct {
	lock         sys.Cell[Ref]
	id           sys.Cell[sys.ID]
	mode         sys.Cell[Mode]
	trace        sys.Cell[stack.Trace]
	since        sys.Cell[time.Duration]
	count        sys.Cell[int]
	ordered      sys.Cell[bool] // the graph leads to it from the older holds
	holder       sys.Cell[*chain.Node[holder]]
	older, newer sys.Cell[*chain.Node[hold]]
	fate         sys.Cell[*fate]
	indexed
}

func (h *hold) use() use {
	return use{h.lock.Get(), h.id.Get(), h.mode.Get(), h.trace.Get(), h.since.Get(), h.fate.Get()}
}

// A holder is a goroutine or an owner that has holds, or is in DoAll.
type holder struct {
	newest sys.Cell[*chain.Node[hold]]
	asked  sys.Cell[uint64] // the place that Want has just ordered after all of its holds
	// While DoAll takes its set, outer is the newest hold from before that.
	inSet sys.Cell[bool]
	outer sys.Cell[*chain.Node[hold]]
}

// A stripe has the holds of some holders. Those of a proxy are its goroutine's.
type stripe struct {
	latch    sys.SpinLatch
	holders  chain.Table[holder]
	holds    chain.Table[hold]
	byPlace  placeIndex
	forgetAt sys.Cell[int]

	spareHolder sys.Cell[*chain.Node[holder]]
	spareHolds  sys.Cell[*chain.Node[hold]] // linked by older
	spares      sys.Cell[int]
	_           [sys.CacheLine]byte
}

const maxSpares = 8

func hashOf(id sys.ID) uint64 { return uint64(id.Principal()) * sys.Golden }

func holdHash(id sys.ID, place uint64) uint64 { return (hashOf(id) + place) * sys.Golden }

// latch returns id's stripe, latched.
func (c *Checker) latch(id sys.ID) *stripe {
	s := &c.stripes[sys.Stripe(hashOf(id), stripeBits)]
	s.latch.Lock()
	return s
}

func (s *stripe) find(id sys.ID, place uint64, mode Mode) *chain.Node[hold] {
	n := s.holds.First(holdHash(id, place))
	for n != nil && (n.Value.id.Get() != id || n.Value.mode.Get() != mode) {
		n = n.Next()
	}
	return n
}

func (s *stripe) holder(id sys.ID) *chain.Node[holder] {
	n := s.holders.First(hashOf(id))
	if n == nil {
		n = s.spareHolder.Get()
		if n == nil {
			n = new(chain.Node[holder])
		}
		s.spareHolder.Set(nil)
		s.holders.Insert(hashOf(id), n)
	}
	return n
}

func (s *stripe) dismissIfIdle(n *chain.Node[holder]) {
	if n.Value.newest.Get() == nil && !n.Value.inSet.Get() {
		s.holders.Remove(n)
		s.spareHolder.Set(n)
	}
}

// Got notes that id holds the lock, since a time that is 0 if unknown.
func (c *Checker) Got(lock Ref, id sys.ID, mode Mode, since time.Duration) {
	watch.Publish()
	c.tellGot(lock, id, mode)
	s := c.latch(id)
	n := s.find(id, lock.place, mode)
	if n != nil && n.Value.lock.Get().id != lock.id {
		s.remove(n) // An earlier lock at this address was never released.
		n = nil
	}
	if n == nil {
		h := s.add(lock, id, mode)
		h.trace.Set(stack.Here())
		h.since.Set(since)
	} else if mode == AnyRead {
		n.Value.count.Set(n.Value.count.Get() + 1)
	}
	s.latch.Unlock()
}

func (s *stripe) add(lock Ref, id sys.ID, mode Mode) *hold {
	if s.holds.Len() > s.forgetAt.Get() {
		s.forgetCollected()
	}
	n := s.spareHolds.Get()
	if n == nil {
		n = new(chain.Node[hold])
	} else {
		s.spareHolds.Set(n.Value.older.Get())
		s.spares.Set(s.spares.Get() - 1)
	}
	h, holder := &n.Value, s.holder(id)
	h.lock.Set(lock)
	h.id.Set(id)
	h.mode.Set(mode)
	h.count.Set(1)
	h.ordered.Set(holder.Value.asked.Get() == lock.place)
	holder.Value.asked.Set(0)
	h.holder.Set(holder)
	older := holder.Value.newest.Get()
	h.older.Set(older)
	if older != nil {
		older.Value.newer.Set(n)
	}
	holder.Value.newest.Set(n)
	s.holds.Insert(holdHash(id, lock.place), n)
	s.byPlace.add(n, lock.place)
	return h
}

func (s *stripe) remove(n *chain.Node[hold]) {
	h := &n.Value
	holder, older, newer := h.holder.Get(), h.older.Get(), h.newer.Get()
	if older != nil {
		older.Value.newer.Set(newer)
	}
	if newer != nil {
		newer.Value.older.Set(older)
	} else {
		holder.Value.newest.Set(older)
	}
	if holder.Value.outer.Get() == n {
		holder.Value.outer.Set(older)
	}
	s.dismissIfIdle(holder)
	s.holds.Remove(n)
	s.byPlace.remove(n)
	h.fate.Set(nil)
	if s.spares.Get() < maxSpares {
		h.lock.Set(Ref{})
		h.newer.Set(nil)
		h.older.Set(s.spareHolds.Get())
		s.spareHolds.Set(n)
		s.spares.Set(s.spares.Get() + 1)
	}
}

// forgetCollected forgets the holds on locks that were thrown away while held.
func (s *stripe) forgetCollected() {
	for _, n := range slices.Collect(s.holds.All()) {
		if n.Value.lock.Get().about.gone() {
			s.remove(n)
		}
	}
	s.forgetAt.Set(2*s.holds.Len() + 64)
}

// Drop notes that id's hold on the lock at place is about to end, and reports
// whether it knew of that hold.
func (c *Checker) Drop(place uint64, id sys.ID, mode Mode) (known bool) {
	tellDrop(place, id, mode)
	var handed *fate
	s := c.latch(id)
	n := s.find(id, place, mode)
	if n != nil {
		if !id.IsOwner() && id.Principal() != sys.Self() {
			handed = c.noteHandOff(&n.Value)
		}
		n.Value.count.Set(n.Value.count.Get() - 1)
		if n.Value.count.Get() == 0 {
			s.remove(n)
		}
	}
	s.latch.Unlock()
	if handed != nil {
		c.retract(handed)
	}
	return n != nil
}

// DropAnyRead is Drop for an RWMutex's read hold. If id has none, it is
// releasing for someone else, and nobody can say for whom. So all of the lock's
// readers are forgotten, lest one be blamed for a hold that has ended.
func (c *Checker) DropAnyRead(place uint64, id sys.ID) {
	if c.Drop(place, id, AnyRead) {
		return
	}
	var handed []*fate
	c.eachStripe(func(s *stripe) {
		for n := range s.byPlace.at(place) {
			if n.Value.mode.Get() == AnyRead {
				if f := n.Value.fate.Get(); f != nil {
					handed = append(handed, f)
				}
				s.remove(n)
			}
		}
	})
	for _, f := range handed {
		c.retract(f)
	}
}

func (c *Checker) eachStripe(f func(*stripe)) {
	for i := range c.stripes {
		s := &c.stripes[i]
		s.latch.Lock()
		if s.holds.Len() > 0 {
			f(s)
		}
		s.latch.Unlock()
	}
}

// InSet says whether id is taking the locks of a DoAll, whose order among
// themselves is not the user's doing.
func (c *Checker) InSet(id sys.ID, in bool) {
	s := c.latch(id)
	n := s.holder(id)
	n.Value.inSet.Set(in)
	n.Value.outer.Set(nil)
	if in {
		n.Value.outer.Set(n.Value.newest.Get())
	}
	s.dismissIfIdle(n)
	s.latch.Unlock()
}

// A Hold is a copy of what the checker knows about one.
type Hold struct {
	Lock    names.LockName
	ID      sys.ID
	Reading bool
	Trace   stack.Trace
	Since   time.Duration // 0 if unknown
}

func (u use) export() Hold { return Hold{u.lock.name(), u.id, u.mode != Exclusive, u.trace, u.since} }

// Holds returns the holds on the lock at place, or for 0 on all locks.
func (c *Checker) Holds(place uint64) (holds []Hold) {
	c.eachStripe(func(s *stripe) {
		nodes := s.holds.All()
		if place != 0 {
			nodes = s.byPlace.at(place)
		}
		for n := range nodes {
			if !n.Value.lock.Get().about.gone() {
				holds = append(holds, n.Value.use().export())
			}
		}
	})
	return holds
}

// HoldOf returns id's hold on the lock at place, in one of the modes or else in any,
// if it knows of one.
func (c *Checker) HoldOf(place uint64, id sys.ID, modes ...Mode) (h Hold, ok bool) {
	s := c.latch(id)
	defer s.latch.Unlock()
	if modes == nil {
		modes = []Mode{Exclusive, Read, AnyRead}
	}
	for _, mode := range modes {
		if n := s.find(id, place, mode); n != nil && !n.Value.lock.Get().about.gone() {
			return n.Value.use().export(), true
		}
	}
	return Hold{}, false
}
