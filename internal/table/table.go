// Package table keeps locks for keys that have no room for one: the side table of
// plain objects, and each keyed lock.
//
// A key's hash picks a stripe. The stripe has one slot (slot.go), which can stand for a lock
// that one goroutine holds in one mode and that nobody else wants. Any other lock
// is a record in the stripe's chain: a real lock, and a count of the holds and
// calls that use it. A key is in the slot or in the chain, never both, and in
// neither once it is idle.
//
// In each method, key must equal itself, and hash must be the same for equal keys.
package table

import (
	"math/bits"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Table is a set of locks by key.
type Table[K comparable] struct {
	stripes   sys.Cell[[]Stripe[K]]
	bits      sys.Cell[uint]
	typ       sys.Cell[string]
	readWrite sys.Cell[bool] // its locks are read-write locks, and not monitors
	class     sys.Cell[*lock.Class]
	claim     sys.Cell[uint64] // what a goroutine or an owner fills a slot with
	note      watch.Note
	free      sys.Pool[chain.Node[record[K]]]
}

// A Stripe has the locks of the keys that hash to it.
type Stripe[K comparable] struct {
	slot[K]
	latch   sys.SpinLatch // guards the records, and each one's key and users
	records chain.Table[record[K]]
	_       [sys.CacheLine - 24]byte
}

// A record is the lock of one key that is not in its stripe's slot.
type record[K comparable] struct {
	rw.Monitor // A table of monitors uses only its turnstile.
	table      sys.Cell[*Table[K]]
	key        sys.Cell[K]
	hash       sys.Cell[uint64]
	users      sys.Cell[int] // one for each hold, and for each pin
}

// Init gives t its stripes, whose number is a power of two above 1. typ is the name of the
// type by which its user knows it.
func (t *Table[K]) Init(stripes []Stripe[K], typ string, readWrite bool, class *lock.Class) {
	t.stripes.Set(stripes)
	t.bits.Set(uint(bits.TrailingZeros(uint(len(stripes)))))
	t.typ.Set(typ)
	t.readWrite.Set(readWrite)
	t.class.Set(class)
	if !sys.Tuned || !class.MayFence() {
		t.claim.Set(latched)
	}
}

func (t *Table[K]) stripe(hash uint64) *Stripe[K] {
	return &t.stripes.Get()[sys.Stripe(hash, t.bits.Get())]
}

// latch returns the stripe for hash, with its latch held.
func (t *Table[K]) latch(hash uint64) *Stripe[K] {
	s := t.stripe(hash)
	s.latch.Lock()
	return s
}

// latchSteady is latch for a caller that goes on to ask what is in the slot. id is the
// caller, or 0 if the caller is not acting as a holder.
func (t *Table[K]) latchSteady(hash uint64, id sys.ID) *Stripe[K] {
	s := t.latch(hash)
	s.makeSteady(hash, id)
	return s
}

// claimFor returns the claim with which h fills a slot.
func (t *Table[K]) claimFor(h Holder) uint64 {
	if h.ID().IsProxy() {
		return latched
	}
	return t.claim.Get()
}

func (t *Table[K]) describe(hash uint64, key K) watch.Description {
	return watch.Description{Place: hash, Type: t.typ.Get(), Class: t.class.Get().Watched(), InTable: true, Key: key, Note: &t.note}
}

// Describe implements [watch.Subject].
func (r *record[K]) Describe() watch.Description {
	return r.table.Get().describe(r.hash.Get(), r.key.Get())
}

// RaceEdge implements [lock.Key].
func (r *record[K]) RaceEdge() unsafe.Pointer { return raceEdges(r.hash.Get()).Writers }

func (s *Stripe[K]) find(hash uint64, key K) *chain.Node[record[K]] {
	n := s.records.First(hash)
	for n != nil && n.Value.key.Get() != key {
		n = n.Next()
	}
	return n
}

// insert adds a record with these holds, and a user for each.
func (t *Table[K]) insert(s *Stripe[K], hash uint64, key K, h Holder, holds int) *chain.Node[record[K]] {
	n := t.free.Get()
	r := &n.Value
	r.table.Set(t)
	r.key.Set(key)
	r.hash.Set(hash)
	r.users.Set(holds)
	switch {
	case !t.readWrite.Get():
		r.Turnstile().Adopt(t.class.Get(), h.ID(), holds)
	case h.mode() == watch.Read:
		r.Adopt(t.class.Get(), h.ID(), 0, holds)
	default:
		r.Adopt(t.class.Get(), h.ID(), holds, 0)
	}
	s.records.Insert(hash, n)
	return n
}

// inflate moves the slot's lock into a record, on id's behalf.
func (t *Table[K]) inflate(s *Stripe[K], id sys.ID) *chain.Node[record[K]] {
	h := s.heldBy() &^ leaving
	n := t.insert(s, s.hash.Get(), s.key.Get(), h, 1+s.reentries.Get())
	if h.ID() == id || s.claim.Load() == latched {
		s.reentries.Set(0)
		s.Empty()
	} else {
		s.claim.StoreLight(moved)
	}
	return n
}

// addUsers adds delta to the count of r's users, and returns the sum.
func (r *record[K]) addUsers(delta int) int {
	r.users.Set(r.users.Get() + delta)
	return r.users.Get()
}

// unpin takes a user from n, and frees it with the last.
func (t *Table[K]) unpin(hash uint64, n *chain.Node[record[K]]) { t.unpinLatched(t.latch(hash), n) }

// unpinLatched is unpin for a caller that holds the stripe's latch. It gives the latch up.
func (t *Table[K]) unpinLatched(s *Stripe[K], n *chain.Node[record[K]]) {
	if n.Value.addUsers(-1) == 0 {
		var zero K
		s.records.Remove(n)
		n.Value.key.Set(zero)
		n.Value.table.Set(nil) // The runtime keeps a pool's values for a while.
		t.free.Put(n)
	}
	s.latch.Unlock()
}

// Inspect reads key's lock without changing it.
func (t *Table[K]) Inspect(hash uint64, key K) lock.View {
	s := t.latchSteady(hash, 0)
	defer s.latch.Unlock()
	v := lock.View{Class: t.class.Get()}
	if s.has(hash, key) {
		v.Holds = 1 + s.reentries.Get()
		v.Word = lock.HeldBy(s.heldBy().ID(), v.Holds)
	} else if n := s.find(hash, key); n != nil {
		v = n.Value.Turnstile().Inspect()
	}
	return v
}

// Len returns the number of keys that are held or waited for.
func (t *Table[K]) Len() (n int) {
	stripes := t.stripes.Get()
	for i := range stripes {
		s := &stripes[i]
		s.latch.Lock()
		n += s.records.Len()
		if s.heldBy() != 0 && s.claim.Load() != moved {
			n++
		}
		s.latch.Unlock()
	}
	return n
}
