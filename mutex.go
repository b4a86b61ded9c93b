package synchronized

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Mutex is a [sync.Mutex] with contexts and classes. The zero value is
// unlocked. It is not re-entrant, and any goroutine may unlock it. Each Unlock
// happens before the next lock call returns.
//
// A copy of an idle Mutex is an independent idle Mutex. Unless it has a class or
// has been used with [Diagnostics].Check on, an idle one equals the zero value.
// While anyone waits for it, it holds a pointer, so it must live in memory that Go
// allocated for its type.
type Mutex struct{ l lock.Lock }

// Lock locks m, and waits if it is locked already, even by the caller.
func (m *Mutex) Lock() {
	if sys.Tuned {
		m.l.Lock()
	} else {
		m.l.LockPortably(sys.QuickSelf, lock.LockSlow)
	}
}

// LockContext is [Mutex.Lock], but returns ctx.Err() without the lock if ctx is
// done already or ends first.
func (m *Mutex) LockContext(ctx context.Context) error { return m.l.LockContext(ctx, lock.Mutex) }

// TryLock locks m if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool { return m.l.Grab() || m.l.TryAcquire(sys.Self(), lock.Mutex) }

// Unlock unlocks m. It panics with [ErrNotOwner] if m is not locked.
func (m *Mutex) Unlock() { m.l.Unlock(lock.UnlockSlow) }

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

// SetClass puts m in class c. Call it before first use: it panics if c is nil, or
// if m is in use or has been used in a class.
func (m *Mutex) SetClass(c *Class) { setClass(&m.l, c) }

// AssertHeld panics with [ErrNotOwner] if nobody holds m.
func (m *Mutex) AssertHeld() {
	if !m.l.Held() {
		panic(errNotHeld)
	}
}
