// Package table keeps locks for keys that have no room for one: the side table of
// plain objects, and each keyed lock.
//
// A key's hash picks a stripe. The stripe has one slot, which can stand for a lock
// that one goroutine holds in one mode and that nobody else wants. Any other lock
// is a record in the stripe's chain: a real lock, and a count of the holds and
// calls that use it. A key is in the slot or in the chain, never both, and in
// neither once it is idle.
//
// In each method, key must equal itself, and hash must be the same for equal keys.
package table

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Table is a set of locks by key.
type Table[K comparable] struct {
	stripes sys.Cell[[]stripe[K]]
	bits    sys.Cell[uint]
	typ     sys.Cell[string]
	shared  sys.Cell[bool] // its locks are read-write locks, and not monitors
	class   sys.Cell[*lock.Class]
	note    watch.Note
	free    sys.Pool[chain.Node[record[K]]]
}

type stripe[K comparable] struct {
	latch sys.SpinLatch // guards the rest, and each record's key and users
	// The slot.
	holder    sys.Cell[holder] // 0 if it is empty
	reentries sys.Cell[int]
	hash      sys.Cell[uint64]
	key       sys.Cell[K]

	records chain.Table[record[K]]
	_       [sys.CacheLine - 16]byte
}

// A holder is an ID and a mode, in one word.
type holder uint64

func holderOf(id sys.ID, mode watch.Mode) holder { return holder(id)<<8 | holder(mode) }

func (h holder) id() sys.ID       { return sys.ID(h >> 8) }
func (h holder) mode() watch.Mode { return watch.Mode(h) }

type record[K comparable] struct {
	rw.Monitor // A table of monitors uses only its turnstile.
	table      sys.Cell[*Table[K]]
	key        sys.Cell[K]
	hash       sys.Cell[uint64]
	users      sys.Cell[int] // one for each hold, and for each pin
}

// Init gives t 1<<bits stripes, for bits > 0. Its user knows it as a typ.
func (t *Table[K]) Init(bits uint, typ string, shared bool, class *lock.Class) {
	t.stripes.Set(make([]stripe[K], 1<<bits))
	t.bits.Set(bits)
	t.typ.Set(typ)
	t.shared.Set(shared)
	t.class.Set(class)
}

func (t *Table[K]) stripe(hash uint64) *stripe[K] {
	return &t.stripes.Get()[sys.Stripe(hash, t.bits.Get())]
}

func (t *Table[K]) latch(hash uint64) *stripe[K] {
	s := t.stripe(hash)
	s.latch.Lock()
	return s
}

func (t *Table[K]) describe(hash uint64, key K) watch.Lock {
	return watch.Lock{Place: hash, Type: t.typ.Get(), Class: t.class.Get().Watched(), InTable: true, Key: key, Note: &t.note}
}

// Describe implements [watch.Subject].
func (r *record[K]) Describe() watch.Lock { return r.table.Get().describe(r.hash.Get(), r.key.Get()) }

// Edge implements [lock.Key].
func (r *record[K]) Edge() unsafe.Pointer { return edges(r.hash.Get()).Writers }

func (s *stripe[K]) inSlot(hash uint64, key K) bool {
	return s.holder.Get() != 0 && s.hash.Get() == hash && s.key.Get() == key
}

func (s *stripe[K]) fillSlot(hash uint64, key K, h holder) {
	s.holder.Set(h)
	s.hash.Set(hash)
	s.key.Set(key)
}

func (s *stripe[K]) clearSlot() {
	var zero K
	s.holder.Set(0)
	s.key.Set(zero)
}

func (s *stripe[K]) find(hash uint64, key K) *chain.Node[record[K]] {
	n := s.records.First(hash)
	for n != nil && n.Value.key.Get() != key {
		n = n.Next()
	}
	return n
}

// insert adds a record with these holds, and a user for each.
func (t *Table[K]) insert(s *stripe[K], hash uint64, key K, h holder, holds int) *chain.Node[record[K]] {
	n := t.free.Get()
	r := &n.Value
	r.table.Set(t)
	r.key.Set(key)
	r.hash.Set(hash)
	r.users.Set(holds)
	switch {
	case !t.shared.Get():
		r.Turnstile().Adopt(t.class.Get(), h.id(), holds)
	case h.mode() == watch.Read:
		r.Adopt(t.class.Get(), h.id(), 0, holds)
	default:
		r.Adopt(t.class.Get(), h.id(), holds, 0)
	}
	s.records.Insert(hash, n)
	return n
}

// inflate moves the slot's lock into a record.
func (t *Table[K]) inflate(s *stripe[K]) *chain.Node[record[K]] {
	n := t.insert(s, s.hash.Get(), s.key.Get(), s.holder.Get(), 1+s.reentries.Get())
	s.clearSlot()
	s.reentries.Set(0)
	return n
}

func (r *record[K]) use(delta int) int {
	r.users.Set(r.users.Get() + delta)
	return r.users.Get()
}

// unpin takes a user from n, and frees it with the last.
func (t *Table[K]) unpin(hash uint64, n *chain.Node[record[K]]) { t.unpinLatched(t.latch(hash), n) }

// unpinLatched also gives up the latch.
func (t *Table[K]) unpinLatched(s *stripe[K], n *chain.Node[record[K]]) {
	if n.Value.use(-1) == 0 {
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
	s := t.latch(hash)
	defer s.latch.Unlock()
	v := lock.View{Class: t.class.Get()}
	if s.inSlot(hash, key) {
		v.Holds = 1 + s.reentries.Get()
		v.Word = lock.HeldBy(s.holder.Get().id(), v.Holds)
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
		n += s.records.Len() + int(min(s.holder.Get(), 1))
		s.latch.Unlock()
	}
	return n
}
