package synchronized

import (
	"context"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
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

func (m *RWMonitor) edges() rwEdges { return rwEdges{unsafe.Pointer(m)} }

// Lock takes a write hold, and waits for other readers and writers. It panics
// with [ErrUpgrade] if the caller holds only the read lock.
func (m *RWMonitor) Lock() { m.edges().writing(m.l.Lock(lock.Plain, sys.Self()) == nil) }

// LockContext is [RWMonitor.Lock], but returns [ErrUpgrade] rather than panic,
// and ctx.Err() if ctx is done already or ends first.
func (m *RWMonitor) LockContext(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		err = m.l.Lock(ctx, sys.Self())
	}
	m.edges().writing(err == nil)
	return err
}

// TryLock takes a write hold unless that means waiting or upgrading, and
// reports whether it did.
func (m *RWMonitor) TryLock() bool { return m.edges().writing(m.l.TryLock(sys.Self())) }

// Unlock gives up one write hold.
func (m *RWMonitor) Unlock() {
	if sys.RaceRelease(m.edges().lock); !m.l.Unlock(sys.Self()) {
		panic(lock.NotOwner("release"))
	}
}

// RLock takes a read hold. A caller that has no hold yet waits for a writer
// that has the lock or is next.
func (m *RWMonitor) RLock() { m.edges().reading(m.l.RLock(lock.Plain, sys.Self()) == nil) }

// RLockContext is [RWMonitor.RLock], but returns ctx.Err() and takes no hold if
// ctx is done already or ends first.
func (m *RWMonitor) RLockContext(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		err = m.l.RLock(ctx, sys.Self())
	}
	m.edges().reading(err == nil)
	return err
}

// TryRLock takes a read hold unless that means waiting, and reports whether it did.
func (m *RWMonitor) TryRLock() bool { return m.edges().reading(m.l.TryRLock(sys.Self())) }

// RUnlock gives up one read hold.
func (m *RWMonitor) RUnlock() {
	if sys.RaceRelease(m.edges().readers()); !m.l.RUnlock(sys.Self()) {
		panic(lock.NotOwner("release"))
	}
}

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

// HoldCount returns the caller's write holds.
func (m *RWMonitor) HoldCount() int { return m.l.Holds(sys.Self()) }

// ReadHoldCount returns the caller's read holds.
func (m *RWMonitor) ReadHoldCount() int { return m.l.ReadHolds(sys.Self()) }

// SetClass is as [RWMutex.SetClass].
func (m *RWMonitor) SetClass(c *Class) { setClass(&m.l, c) }

func (m *RWMonitor) holds(id sys.ID) holdCounts {
	h := holdCounts{m.l.Holds(id), m.l.ReadHolds(id)}
	if h.writes == 0 {
		panic(lock.NotOwner("wait on"))
	}
	return h
}

func (m *RWMonitor) suspend(id sys.ID, h holdCounts) {
	if h.writes > 0 {
		sys.RaceRelease(m.edges().lock)
	}
	sys.RaceRelease(m.edges().readers())
	m.l.Suspend(id, h.writes, h.reads)
}

func (m *RWMonitor) resume(id sys.ID, h holdCounts) {
	m.l.Resume(id, h.writes, h.reads)
	m.edges().reading(true)
	m.edges().writing(h.writes > 0)
}

type rwMonitorReader RWMonitor

func (r *rwMonitorReader) Lock()   { (*RWMonitor)(r).RLock() }
func (r *rwMonitorReader) Unlock() { (*RWMonitor)(r).RUnlock() }

func (r *rwMonitorReader) holds(id sys.ID) holdCounts {
	h := holdCounts{r.l.Holds(id), r.l.ReadHolds(id)}
	if h.reads == 0 {
		panic(lock.NotOwner("wait on"))
	}
	return h
}

func (r *rwMonitorReader) suspend(id sys.ID, h holdCounts) { (*RWMonitor)(r).suspend(id, h) }
func (r *rwMonitorReader) resume(id sys.ID, h holdCounts)  { (*RWMonitor)(r).resume(id, h) }
