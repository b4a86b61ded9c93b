package rw

import (
	"context"
	"unsafe"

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

// Readers implements [watch.Subject]. It lists nobody, since a Mutex doesn't know who reads it.
func (*Mutex) Readers(int) ([]sys.ID, bool) { return nil, true }

// Reads implements [watch.Subject]. It is always false, for the same reason.
func (*Mutex) Reads(sys.ID) bool { return false }

// Lock takes the write lock.
func (m *Mutex) Lock() {
	if sys.Tuned {
		m.turnstile.LockPair()
	} else {
		_ = m.LockContext(watch.Plain)
	}
}

func init() {
	lock.PairSlow = func(l *lock.Lock, grabbed bool) { _ = (*Mutex)(unsafe.Pointer(l)).LockSlow(watch.Plain, grabbed) }
}

// This compiles only if a Mutex is laid out as LockPair expects.
const _, _ = -(unsafe.Offsetof(Mutex{}.state) ^ unsafe.Sizeof(lock.Lock{})), -uint(writing ^ lock.PairTaken)

// LockContext is Lock, but fails if ctx ends while it waits.
func (m *Mutex) LockContext(ctx context.Context) error {
	grabbed := m.turnstile.Grab()
	if grabbed && m.state.CompareAndSwap(0, writing) {
		return nil
	}
	return m.LockSlow(ctx, grabbed)
}

// LockSlow is the rest of Lock, for a caller that may have the turnstile already.
func (m *Mutex) LockSlow(ctx context.Context, hasTurnstile bool) error {
	var call watch.Call
	call.Ask(ctx, m, sys.Self(), false)
	m.asking(mutexType, call.ID, watch.Exclusive)
	if !hasTurnstile {
		if err := m.takeTurnstile(&call, lock.Mutex); err != nil {
			return err
		}
	}
	err := m.finishWrite(&call, lock.Mutex, m.gatherToWrite)
	m.acquired(err == nil, mutexType, call.ID, watch.Exclusive)
	return err
}

// TryLock takes the write lock unless that means waiting.
func (m *Mutex) TryLock() bool {
	id := sys.Self()
	return m.acquired(m.tryWrite(id, lock.Mutex, m.gatherToWrite), mutexType, id, watch.Exclusive)
}

// Unlock gives up the write lock, and panics if nobody has it.
//
//go:nosplit
func (m *Mutex) Unlock() {
	// One compare-and-swap is all it takes if nobody else has come.
	if telling() || !m.state.CompareAndSwap(writing, 0) {
		m.unlockSlow()
		return
	}
	m.turnstile.Unlock(lock.UnlockSlow)
}

func (m *Mutex) unlockSlow() {
	if telling() {
		m.releasing(m.Holder(), watch.Exclusive, m.state.Load()&writing != 0)
	}
	stopped := m.stopWriting()
	if !stopped {
		panic(lock.NotLocked("Unlock"))
	}
	m.turnstile.Release(sys.Self(), lock.Mutex)
}

// RLock is the fast path of a read hold. It must be passed [RLockSlow], which is a parameter
// only so that RLock inlines: see fast.go in package lock.
//
// If it has counted the reader and the lock was not idle, it gives slow the state that it
// found. If it has not counted the reader, it gives slow 0.
func (m *Mutex) RLock(slow func(*Mutex, uint64)) {
	var found uint64
	if !sys.Race && unsafe.Pointer(m.shards.LoadLight()) == lock.NilUnlessTracing {
		found = m.state.Add(oneReader) - oneReader
		if found == 0 {
			return
		}
	}
	slow(m, found)
}

// RLockSlow finishes an RLock that passed it found. If the reader has met only other readers,
// it has the lock already, and all that is left is to consider spreading them.
func RLockSlow(m *Mutex, found uint64) {
	if found == 0 && !telling() && m.enterShard() {
		return // This spares a lock that is spread a call.
	}
	// Below the readers, a state has the flags and the queued writers.
	if found == 0 {
		_ = m.RLockContext(watch.Plain)
	} else if found%oneReader != 0 || readers(found) >= MaxReaders {
		_ = m.stayOrWait(watch.Plain, found+oneReader)
	} else if lock.SampleOverlap(sys.Self()) {
		m.noteOverlap(found + oneReader)
	}
}

// RLockContext is RLock, but fails if ctx ends while it waits.
func (m *Mutex) RLockContext(ctx context.Context) (err error) {
	told := telling()
	if told {
		m.asking(mutexType, sys.Self(), watch.AnyRead)
	}
	if !m.enterShard() {
		err = m.stayOrWait(ctx, m.state.Add(oneReader))
	}
	if told {
		m.acquired(err == nil, mutexType, sys.Self(), watch.AnyRead)
	}
	return err
}

// stayOrWait takes a read hold for a reader that has counted itself, and so made the state s.
func (m *Mutex) stayOrWait(ctx context.Context, s uint64) error {
	if m.mayStay(s) {
		if readers(s) > 1 && s&queuedMask == 0 && lock.SampleOverlap(sys.Self()) {
			m.noteOverlap(s)
		}
		return nil
	}
	var call watch.Call
	call.Ask(ctx, m, sys.Self(), false)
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
// If it has not taken the reader out, it gives slow 0. The two can't be confused, since a
// state of 0 needs no closer look.
func (m *Mutex) RUnlock(slow func(*Mutex, uint64)) {
	var s uint64
	if !sys.Race && unsafe.Pointer(m.shards.LoadLight()) == lock.NilUnlessTracing {
		s = m.state.Add(-oneReader)
		if s&(negative|parked|marked) == 0 {
			return
		}
	}
	slow(m, s)
}

// RUnlockSlow finishes an RUnlock that passed it s. It panics if there is no read hold.
func RUnlockSlow(m *Mutex, s uint64) {
	if s == 0 {
		if telling() {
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
		// There was no hold to give up, so the count goes back to what it was.
		m.addToReaders(1)
		panic(lock.NotLocked("RUnlock"))
	}
	if s&(parked|marked) != 0 {
		m.FinishRead(s)
	}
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
	v := m.core.Inspect()
	v.Readers = max(v.Readers+m.inShards(), 0)
	return v
}

// Written reports whether anyone holds the write lock.
func (m *Mutex) Written() bool { return m.state.Load()&writing != 0 }

// Held reports whether anyone holds the lock, to read or to write.
func (m *Mutex) Held() bool {
	s := m.state.Load()
	if s&spread != 0 && readers(s) <= 0 {
		// The caller is most likely a reader itself, and finding it saves gathering the rest.
		if own, open := m.ownShards(); own != nil && hasReader(own.of(sys.Self()).Load(), open) {
			return true
		}
		s = m.gather()
	}
	return s&writing != 0 || readers(s) > 0
}
