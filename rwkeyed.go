package synchronized

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/table"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// An RWKeyed is an [RWMonitor] for every value of K. The zero value is ready to
// use, and must not be copied after that. What [Keyed] says of keys holds here too.
type RWKeyed[K comparable] struct {
	_    noCopy
	keys table.Keys[K, table.RWMonitors]
}

// Lock is [RWMonitor.Lock] on key's lock.
func (l *RWKeyed[K]) Lock(key K) { l.keys.Lock(key, watch.Exclusive) }

// LockContext is [RWMonitor.LockContext] on key's lock.
func (l *RWKeyed[K]) LockContext(ctx context.Context, key K) error {
	return l.keys.LockContext(ctx, key, watch.Exclusive)
}

// TryLock takes a write hold if key is free. As [Keyed.TryLock] does, it fails for
// a holder too.
func (l *RWKeyed[K]) TryLock(key K) bool { return l.keys.TryLock(key, watch.Exclusive) }

// Unlock is [RWMonitor.Unlock] on key's lock.
func (l *RWKeyed[K]) Unlock(key K) { l.keys.Unlock(key, watch.Exclusive) }

// Do is [RWMonitor.Do] on key's lock.
func (l *RWKeyed[K]) Do(key K, f func()) {
	needFunc(f == nil)
	l.keys.Do(key, watch.Exclusive, f)
}

// DoContext is [RWMonitor.DoContext] on key's lock.
func (l *RWKeyed[K]) DoContext(ctx context.Context, key K, f func() error) error {
	needFunc(f == nil)
	return l.keys.DoContext(ctx, key, watch.Exclusive, f)
}

// Acquire is [Keyed.Acquire] of a write hold.
func (l *RWKeyed[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	return l.keys.Acquire(ctx, key, watch.Exclusive)
}

// TryAcquire is [RWKeyed.Acquire], but reports false rather than wait.
func (l *RWKeyed[K]) TryAcquire(key K) (release func(), ok bool) {
	return l.keys.TryAcquire(key, watch.Exclusive)
}

// HoldCount is [RWMonitor.HoldCount] on key's lock.
func (l *RWKeyed[K]) HoldCount(key K) int { return l.keys.Holds(key, watch.Exclusive) }

// RLock is [RWMonitor.RLock] on key's lock.
func (l *RWKeyed[K]) RLock(key K) { l.keys.Lock(key, watch.Read) }

// RLockContext is [RWMonitor.RLockContext] on key's lock.
func (l *RWKeyed[K]) RLockContext(ctx context.Context, key K) error {
	return l.keys.LockContext(ctx, key, watch.Read)
}

// TryRLock is [RWMonitor.TryRLock] on key's lock, but fails for its writer too.
func (l *RWKeyed[K]) TryRLock(key K) bool { return l.keys.TryLock(key, watch.Read) }

// RUnlock is [RWMonitor.RUnlock] on key's lock.
func (l *RWKeyed[K]) RUnlock(key K) { l.keys.Unlock(key, watch.Read) }

// RDo is [RWMonitor.RDo] on key's lock.
func (l *RWKeyed[K]) RDo(key K, f func()) {
	needFunc(f == nil)
	l.keys.Do(key, watch.Read, f)
}

// RDoContext is [RWMonitor.RDoContext] on key's lock.
func (l *RWKeyed[K]) RDoContext(ctx context.Context, key K, f func() error) error {
	needFunc(f == nil)
	return l.keys.DoContext(ctx, key, watch.Read, f)
}

// RAcquire is [Keyed.Acquire] of a read hold. Since that belongs to no goroutine,
// it waits for a writer that has the key or is next, whatever the caller holds.
func (l *RWKeyed[K]) RAcquire(ctx context.Context, key K) (release func(), err error) {
	return l.keys.Acquire(ctx, key, watch.Read)
}

// TryRAcquire is [RWKeyed.RAcquire], but reports false rather than wait.
func (l *RWKeyed[K]) TryRAcquire(key K) (release func(), ok bool) {
	return l.keys.TryAcquire(key, watch.Read)
}

// ReadHoldCount is [RWMonitor.ReadHoldCount] on key's lock.
func (l *RWKeyed[K]) ReadHoldCount(key K) int { return l.keys.Holds(key, watch.Read) }

// DoSet is [DoAll] with write holds on some keys and read holds on others. A key
// that is in both lists is written. It returns [ErrUpgrade] if the caller holds
// only the read lock of a key to be written.
func (l *RWKeyed[K]) DoSet(ctx context.Context, write, read []K, f func() error) error {
	needFunc(f == nil)
	return l.keys.DoSet(ctx, write, read, f)
}

// Len is as [Keyed.Len].
func (l *RWKeyed[K]) Len() int { return l.keys.Len() }

// SetClass is as [Keyed.SetClass].
func (l *RWKeyed[K]) SetClass(c *Class) { setClass(&l.keys, c) }
