package table

import (
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A slot is a thin lock for whichever key is in it. It is filled under the stripe's
// latch, which is the only atomic operation of an uncontended hold: the holder
// empties it with light stores and no latch.
//
// So nobody else may read the key just like that. The holder says that it is leaving,
// and then looks at the claim. A rival with the same hash makes a claim, and then looks
// at the holder. The hash's [lock.Gate] has one of the two see the other:
//
//	the holder sees  the rival sees  then
//	no claim         leaving         the rival waits for the slot to be empty
//	a claim          leaving         the same, or for the holder to have taken the latch
//	a claim          the holder      the rival reads the key, and may move the hold to a record
//
// A holder's store can land late, so the slot is never given to another while that
// holder might still make one. Once its hold has moved, the slot stays taken until the
// holder comes by under the latch.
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
	// claimed keeps the holder from leaving without the latch.
	claimed
	// moved is claimed, and says that the hold is now in a record.
	moved
	// latched is for a hold that was taken on the terms that it leaves under the latch:
	// a proxy's, which many goroutines may use, or one that may cause no fence.
	latched
)

// A holder is an ID and a mode, in one word.
type holder uint64

const leaving holder = 1 << 7

func holderOf(id sys.ID, mode watch.Mode) holder { return holder(id)<<8 | holder(mode) }

func (h holder) id() sys.ID       { return sys.ID(h >> 8) }
func (h holder) mode() watch.Mode { return watch.Mode(h &^ leaving) }

func (s *slot[K]) heldBy() holder  { return holder(s.holder.Load()) }
func (s *slot[K]) gate() lock.Gate { return lock.GateOf(s.hash.Get()) }

// fill is for the holder of the latch. claim is unclaimed or latched.
func (s *slot[K]) fill(hash uint64, key K, h holder, claim uint64) {
	s.hash.Set(hash)
	s.key.Set(key)
	s.claim.StoreLight(claim)
	s.holder.StoreLight(uint64(h))
}

func (s *slot[K]) empty() {
	var zero K
	s.key.Set(zero)
	s.holder.StoreLight(0)
}

// leave ends h's only hold on key without the latch, or else reports false. h is no
// proxy, since others could empty and refill the slot while it read that.
func (s *slot[K]) leave(key K, h holder) (left bool) {
	if !sys.Tuned || s.heldBy() != h || s.claim.Load() != unclaimed || s.reentries.Get() != 0 || s.key.Get() != key {
		return false
	}
	s.holder.StoreLight(uint64(h | leaving))
	if gate := s.gate(); !gate.IsOpen() {
		gate.Pay(h.id())
	}
	if s.claim.Load() != unclaimed {
		s.holder.StoreLight(uint64(h))
		return false
	}
	s.empty()
	return true
}

// has reports whether key's hold is in the slot. The caller has the latch, and either
// is the slot's holder or has called steady.
func (s *slot[K]) has(hash uint64, key K) bool {
	return s.hash.Get() == hash && s.heldBy() != 0 && s.claim.Load() != moved && s.key.Get() == key
}

// steady makes sure that a hold with this hash can't leave the slot, or else gives up
// the latch for a moment and reports false. id is the caller.
func (s *stripe[K]) steady(hash uint64, id sys.ID) bool {
	h, claim := s.heldBy(), s.claim.Load()
	switch {
	case h == 0 || s.hash.Get() != hash && claim != moved || claim == latched:
		return true
	case h.id() == id:
		if claim == moved {
			s.reentries.Set(0)
			s.empty()
		}
		return true
	case claim == moved:
		return true
	}
	s.claim.Store(claimed)
	ticket := s.gate().Shut()
	if ticket.Fenced() && s.heldBy() == h&^leaving {
		return true
	}
	s.latch.Unlock()
	if ticket.Fenced() {
		sys.Yield()
	} else {
		lock.Fence(ticket)
	}
	s.latch.Lock()
	return false
}

// settle calls steady until it succeeds.
func (s *stripe[K]) settle(hash uint64, id sys.ID) {
	for !s.steady(hash, id) {
	}
}
