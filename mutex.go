package synchronized

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Mutex is a [sync.Mutex] with contexts, bias and classes. The zero value is
// unlocked. It is not re-entrant, and any goroutine may unlock it. Each Unlock
// happens before the next lock call returns.
//
// A copy of an idle Mutex is an independent idle Mutex. Unlike a sync.Mutex, a
// used one is not equal to a fresh one under == or [reflect.DeepEqual], and it
// holds a pointer, so it must live in memory that Go allocated for its type.
// Assigning to a locked Mutex unlocks it only if the value is the zero one.
type Mutex struct{ l lock.Lock }

// Lock locks m, and waits if it is locked already, even by the caller.
func (m *Mutex) Lock() {
	m.l.Lock()
	if sys.Race {
		sys.RaceAcquire(unsafe.Pointer(m))
	}
}

// LockContext is [Mutex.Lock], but returns ctx.Err() without the lock if ctx is
// done already or ends first.
func (m *Mutex) LockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return acquired(&m.l, m.l.LockContext(ctx))
}

// TryLock locks m if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool { return try(&m.l, sys.Self(), lock.Mutex) }

// Unlock unlocks m. It panics with [ErrNotOwner] if m is not locked.
func (m *Mutex) Unlock() {
	if sys.Race {
		sys.RaceRelease(unsafe.Pointer(m))
	}
	m.l.Unlock()
}

// Do calls f with m locked, and unlocks it however f ends.
func (m *Mutex) Do(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// DoContext is [Mutex.Do] by way of [Mutex.LockContext]. It returns that call's
// error, or else f's.
func (m *Mutex) DoContext(ctx context.Context, f func() error) error {
	if err := m.LockContext(ctx); err != nil {
		return err
	}
	defer m.Unlock()
	return f()
}

// SetClass puts m in class c. It panics if c is nil or m has ever been locked.
func (m *Mutex) SetClass(c *Class) { setClass(&m.l, c) }

// AssertHeld panics with [ErrNotOwner] if nobody holds m.
func (m *Mutex) AssertHeld() {
	if !m.l.Held() {
		panic(errNotHeld)
	}
}

var errNotHeld = fmt.Errorf("%w: AssertHeld on a lock that nobody holds; lock it before this call", ErrNotOwner)
