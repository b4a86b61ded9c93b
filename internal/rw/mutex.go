package rw

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Mutex is a read-write lock under Go's rules. Its read holds belong to
// nobody, and any one of them can stand for any other.
type Mutex struct {
	core
	shards sys.Pointer[shards]
	// overlaps counts, roughly, the readers that have met another since the last write.
	overlaps sys.Uint64
}

// Describe implements [waits.Subject].
func (m *Mutex) Describe() waits.Description { return m.describe(mutexType) }

func (m *Mutex) call(ctx context.Context) lock.Call {
	return lock.Call{Ctx: ctx, ID: sys.Self(), Kind: lock.Mutex, Subject: m}
}

// Lock takes the write lock. It fails only when ctx ends while it waits.
func (m *Mutex) Lock(ctx context.Context) error {
	return m.write(ctx, check.Active())
}

// write is Lock under the eye of c, which may be nil.
func (m *Mutex) write(ctx context.Context, c *check.Checker) error {
	if c != nil {
		return m.lockChecked(c, ctx)
	}
	if !m.turnstile.TryLock() {
		m.standAside()
		if err := m.queueToWrite(m.call(ctx)); err != nil {
			return err
		}
	}
	if m.overlaps.Load() != 0 {
		m.overlaps.StoreLight(0)
	}
	if m.state.CompareAndSwap(0, writing) || m.claim() {
		return nil
	}
	return m.drain(m.call(ctx), m)
}

// TryLock takes the write lock unless that means waiting.
func (m *Mutex) TryLock() bool {
	if m.state.Load()&(readersMask|writer) != 0 || !m.turnstile.TryLock() {
		return false
	}
	m.gather()
	if m.claim() {
		return m.noteIf(true, mutexType, check.Exclusive)
	}
	m.turnstile.Release(sys.Self(), lock.Mutex)
	return false
}

// Unlock gives up the write lock, and reports false if nobody has it.
func (m *Mutex) Unlock() bool {
	if !m.state.CompareAndSwap(writing, 0) && !m.stopWriting() {
		return false
	}
	m.turnstile.Unlock() // This tells the checker, too.
	return true
}

// guessable reports whether RLock and RUnlock may assume a lone reader. That
// saves reading the state before changing it, which costs a fifth of the whole.
func (m *Mutex) guessable() bool { return m.shards.Load() == nil && check.Active() == nil }

// RLock takes a read hold. It fails only when ctx ends while it waits.
func (m *Mutex) RLock(ctx context.Context) error {
	if m.guessable() && m.state.CompareAndSwap(0, 1) {
		return nil
	}
	return m.rlockSlow(ctx)
}

// standAside lets a core that the caller has collided with go on alone for a
// while. It is no use once others are queued.
func (m *Mutex) standAside() {
	const backoff = 96 // steps of sys.Pause
	if sys.Multicore && !sys.Exploring && m.state.Load()&(queuedMask|fair|spread) == 0 {
		sys.Pause(backoff)
	}
}

func (m *Mutex) rlockSlow(ctx context.Context) error {
	if c := check.Active(); c != nil {
		return m.rlockChecked(c, ctx)
	}
	s := m.state.Load()
	if s&spread != 0 {
		if s&crowded != 0 {
			m.gather()
		} else if m.shardOf(sys.Self()).enter() {
			return nil
		}
	} else if s&(writer|fair|MaxReaders) == 0 {
		// If the guess has just failed and the word is 0, or if it changes right
		// now, another core is using it as fast as it can. Both get more done by
		// taking turns.
		busy := s == 0 && m.shards.Load() == nil
		if s != 0 || busy {
			m.noteOverlap()
		}
		if !busy && m.state.CompareAndSwap(s, s+1) {
			return nil
		}
	}
	m.standAside()
	if m.addReader(writer | fair) {
		return nil
	}
	return m.readInTurn(m.call(ctx))
}

// TryRLock takes a read hold unless a writer has the lock or is next.
func (m *Mutex) TryRLock() bool { return m.noteIf(m.addReader(writer), mutexType, check.AnyRead) }

// RUnlock gives up a read hold, and reports false if there is none.
func (m *Mutex) RUnlock() bool {
	return m.guessable() && m.state.CompareAndSwap(1, 0) || m.runlockSlow()
}

func (m *Mutex) runlockSlow() bool {
	if c := check.Active(); c != nil {
		c.DropAnyRead(m.turnstile.Place(), sys.Self())
	}
	if m.state.Load()&spread != 0 && m.shardOf(sys.Self()).leave() || m.dropReader() {
		return true
	}
	return m.dropAnyReader()
}

// Held reports whether anyone holds the lock, to read or to write.
func (m *Mutex) Held() bool {
	if s := m.state.Load(); s&(readersMask|writing) != 0 || s&spread != 0 && m.shardOf(sys.Self()).occupied() {
		return true
	}
	q := m.latch()
	defer q.Unlock()
	m.closeShards()
	return m.state.Load()&(readersMask|writing) != 0
}
