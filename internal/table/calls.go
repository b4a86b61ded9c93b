package table

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// In the calls in this file, mode is Exclusive, or may be Read in a table of read-write
// locks. A proxy (see [sys.ID]) never re-enters.

// raceEdges returns the race detector's edges for a key. They are found by its hash, since
// an idle key has no address.
func raceEdges(hash uint64) rw.RaceEdges {
	return rw.RaceEdges{Writers: sys.RaceEdge(hash), Readers: sys.RaceEdge(^hash)}
}

// Enter takes a hold on key for id. It fails as [lock.Lock.Acquire] does, or with
// an error that wraps [rw.ErrUpgrade].
//
// Its fast path makes no call that it has to come back from. That way it saves
// nothing on the stack, which the atomic operation would have to wait for.
func (t *Table[K]) Enter(ctx context.Context, hash uint64, key K, id sys.ID, mode watch.Mode) error {
	if s := t.stripe(hash); !sys.Race && !watch.Tracing.Get() && s.latch.TryLock() {
		if !s.Idle() {
			return t.enterLatched(ctx, hash, key, id, mode)
		}
		h := HolderOf(id, mode)
		s.fill(hash, key, h, t.claimFor(h))
		s.latch.Unlock()
		return nil
	}
	return t.enterSlow(ctx, hash, key, id, mode)
}

//go:noinline
func (t *Table[K]) enterSlow(ctx context.Context, hash uint64, key K, id sys.ID, mode watch.Mode) error {
	if watch.Tracing.Get() && t.Holds(hash, key, id, watch.Exclusive)+t.Holds(hash, key, id, watch.Read) == 0 {
		watch.Holds.Asking(t.describe(hash, key), id, mode)
	}
	t.latch(hash)
	err := t.enterLatched(ctx, hash, key, id, mode)
	if err == nil {
		t.acquired(hash, key, id, mode)
	}
	return err
}

func (t *Table[K]) acquired(hash uint64, key K, id sys.ID, mode watch.Mode) {
	if watch.Tracing.Get() {
		watch.Holds.Acquired(t.describe(hash, key), id, mode)
	}
	raceEdges(hash).Acquire(mode)
}

// enterLatched takes a hold on key, waiting if need be. It is called with the stripe's
// latch held, and gives the latch up.
func (t *Table[K]) enterLatched(ctx context.Context, hash uint64, key K, id sys.ID, mode watch.Mode) (err error) {
	if sys.CanSpin() && !t.class.Get().Fair() {
		t.stripe(hash).spinForSlot(hash, id)
	}
	n := t.enterOrPin(hash, key, HolderOf(id, mode))
	if n == nil {
		return nil
	}
	var call watch.Call
	call.Ask(ctx, &n.Value, id, true)
	t.enterPinned(hash, n, func() bool {
		if t.readWrite.Get() {
			err = n.Value.Take(&call, mode)
		} else {
			err = n.Value.Turnstile().Take(&call, rw.KindFor(id))
		}
		return err == nil
	})
	return err
}

// TryEnter is Enter, but reports false rather than wait.
func (t *Table[K]) TryEnter(hash uint64, key K, id sys.ID, mode watch.Mode) bool {
	t.latch(hash)
	n := t.enterOrPin(hash, key, HolderOf(id, mode))
	got := n == nil || t.enterPinned(hash, n, func() bool {
		if t.readWrite.Get() {
			return n.Value.Try(id, mode)
		}
		return n.Value.Turnstile().Try(id, rw.KindFor(id))
	})
	if got {
		t.acquired(hash, key, id, mode)
	}
	return got
}

// enterOrPin takes a hold for h if it can do that under the stripe's latch, and returns
// nil. Otherwise it returns key's record, pinned so that it stays key's while the caller
// waits for it. It is called with the latch held, and gives the latch up.
func (t *Table[K]) enterOrPin(hash uint64, key K, h Holder) *chain.Node[record[K]] {
	s := t.stripe(hash)
	s.makeSteady(hash, h.ID())
	n := s.find(hash, key)
	switch {
	case n != nil:
		n.Value.addUsers(1)
	case s.heldBy() == 0:
		s.fill(hash, key, h, t.claimFor(h))
	case !s.has(hash, key):
		t.insert(s, hash, key, h, 1)
	case s.heldBy() == h && !h.ID().IsProxy() && 1+s.reentries.Get() < lock.MaxHolds:
		s.reentries.Set(s.reentries.Get() + 1)
		if s.claim.Load() == unclaimed {
			s.claim.StoreLight(claimed)
		}
	default:
		n = t.inflate(s, h.ID())
		n.Value.addUsers(1)
	}
	s.latch.Unlock()
	return n
}

// enterPinned calls enter, and lets the pin on n stand for the new hold. It drops the pin
// if enter fails or panics.
func (t *Table[K]) enterPinned(hash uint64, n *chain.Node[record[K]], enter func() bool) (entered bool) {
	defer func() {
		if !entered {
			t.unpin(hash, n)
		}
	}()
	return enter()
}

// Exit gives up one of id's holds on key, and panics if there is none.
func (t *Table[K]) Exit(hash uint64, key K, id sys.ID, mode watch.Mode) {
	if id.IsProxy() || watch.Tracing.Get() || !t.stripe(hash).leave(key, HolderOf(id, mode)) {
		t.exitSlow(hash, key, id, mode)
	}
}

// latchOwn takes the latch of key's stripe, and reports whether the slot has id's hold on
// key in this mode. The caller may ask only about id's own holds, which spares it a claim
// on another's slot.
func (t *Table[K]) latchOwn(hash uint64, key K, id sys.ID, mode watch.Mode) (s *Stripe[K], inSlot bool) {
	s = t.latch(hash)
	if s.heldBy().ID() != id {
		return s, false
	}
	s.makeSteady(hash, id)
	return s, s.heldBy() == HolderOf(id, mode) && s.has(hash, key)
}

func (t *Table[K]) exitSlow(hash uint64, key K, id sys.ID, mode watch.Mode) {
	if watch.Tracing.Get() && t.Holds(hash, key, id, mode) == 1 {
		watch.Holds.Releasing(hash, id, mode)
	}
	raceEdges(hash).Release(mode)
	s, inSlot := t.latchOwn(hash, key, id, mode)
	if inSlot {
		if n := s.reentries.Get(); n == 0 {
			s.Empty()
		} else {
			s.reentries.Set(n - 1)
		}
		s.latch.Unlock()
		return
	}
	n := s.find(hash, key)
	var held bool
	var unfinished uint64
	if n != nil && mode != watch.Read {
		held = n.Value.Holds(id) > 0
	} else if n != nil {
		held, unfinished = n.Value.QuickEndRead(id)
		if held && unfinished == 0 {
			t.unpinLatched(s, n)
			return
		}
	}
	s.latch.Unlock()
	switch {
	case !held:
		panic(lock.NotOwner("release"))
	case unfinished != 0:
		n.Value.FinishRead(unfinished)
	case !t.readWrite.Get():
		n.Value.Turnstile().Release(id, lock.Monitor)
	default:
		n.Value.EndWrite(id)
	}
	t.unpin(hash, n)
}

// Holds returns how many times id holds key in this mode.
func (t *Table[K]) Holds(hash uint64, key K, id sys.ID, mode watch.Mode) (holds int) {
	s, inSlot := t.latchOwn(hash, key, id, mode)
	if inSlot {
		holds = 1 + s.reentries.Get()
	} else if n := s.find(hash, key); n != nil {
		holds = n.Value.HoldsIn(id, mode)
	}
	s.latch.Unlock()
	return holds
}

// Wait is [lock.Lock.Wait] for a notification, in a table of monitors.
func (t *Table[K]) Wait(ctx context.Context, hash uint64, key K, id sys.ID) error {
	r := t.mustHold(hash, key, id, true, "wait on")
	return r.Turnstile().Wait(ctx, id, r, nil)
}

// Notify is [lock.Lock.Notify], in a table of monitors.
func (t *Table[K]) Notify(hash uint64, key K, id sys.ID, all bool) {
	if r := t.mustHold(hash, key, id, false, "notify"); r != nil {
		r.Turnstile().Notify(id, all)
	}
}

// mustHold panics unless id holds key. It returns key's record, which stays key's while id
// holds or waits on it. If the hold is in the slot, mustHold moves it to a record if
// inflate is set, and otherwise returns nil.
func (t *Table[K]) mustHold(hash uint64, key K, id sys.ID, inflate bool, tried string) *record[K] {
	s, inSlot := t.latchOwn(hash, key, id, watch.Exclusive)
	defer s.latch.Unlock()
	if inSlot {
		if !inflate {
			return nil
		}
		t.inflate(s, id)
	}
	n := s.find(hash, key)
	if n == nil || n.Value.Holds(id) == 0 {
		panic(lock.NotOwner(tried))
	}
	return &n.Value
}
