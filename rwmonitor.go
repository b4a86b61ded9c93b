package synchronized

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// An RWMonitor is a read-write lock that is re-entrant on both sides, like
// Java's ReentrantReadWriteLock. The zero value is ready to use, and must not be
// copied while it is in use.
//
// Holds belong to the goroutine that took them, up to 2^24 of each sort, and
// releasing another's panics with [ErrNotOwner]. A reader re-enters even while a
// writer waits. The writer may read too, and downgrades by then releasing its
// write holds. A reader can't upgrade: see [ErrUpgrade]. Memory is ordered as by
// an [RWMutex].
type RWMonitor struct{ l rw.Monitor }

func (m *RWMonitor) forCond() cond.Suspendable { return cond.RWMonitor{L: &m.l} }

// Lock takes a write hold, and waits for other readers and writers. It panics
// with [ErrUpgrade] if the caller holds only the read lock.
func (m *RWMonitor) Lock() { _ = m.l.Acquire(watch.Plain, sys.Self(), watch.Exclusive) }

// LockContext is [RWMonitor.Lock], but returns [ErrUpgrade] rather than panic,
// and ctx.Err() if ctx is done already or ends first.
func (m *RWMonitor) LockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.l.Acquire(ctx, sys.Self(), watch.Exclusive)
}

// TryLock takes a write hold unless that means waiting or upgrading, and
// reports whether it did.
func (m *RWMonitor) TryLock() bool { return m.l.TryAcquire(sys.Self(), watch.Exclusive) }

// Unlock gives up one write hold.
func (m *RWMonitor) Unlock() { m.l.Relinquish(sys.Self(), watch.Exclusive) }

// RLock takes a read hold. A caller that has no hold yet waits for a writer
// that has the lock or is next.
func (m *RWMonitor) RLock() { _ = m.l.Acquire(watch.Plain, sys.Self(), watch.Read) }

// RLockContext is [RWMonitor.RLock], but returns ctx.Err() and takes no hold if
// ctx is done already or ends first.
func (m *RWMonitor) RLockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.l.Acquire(ctx, sys.Self(), watch.Read)
}

// TryRLock takes a read hold unless that means waiting, and reports whether it did.
func (m *RWMonitor) TryRLock() bool { return m.l.TryAcquire(sys.Self(), watch.Read) }

// RUnlock gives up one read hold. It may yield the processor, as [RWMutex.RUnlock] does.
func (m *RWMonitor) RUnlock() { m.l.Relinquish(sys.Self(), watch.Read) }

// RLocker returns a Locker whose Lock and Unlock are m's RLock and RUnlock.
func (m *RWMonitor) RLocker() sync.Locker { return (*rwMonitorReader)(m) }

// Do calls f with a write hold, and gives that up however f ends.
func (m *RWMonitor) Do(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// DoContext is [RWMonitor.Do] by way of [RWMonitor.LockContext]. It returns that
// call's error, or else f's.
func (m *RWMonitor) DoContext(ctx context.Context, f func() error) error {
	if err := m.LockContext(ctx); err != nil {
		return err
	}
	defer m.Unlock()
	return f()
}

// RDo calls f with a read hold, and gives that up however f ends.
func (m *RWMonitor) RDo(f func()) {
	needFunc(f == nil)
	m.RLock()
	defer m.RUnlock()
	f()
}

// RDoContext is [RWMonitor.RDo] by way of [RWMonitor.RLockContext]. It returns that
// call's error, or else f's.
func (m *RWMonitor) RDoContext(ctx context.Context, f func() error) error {
	needFunc(f == nil)
	if err := m.RLockContext(ctx); err != nil {
		return err
	}
	defer m.RUnlock()
	return f()
}

// HoldCount returns the caller's write holds.
func (m *RWMonitor) HoldCount() int { return m.l.Holds(sys.Self()) }

// ReadHoldCount returns the caller's read holds.
func (m *RWMonitor) ReadHoldCount() int { return m.l.ReadHolds(sys.Self()) }

// SetClass puts m in class c. Call it before first use: it panics if c is nil, or
// if m is in use or has ever been locked for writing. See [RWMutex.SetClass].
func (m *RWMonitor) SetClass(c *Class) { setClass(&m.l, c) }

type rwMonitorReader RWMonitor

func (r *rwMonitorReader) Lock()   { (*RWMonitor)(r).RLock() }
func (r *rwMonitorReader) Unlock() { (*RWMonitor)(r).RUnlock() }

func (r *rwMonitorReader) forCond() cond.Suspendable {
	return cond.RWMonitorReader{RWMonitor: cond.RWMonitor{L: &r.l}}
}
