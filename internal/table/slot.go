package table

import (
	"math"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A slot is a thin lock for whichever key is in it. It is filled under the stripe's latch,
// and taking that latch is the only atomic operation of an uncontended hold: the holder
// empties the slot with light stores and no latch.
//
// So the latch alone doesn't let another goroutine read the key. The holder says that it is
// leaving, and then looks at the claim. A rival with the same hash makes a claim, and then
// looks at the holder. The hash's [lock.Gate] makes sure that at least one of the two sees
// the other:
//
//	the holder sees  the rival sees  then
//	no claim         leaving         the rival waits for the slot to be empty
//	a claim          leaving         the same, or for the holder to have taken the latch
//	a claim          the holder      the rival reads the key, and may move the hold to a record
//
// A holder's store can land late, so the slot is never given to another while that holder
// might still make one. Once its hold has moved, the slot stays taken until the holder next
// takes the latch.
type slot[K comparable] struct {
	holder    sys.Uint64 // a holder, or 0 if the slot is empty
	claim     sys.Uint64 // changed under the latch
	reentries sys.Cell[int]
	hash      sys.Cell[uint64]
	key       sys.Cell[K]
}

// The values of a claim.
const (
	unclaimed = iota
	// claimed keeps the holder from leaving without the latch. A holder that re-enters claims its own slot.
	claimed
	// moved is claimed, and says that the hold is now in a record.
	moved
	// latched says that the holder will leave under the latch, so a rival needs no fence.
	// It is for a proxy's hold, which many goroutines may use, and for a table that may
	// cause no fence.
	latched
)

// A Holder is an ID and a mode, in one word.
type Holder uint64

const leaving Holder = 1 << 7

// HolderOf returns id as the holder of a hold in this mode.
func HolderOf(id sys.ID, mode watch.Mode) Holder { return Holder(id)<<8 | Holder(mode) }

// ID returns who h is.
func (h Holder) ID() sys.ID       { return sys.ID(h >> 8) }
func (h Holder) mode() watch.Mode { return watch.Mode(h &^ leaving) }

func (s *slot[K]) heldBy() Holder  { return Holder(s.holder.Load()) }
func (s *slot[K]) gate() lock.Gate { return lock.GateOf(s.hash.Get()) }

// fill puts h's hold on key in the empty slot. The caller holds the latch, and claim is
// unclaimed or latched.
func (s *slot[K]) fill(hash uint64, key K, h Holder, claim uint64) {
	s.hash.Set(hash)
	s.key.Set(key)
	s.claim.StoreLight(claim)
	s.holder.StoreLight(uint64(h))
}

// Empty ends the hold that is in the slot.
func (s *slot[K]) Empty() {
	var zero K
	s.key.Set(zero)
	s.holder.StoreLight(0)
}

// leave ends h's only hold on key without the latch, and reports whether it could. h must
// not be a proxy, since other goroutines could empty and refill a proxy's slot while leave
// read it.
func (s *slot[K]) leave(key K, h Holder) (left bool) {
	if !s.HasOnly(h) || s.Key() != key {
		return false
	}
	s.BeginLeaving(h)
	if s.MayEmpty() {
		s.Empty()
		return true
	}
	return s.FinishLeaving(h)
}

// The steps of an uncontended hold are exported, and each is small enough to inline. They
// come in the order TryLatch, Idle, Fill and Unlatch, and then as in leave.

// TryLatch takes the stripe's latch if that is free.
func (s *Stripe[K]) TryLatch() bool { return s.latch.TryLock() }

// Unlatch gives the latch up.
func (s *Stripe[K]) Unlatch() { s.latch.Unlock() }

// Idle reports whether no key of the stripe is in use. The caller holds the latch.
func (s *Stripe[K]) Idle() bool { return s.holder.Load()|uint64(s.records.Len()) == 0 }

// Fill puts the hold of h, which is no proxy, in the idle stripe s.
func (t *Table[K]) Fill(s *Stripe[K], hash uint64, key K, h Holder) {
	s.fill(hash, key, h, t.claim.Get())
}

// HasOnly reports whether the slot has a single hold, which is h's and may end without the
// latch. Only then may h read the Key.
func (s *slot[K]) HasOnly(h Holder) bool {
	return sys.Tuned && s.holder.LoadLight()^uint64(h)|s.claim.LoadLight() == 0
}

// Key returns the key that is in the slot.
func (s *slot[K]) Key() K { return s.key.Get() }

// BeginLeaving tells rivals that h is leaving.
func (s *slot[K]) BeginLeaving(h Holder) { s.holder.StoreLight(uint64(h | leaving)) }

// MayEmpty reports true if FinishLeaving would have nothing to do but Empty.
func (s *slot[K]) MayEmpty() bool { return s.gate().IsOpen() && s.claim.Load() == unclaimed }

// FinishLeaving empties the slot, unless a rival has claimed it. Then it takes BeginLeaving
// back, and reports false.
func (s *slot[K]) FinishLeaving(h Holder) bool {
	if gate := s.gate(); !gate.IsOpen() {
		gate.PayBarrier(h.ID())
	}
	if s.claim.Load() != unclaimed {
		s.holder.StoreLight(uint64(h))
		return false
	}
	s.Empty()
	return true
}

// has reports whether key's hold is in the slot. The caller has the latch, and either is
// the slot's holder or has called makeSteady.
func (s *slot[K]) has(hash uint64, key K) bool {
	return s.hash.Get() == hash && s.heldBy() != 0 && s.claim.Load() != moved && s.key.Get() == key
}

// spinForSlot gives another's hold with this hash a moment to end, as a thin lock's entrant does,
// since moving that hold to a record costs more than most holds take. The caller, id, holds the
// latch, but may lose it for a time.
func (s *Stripe[K]) spinForSlot(hash uint64, id sys.ID) {
	if h := s.heldBy(); h == 0 || h.ID() == id || s.hash.Get() != hash || s.records.Len() > 0 {
		return
	}
	s.latch.Unlock()
	latchIfEmpty := func() bool {
		got := s.latch.TryLock()
		if got && s.heldBy() != 0 {
			s.latch.Unlock()
			return false
		}
		return got
	}
	if !sys.Spin(&s.holder, math.MaxUint64, sys.OneAside, latchIfEmpty) {
		s.latch.Lock()
	}
}

// makeSteady makes sure that no hold with this hash can leave the slot while the caller, id,
// keeps the latch. If that takes a fence or a wait for the holder, it gives up the
// latch meanwhile. It also empties a slot whose hold was id's and has moved.
func (s *Stripe[K]) makeSteady(hash uint64, id sys.ID) {
	var backOff sys.BackOff
	for {
		h, claim := s.heldBy(), s.claim.Load()
		if h != 0 && h.ID() == id && claim == moved {
			s.reentries.Set(0)
			s.Empty()
		}
		if h == 0 || h.ID() == id || s.hash.Get() != hash || claim == moved || claim == latched {
			return
		}
		s.claim.Store(claimed)
		ticket := s.gate().Shut()
		if ticket.Fenced() && s.heldBy() == h&^leaving {
			return
		}
		s.latch.Unlock()
		if ticket.Fenced() {
			backOff.Wait()
		} else {
			lock.Fence(ticket)
		}
		s.latch.Lock()
	}
}
