package rw

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Mutex is a read-write lock under Go's rules. Its read holds belong to
// nobody, and any one of them can stand for any other.
type Mutex struct {
	core
	shards sys.Pointer[shards] // nil unless the readers are spread
}

const mutexType = "RWMutex"

// Describe implements [watch.Subject].
func (m *Mutex) Describe() watch.Description { return m.turnstile.Describe(mutexType) }

// Readers implements [watch.Subject]. A Mutex knows of none.
func (*Mutex) Readers(int) ([]sys.ID, bool) { return nil, true }

// Reads implements [watch.Subject].
func (*Mutex) Reads(sys.ID) bool { return false }

func (m *Mutex) call(ctx context.Context) watch.Call {
	return watch.Call{Ctx: ctx, Subject: m, ID: sys.Self()}
}

// Lock takes the write lock. It fails only if ctx ends while it waits.
func (m *Mutex) Lock(ctx context.Context) error {
	grabbed := m.turnstile.Grab()
	if grabbed && m.state.CompareAndSwap(0, writing) {
		return nil
	}
	return m.LockSlow(ctx, grabbed)
}

// LockSlow is the rest of Lock, for a caller that may have the turnstile already.
func (m *Mutex) LockSlow(ctx context.Context, hasTurnstile bool) error {
	call := m.call(ctx)
	return m.acquire(mutexType, &call, watch.Exclusive, false, func() error {
		if !hasTurnstile {
			if err := m.takeTurnstile(&call, lock.Mutex); err != nil {
				return err
			}
		}
		if m.becomeWriter() {
			return call.Finish(nil)
		}
		m.startDraining()
		m.gatherToWrite()
		return m.drain(&call, lock.Mutex)
	})
}

// TryLock takes the write lock unless that means waiting.
func (m *Mutex) TryLock() bool {
	id := sys.Self()
	if s := m.state.Load(); s&(writing|draining) != 0 || readers(s) > 0 || !m.turnstile.Try(id, lock.Mutex) {
		return m.acquired(false, mutexType, id, watch.Exclusive)
	}
	m.gatherToWrite()
	got := m.becomeWriter()
	if !got {
		m.turnstile.Release(id, lock.Mutex)
	}
	return m.acquired(got, mutexType, id, watch.Exclusive)
}

// Unlock gives up the write lock, and panics if nobody has it.
func (m *Mutex) Unlock() {
	if sys.Race || watch.Tracing.Get() {
		m.releasing(m.Holder(), watch.Exclusive, m.state.Load()&writing != 0)
	}
	if !m.state.CompareAndSwap(writing, 0) && !m.stopWriting() {
		panic(lock.NotLocked("Unlock"))
	}
	m.turnstile.Unlock(lock.UnlockPartSlow)
}

// RLock is the fast path of a read hold, and must be passed [RLockSlow]. If it has counted
// the reader but the state needs a closer look, it gives slow that state with the added bit
// set. If it has not counted the reader, it gives slow 0.
func (m *Mutex) RLock(slow func(*Mutex, uint64)) {
	var s uint64
	if !sys.Race && !watch.Tracing.Raw && m.shards.Load() == nil {
		if s = m.state.Add(oneReader); s == oneReader {
			return
		}
		s |= added
	}
	slow(m, s)
}

// added is a bit that no state has. It keeps a state that RLock passes on from being 0,
// which means that the reader has not been counted.
const added = oneQueued / 2

// RLockSlow finishes an RLock that passed it s. If the reader has met only other readers,
// it has the lock already, and all that is left is to consider spreading them.
func RLockSlow(m *Mutex, s uint64) {
	if uint32(s) != added || readers(s) > MaxReaders {
		_ = m.rlock(watch.Plain, s)
	} else if lock.SampleOverlap(sys.Self()) {
		m.noteOverlap(s &^ added)
	}
}

// RLockContext is RLock, but fails if ctx ends while it waits.
func (m *Mutex) RLockContext(ctx context.Context) error { return m.rlock(ctx, 0) }

// rlock is read, and also tells the tracer and the race detector.
func (m *Mutex) rlock(ctx context.Context, s uint64) error {
	if s == 0 && (sys.Race || watch.Tracing.Get()) {
		call := m.call(ctx)
		return m.acquire(mutexType, &call, watch.AnyRead, false, func() error { return m.read(ctx, 0) })
	}
	return m.read(ctx, s)
}

// read takes a read hold. s is the state that counting the reader made, or 0 if the reader
// has not been counted yet.
func (m *Mutex) read(ctx context.Context, s uint64) error {
	if s == 0 {
		if m.enterShard() {
			return nil
		}
		s = m.state.Add(oneReader)
	}
	if m.mayStay(s) {
		if readers(s) > 1 && s&queuedMask == 0 && lock.SampleOverlap(sys.Self()) {
			m.noteOverlap(s &^ added)
		}
		return nil
	}
	call := m.call(ctx)
	return m.awaitRead(&call, lock.Mutex)
}

// TryRLock takes a read hold unless a writer has the lock or is next.
func (m *Mutex) TryRLock() bool {
	got := m.addReader(writing | draining | queuedMask)
	if !got {
		m.checkReaderLimit()
	}
	return m.acquired(got, mutexType, sys.Self(), watch.AnyRead)
}

// RUnlock is the fast path that gives up a read hold, and must be passed [RUnlockSlow]. If
// it has taken the reader out but the state needs a closer look, it gives slow that state.
// If it has not taken the reader out, it gives slow 0.
func (m *Mutex) RUnlock(slow func(*Mutex, uint64)) {
	var s uint64
	if !sys.Race && !watch.Tracing.Raw && m.shards.Load() == nil {
		if s = m.state.Add(-oneReader); s&(1<<63|parked|marked) == 0 {
			return
		}
	}
	slow(m, s)
}

// RUnlockSlow finishes an RUnlock that passed it s. It panics if there is no read hold.
func RUnlockSlow(m *Mutex, s uint64) {
	if s == 0 {
		if sys.Race || watch.Tracing.Get() {
			m.releasing(sys.Self(), watch.AnyRead, true)
		}
		if m.leaveShard() {
			return
		}
		s = m.state.Add(-oneReader)
	}
	if readers(s) < 0 && s&spread != 0 {
		// The hold may be in another goroutine's shard, or on its way from a shard to the word.
		s = m.gather()
	}
	if readers(s) < 0 {
		m.wakeIfDrained(m.state.Add(oneReader))
		panic(lock.NotLocked("RUnlock"))
	}
	m.wakeIfDrained(s)
}

// PassTurnstile gives a read hold to the caller, which has the turnstile, and releases the
// turnstile.
func (m *Mutex) PassTurnstile() {
	id := sys.Self()
	m.passTurnstile(id, lock.Mutex)
	m.acquired(true, mutexType, id, watch.AnyRead)
}

// Inspect reads the lock without changing it.
func (m *Mutex) Inspect() lock.View {
	v := m.inspect()
	v.Readers = max(v.Readers+m.inShards(), 0)
	return v
}

// Written reports whether anyone holds the write lock.
func (m *Mutex) Written() bool { return m.state.Load()&writing != 0 }

// Held reports whether anyone holds the lock, to read or to write.
func (m *Mutex) Held() bool {
	s := m.state.Load()
	if s&spread != 0 && readers(s) <= 0 {
		if own, open := m.ownShards(); own != nil && own.of(sys.Self()).Load()-open-1 < maxPerShard {
			return true
		}
		s = m.gather()
	}
	return s&writing != 0 || readers(s) > 0
}
