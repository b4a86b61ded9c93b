// Package table keeps monitors for keys that have no room for one: the side
// table of plain objects, and each keyed lock.
//
// A key's hash picks a stripe. The stripe has one slot, which can stand for a
// monitor that is held and that nobody else wants; entering, re-entering and
// leaving it cost one atomic operation each. Any other monitor is a record in
// the stripe's chain: a real lock, and a count of the holds and calls that use
// it. A key is in the slot or in the chain, never both, and in neither once it
// is idle. So the race detector's edge for a key is [sys.RaceEdge] of its hash.
package table

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Table is a set of monitors by key.
type Table[K comparable] struct {
	stripes sys.Cell[[]stripe[K]]
	bits    sys.Cell[uint]
	free    sys.Pool[chain.Node[record[K]]]
	tag     sys.Pointer[check.Tag] // nil until Check has seen the table
}

type stripe[K comparable] struct {
	latch sys.SpinLatch // guards the rest, and each record's key and users
	// The slot. It is empty when holds is 0.
	holds sys.Cell[int32]
	owner sys.Cell[sys.ID]
	key   sys.Cell[K]

	hash    sys.Cell[uint64]
	records chain.Table[record[K]]
	_       [sys.CacheLine - 8]byte
}

type record[K comparable] struct {
	lock  lock.Lock
	key   sys.Cell[K]
	hash  sys.Cell[uint64]
	users sys.Cell[int] // one for each hold, and for each pin
}

// Describe implements [waits.Subject].
func (r *record[K]) Describe() waits.Description {
	return waits.Description{Lock: names.Lock{Place: r.hash.Get()}, TableKey: r.key.Get()}
}

// New returns a table of 1<<bits stripes, for bits > 0.
func New[K comparable](bits uint) *Table[K] {
	t := new(Table[K])
	t.stripes.Set(make([]stripe[K], 1<<bits))
	t.bits.Set(bits)
	return t
}

// In each method below, key must equal itself, and hash must be the same for
// equal keys.

func (t *Table[K]) stripe(hash uint64) *stripe[K] {
	return &t.stripes.Get()[sys.Stripe(hash, t.bits.Get())]
}

func (s *stripe[K]) inSlot(hash uint64, key K) bool {
	return s.holds.Get() != 0 && s.hash.Get() == hash && s.key.Get() == key
}

func (s *stripe[K]) fillSlot(hash uint64, key K, id sys.ID) {
	s.holds.Set(1)
	s.owner.Set(id)
	s.hash.Set(hash)
	s.key.Set(key)
}

func (s *stripe[K]) clearSlot() {
	var zero K
	s.holds.Set(0)
	s.key.Set(zero)
}

func (s *stripe[K]) find(hash uint64, key K) *chain.Node[record[K]] {
	n := s.records.First(hash)
	for n != nil && n.Value.key.Get() != key {
		n = n.Next()
	}
	return n
}

// Enter takes key's monitor for id. It fails only as [lock.Lock.Acquire] does.
//
// It makes no call that it has to come back from. That way it saves nothing on
// the stack, which the atomic operation would have to wait for.
func (t *Table[K]) Enter(ctx context.Context, hash uint64, key K, id sys.ID, kind lock.Kind) error {
	if c := check.Active(); c != nil {
		return t.enterChecked(c, ctx, hash, key, id, kind)
	}
	s := t.stripe(hash)
	if !s.latch.TryLock() {
		return t.enterUnlatched(ctx, hash, key, id, kind)
	}
	if s.holds.Get() != 0 || s.records.Len() != 0 {
		return t.enterLatched(ctx, hash, key, id, kind)
	}
	s.fillSlot(hash, key, id)
	s.latch.Unlock()
	sys.RaceAcquire(sys.RaceEdge(hash))
	return nil
}

//go:noinline
func (t *Table[K]) enterUnlatched(ctx context.Context, hash uint64, key K, id sys.ID, kind lock.Kind) error {
	t.stripe(hash).latch.Lock()
	return t.enterLatched(ctx, hash, key, id, kind)
}

func (t *Table[K]) enterLatched(ctx context.Context, hash uint64, key K, id sys.ID, kind lock.Kind) (err error) {
	s := t.stripe(hash)
	if n := t.enterOrPin(s, hash, key, id, kind); n != nil {
		t.enterPinned(s, n, func(l *lock.Lock) bool {
			err = l.Take(lock.Call{Ctx: ctx, ID: id, Kind: kind, Subject: &n.Value, Strict: true})
			return err == nil
		})
	}
	if err == nil {
		sys.RaceAcquire(sys.RaceEdge(hash))
	}
	return err
}

// TryEnter takes key's monitor for id unless that means waiting.
func (t *Table[K]) TryEnter(hash uint64, key K, id sys.ID, kind lock.Kind) bool {
	s := t.stripe(hash)
	s.latch.Lock()
	n := t.enterOrPin(s, hash, key, id, kind)
	if n != nil && !t.enterPinned(s, n, func(l *lock.Lock) bool { return l.Try(id, kind) }) {
		return false
	}
	if c := check.Active(); c != nil {
		c.Got(t.ref(c, hash, key), id, check.Exclusive)
	}
	sys.RaceAcquire(sys.RaceEdge(hash))
	return true
}

// enterOrPin unlatches s. It returns nil if it has entered the monitor, and
// otherwise pins the monitor's record and returns that.
func (t *Table[K]) enterOrPin(s *stripe[K], hash uint64, key K, id sys.ID, kind lock.Kind) *chain.Node[record[K]] {
	n := s.find(hash, key)
	switch {
	case n != nil:
		n.Value.use(1)
	case s.holds.Get() == 0:
		s.fillSlot(hash, key, id)
	case !s.inSlot(hash, key):
		t.insert(s, hash, key, id, 1)
	case s.owner.Get() == id && lock.Kind(s.holds.Get()) < kind:
		s.holds.Set(s.holds.Get() + 1)
	default:
		n = t.inflate(s)
		n.Value.use(1)
	}
	s.latch.Unlock()
	return n
}

// enterPinned lets the pin on n become a hold, or drops it if enter fails or
// panics.
func (t *Table[K]) enterPinned(s *stripe[K], n *chain.Node[record[K]], enter func(*lock.Lock) bool) (entered bool) {
	defer func() {
		if !entered {
			t.unpin(s, n)
		}
	}()
	return enter(&n.Value.lock)
}

// Exit gives up one of id's holds on key, and reports false if there is none.
// Like Enter, it makes no call that it has to come back from.
func (t *Table[K]) Exit(hash uint64, key K, id sys.ID) bool {
	sys.RaceRelease(sys.RaceEdge(hash))
	s := t.stripe(hash)
	if check.Active() != nil || !s.latch.TryLock() {
		return t.exitUnlatched(hash, key, id)
	}
	if s.holds.Get() != 1 || s.owner.Get() != id || s.hash.Get() != hash || s.key.Get() != key {
		return t.exitLatched(hash, key, id)
	}
	s.clearSlot()
	s.latch.Unlock()
	return true
}

func (t *Table[K]) exitUnlatched(hash uint64, key K, id sys.ID) bool {
	if c := check.Active(); c != nil {
		t.beforeExit(c, hash, key, id)
	}
	t.stripe(hash).latch.Lock()
	return t.exitLatched(hash, key, id)
}

func (t *Table[K]) exitLatched(hash uint64, key K, id sys.ID) bool {
	s := t.stripe(hash)
	if s.owner.Get() == id && s.inSlot(hash, key) {
		if holds := s.holds.Get(); holds == 1 {
			s.clearSlot()
		} else {
			s.holds.Set(holds - 1)
		}
		s.latch.Unlock()
		return true
	}
	n := s.find(hash, key)
	if n == nil || n.Value.lock.Holds(id) == 0 {
		s.latch.Unlock()
		return false
	}
	if n.Value.users.Get() == 1 {
		t.remove(s, n) // Nobody else can reach the lock, so it needs no release.
		s.latch.Unlock()
		return true
	}
	s.latch.Unlock()
	n.Value.lock.Release(id, lock.Monitor)
	t.unpin(s, n)
	return true
}

// Held returns how many times id holds key. It also returns the lock and its
// subject, if there is one or if inflate is set; that stays valid while id holds
// or waits on it.
func (t *Table[K]) Held(hash uint64, key K, id sys.ID, inflate bool) (holds int, l *lock.Lock, subject waits.Subject) {
	s := t.stripe(hash)
	s.latch.Lock()
	defer s.latch.Unlock()
	if s.owner.Get() == id && s.inSlot(hash, key) {
		if !inflate {
			return int(s.holds.Get()), nil, nil
		}
		t.inflate(s)
	}
	if n := s.find(hash, key); n != nil {
		if holds = n.Value.lock.Holds(id); holds > 0 {
			return holds, &n.Value.lock, &n.Value
		}
	}
	return 0, nil, nil
}

// Inspect reads key's monitor without changing it.
func (t *Table[K]) Inspect(hash uint64, key K) lock.View {
	s := t.stripe(hash)
	s.latch.Lock()
	v := lock.View{Class: lock.TableClass}
	if s.inSlot(hash, key) {
		v.Holds = int(s.holds.Get())
		v.Word = mark.Owned(s.owner.Get()).WithHolds(v.Holds)
	} else if n := s.find(hash, key); n != nil {
		v = n.Value.lock.Inspect()
	}
	s.latch.Unlock()
	return v
}

// Len returns the number of keys that are held or waited for.
func (t *Table[K]) Len() (n int) {
	stripes := t.stripes.Get()
	for i := range stripes {
		s := &stripes[i]
		s.latch.Lock()
		n += s.records.Len() + int(min(s.holds.Get(), 1))
		s.latch.Unlock()
	}
	return n
}

func (r *record[K]) use(delta int) int {
	r.users.Set(r.users.Get() + delta)
	return r.users.Get()
}

// insert adds a record that id holds.
func (t *Table[K]) insert(s *stripe[K], hash uint64, key K, id sys.ID, holds int) *chain.Node[record[K]] {
	n := t.free.Get()
	n.Value.key.Set(key)
	n.Value.hash.Set(hash)
	n.Value.users.Set(holds)
	n.Value.lock.Adopt(lock.TableClass, id, holds)
	s.records.Insert(hash, n)
	return n
}

// inflate moves the slot's monitor into a record.
func (t *Table[K]) inflate(s *stripe[K]) *chain.Node[record[K]] {
	n := t.insert(s, s.hash.Get(), s.key.Get(), s.owner.Get(), int(s.holds.Get()))
	s.clearSlot()
	return n
}

func (t *Table[K]) remove(s *stripe[K], n *chain.Node[record[K]]) {
	var zero K
	s.records.Remove(n)
	n.Value.key.Set(zero)
	t.free.Put(n)
}

func (t *Table[K]) unpin(s *stripe[K], n *chain.Node[record[K]]) {
	s.latch.Lock()
	if n.Value.use(-1) == 0 {
		t.remove(s, n)
	}
	s.latch.Unlock()
}
