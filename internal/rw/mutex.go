package rw

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/check"
	"github.com/go-synchronized/synchronized/internal/deadlock"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Mutex is a read-write lock under Go's rules. Its read holds belong to
// nobody, and any one of them can stand for any other.
type Mutex struct {
	core
	shards sys.Pointer[shards]
}

// Describe implements [deadlock.Subject].
func (m *Mutex) Describe() deadlock.Description { return m.describe(mutexType) }

func (m *Mutex) call(ctx context.Context) lock.Call {
	return lock.Call{Ctx: ctx, ID: sys.Self(), Kind: lock.Mutex, Subject: m}
}

// Lock takes the write lock. It fails only when ctx ends while it waits.
func (m *Mutex) Lock(ctx context.Context) error {
	if c := check.Active(); c != nil {
		return m.lockChecked(c, m.call(ctx))
	}
	return m.write(m.call(ctx))
}

func (m *Mutex) write(call lock.Call) error {
	if err := m.takeTurnstile(call); err != nil || m.claim() {
		return err
	}
	return m.drain(call, m)
}

// TryLock takes the write lock unless that means waiting.
func (m *Mutex) TryLock() bool {
	if m.state.Load()&(readersMask|writer) != 0 || !m.turnstile.Try(sys.Self(), lock.Mutex) {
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
	if !m.stopWriting() {
		return false
	}
	m.turnstile.Unlock() // This tells the checker, too.
	return true
}

// RLock takes a read hold. It fails only when ctx ends while it waits.
func (m *Mutex) RLock(ctx context.Context) error {
	if c := check.Active(); c != nil {
		return m.rlockChecked(c, ctx)
	}
	s := m.state.Load()
	if s&spread != 0 {
		if m.ownShard().enter() {
			return nil
		}
	} else if s&(writer|fair|MaxReaders) == 0 {
		if m.state.CompareAndSwap(s, s+1) {
			return nil
		}
		m.noteCollision()
	}
	if m.addReader(writer | fair) {
		return nil
	}
	return m.readInTurn(m.call(ctx))
}

// TryRLock takes a read hold unless a writer has the lock or is next.
func (m *Mutex) TryRLock() bool { return m.noteIf(m.addReader(writer), mutexType, check.AnyRead) }

// RUnlock gives up a read hold, and reports false if there is none.
func (m *Mutex) RUnlock() bool {
	if c := check.Active(); c != nil {
		c.DropAnyRead(m.turnstile.Place(), sys.Self())
	}
	if m.state.Load()&spread != 0 && m.ownShard().leave() || m.dropReader() {
		return true
	}
	return m.dropAnyReader()
}

// Held reports whether anyone holds the lock, to read or to write.
func (m *Mutex) Held() bool {
	if s := m.state.Load(); s&(readersMask|writing) != 0 || s&spread != 0 && m.ownShard().occupied() {
		return true
	}
	q := m.latch()
	defer q.Unlock()
	m.closeShards()
	return m.state.Load()&(readersMask|writing) != 0
}
