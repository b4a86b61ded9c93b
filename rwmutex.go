package synchronized

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized/internal/rw"
)

// An RWMutex is a [sync.RWMutex] with contexts and classes, whose reads scale
// across cores. The zero value is unlocked. Any goroutine may unlock it.
//
// When a writer unlocks, all of the waiting readers get in before the next writer.
// A waiting writer holds back new readers, so a goroutine that takes the read
// lock twice can deadlock; [RWMonitor] allows that. An Unlock happens before
// every later lock call returns, and an RUnlock before the next Lock does. More
// than 2^24 read holds may panic. What [Mutex] says of copies and of memory holds here
// too, except that an RWMutex that several cores have long been reading points to counts
// of its readers, even when idle, until it is next locked for writing.
type RWMutex struct{ l rw.Mutex }

// Lock locks m for writing, and waits for any reader or writer.
func (m *RWMutex) Lock() { m.l.Lock() }

// LockContext is [RWMutex.Lock], but returns ctx.Err() without the lock if ctx
// is done already or ends first. The readers that it held back then go on.
func (m *RWMutex) LockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.l.LockContext(ctx)
}

// TryLock locks m for writing if it is free, and reports whether it did.
func (m *RWMutex) TryLock() bool { return m.l.TryLock() }

// Unlock undoes Lock. It panics with [ErrNotOwner] if m has no writer.
func (m *RWMutex) Unlock() { m.l.Unlock() }

// RLock locks m for reading, and waits for a writer that has it or is next.
func (m *RWMutex) RLock() { m.l.RLock(rw.RLockSlow) }

// RLockContext is [RWMutex.RLock], but returns ctx.Err() without the lock if
// ctx is done already or ends first.
func (m *RWMutex) RLockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.l.RLockContext(ctx)
}

// TryRLock locks m for reading unless that means waiting, and reports whether
// it did.
func (m *RWMutex) TryRLock() bool { return m.l.TryRLock() }

// RUnlock undoes one RLock. It panics with [ErrNotOwner] if m has no reader.
// If a writer is waiting for a crowd of readers that lack processors, RUnlock may yield to them.
func (m *RWMutex) RUnlock() { m.l.RUnlock(rw.RUnlockSlow) }

// RLocker returns a Locker whose Lock and Unlock are m's RLock and RUnlock.
func (m *RWMutex) RLocker() sync.Locker { return (*rwMutexReader)(m) }

type rwMutexReader RWMutex

func (r *rwMutexReader) Lock()   { (*RWMutex)(r).RLock() }
func (r *rwMutexReader) Unlock() { (*RWMutex)(r).RUnlock() }

// Do calls f with m locked for writing, and unlocks it however f ends.
func (m *RWMutex) Do(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// DoContext is [RWMutex.Do] by way of [RWMutex.LockContext]. It returns that
// call's error, or else f's.
func (m *RWMutex) DoContext(ctx context.Context, f func() error) error {
	if err := m.LockContext(ctx); err != nil {
		return err
	}
	defer m.Unlock()
	return f()
}

// RDo calls f with a read hold, and gives that up however f ends.
func (m *RWMutex) RDo(f func()) {
	needFunc(f == nil)
	m.RLock()
	defer m.RUnlock()
	f()
}

// RDoContext is [RWMutex.RDo] by way of [RWMutex.RLockContext]. It returns that
// call's error, or else f's.
func (m *RWMutex) RDoContext(ctx context.Context, f func() error) error {
	needFunc(f == nil)
	if err := m.RLockContext(ctx); err != nil {
		return err
	}
	defer m.RUnlock()
	return f()
}

// SetClass puts m in class c. Call it before first use: it panics if c is nil,
// or if m is in use or has been locked for writing in a class. A fair class orders
// readers and writers alike, and bias applies to writers.
func (m *RWMutex) SetClass(c *Class) { setClass(&m.l, c) }

// AssertHeld panics with [ErrNotOwner] unless m is locked for writing.
func (m *RWMutex) AssertHeld() {
	if !m.l.Written() {
		panic(errNotWritten)
	}
}

// AssertRHeld panics with [ErrNotOwner] if m has neither a reader nor a writer.
func (m *RWMutex) AssertRHeld() {
	if !m.l.Held() {
		panic(errNotHeld)
	}
}
