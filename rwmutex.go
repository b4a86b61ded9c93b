package synchronized

import (
	"context"
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An RWMutex is a [sync.RWMutex] with contexts and classes, whose reads scale
// across cores. The zero value is unlocked. Any goroutine may unlock it.
//
// A waiting writer holds back new readers, so a goroutine that takes the read
// lock twice can deadlock; [RWMonitor] allows that. An Unlock happens before
// every later lock call returns, and an RUnlock before the next Lock does. More
// than 2^24 read holds may panic. What [Mutex] says of copies holds here too.
type RWMutex struct{ l rw.Mutex }

// rwEdges are the race detector's two edges for a read-write lock. Readers
// release into one that only writers acquire, so they aren't ordered by it.
type rwEdges struct{ lock unsafe.Pointer }

func (e rwEdges) readers() unsafe.Pointer { return unsafe.Add(e.lock, 8) }

func (e rwEdges) reading(ok bool) bool {
	if sys.Race && ok {
		sys.RaceAcquire(e.lock)
	}
	return ok
}

func (e rwEdges) writing(ok bool) bool {
	if sys.Race && ok {
		sys.RaceAcquire(e.lock)
		sys.RaceAcquire(e.readers())
	}
	return ok
}

func (m *RWMutex) edges() rwEdges { return rwEdges{unsafe.Pointer(m)} }

// Lock locks m for writing, and waits for any reader or writer.
func (m *RWMutex) Lock() {
	_ = m.l.Lock(lock.Plain)
	if sys.Race {
		m.edges().writing(true)
	}
}

// LockContext is [RWMutex.Lock], but returns ctx.Err() without the lock if ctx
// is done already or ends first. The readers that it held back then go on.
func (m *RWMutex) LockContext(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		err = m.l.Lock(ctx)
	}
	m.edges().writing(err == nil)
	return err
}

// TryLock locks m for writing if it is free, and reports whether it did.
func (m *RWMutex) TryLock() bool { return m.edges().writing(m.l.TryLock()) }

// Unlock undoes Lock. It panics with [ErrNotOwner] if m has no writer.
func (m *RWMutex) Unlock() {
	if sys.Race {
		sys.RaceRelease(m.edges().lock)
	}
	if !m.l.Unlock() {
		panic(errNoWriter)
	}
}

// RLock locks m for reading, and waits for a writer that has it or is next.
func (m *RWMutex) RLock() {
	_ = m.l.RLock(lock.Plain)
	if sys.Race {
		m.edges().reading(true)
	}
}

// RLockContext is [RWMutex.RLock], but returns ctx.Err() without the lock if
// ctx is done already or ends first.
func (m *RWMutex) RLockContext(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		err = m.l.RLock(ctx)
	}
	m.edges().reading(err == nil)
	return err
}

// TryRLock locks m for reading unless that means waiting, and reports whether
// it did.
func (m *RWMutex) TryRLock() bool { return m.edges().reading(m.l.TryRLock()) }

// RUnlock undoes one RLock. It panics with [ErrNotOwner] if m has no reader.
func (m *RWMutex) RUnlock() {
	if sys.Race {
		sys.RaceRelease(m.edges().readers())
	}
	if !m.l.RUnlock() {
		panic(errNoReader)
	}
}

var errNoWriter, errNoReader = lock.NotLocked("Unlock"), lock.NotLocked("RUnlock")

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

// SetClass puts m in class c. Call it before first use: it panics if c is nil,
// or if m is in use or has ever been locked for writing. A fair class orders
// readers and writers alike, and bias applies to writers.
func (m *RWMutex) SetClass(c *Class) { setClass(&m.l, c) }

// AssertHeld panics with [ErrNotOwner] if m has neither a reader nor a writer.
func (m *RWMutex) AssertHeld() {
	if !m.l.Held() {
		panic(errNotHeld)
	}
}
