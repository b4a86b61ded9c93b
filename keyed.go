package synchronized

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/table"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Keyed is a [Monitor] for every value of K. The zero value is ready to use,
// and must not be copied after that.
//
// It is exact: equal keys share a monitor, and unequal keys never wait for each
// other. A key takes memory only while it is held or waited for. A key that is
// not equal to itself (NaN) or can't be hashed (a slice inside an interface)
// panics with [ErrNotLockable].
type Keyed[K comparable] struct {
	_    noCopy
	keys table.Keys[K, table.Monitors]
}

// noCopy makes go vet object to copies.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// Lock is [Monitor.Lock] on key's monitor.
func (l *Keyed[K]) Lock(key K) { l.keys.Lock(key, watch.Exclusive) }

// LockContext is [Monitor.LockContext] on key's monitor.
func (l *Keyed[K]) LockContext(ctx context.Context, key K) error {
	return l.keys.LockContext(ctx, key, watch.Exclusive)
}

// TryLock locks key if it is free, and reports whether it did. Unlike
// [Monitor.TryLock] it fails for the holder too, since a server may run unrelated
// requests on one goroutine.
func (l *Keyed[K]) TryLock(key K) bool { return l.keys.TryLock(key, watch.Exclusive) }

// Unlock is [Monitor.Unlock] on key's monitor.
func (l *Keyed[K]) Unlock(key K) { l.keys.Unlock(key, watch.Exclusive) }

// Do is [Monitor.Do] on key's monitor.
func (l *Keyed[K]) Do(key K, f func()) { l.keys.Do(key, watch.Exclusive, f) }

// DoContext is [Monitor.DoContext] on key's monitor.
func (l *Keyed[K]) DoContext(ctx context.Context, key K, f func() error) error {
	return l.keys.DoContext(ctx, key, watch.Exclusive, f)
}

// DoAll is [DoAll] on the monitors of keys.
func (l *Keyed[K]) DoAll(ctx context.Context, keys []K, f func() error) error {
	needFunc(f == nil)
	return l.keys.DoSet(ctx, keys, nil, f)
}

// Wait is [Monitor.Wait] on key's monitor.
func (l *Keyed[K]) Wait(key K) { _ = l.keys.Wait(watch.Plain, key) }

// WaitContext is [Monitor.WaitContext] on key's monitor.
func (l *Keyed[K]) WaitContext(ctx context.Context, key K) error {
	return l.keys.Wait(required(ctx), key)
}

// Notify is [Monitor.Notify] on key's monitor.
func (l *Keyed[K]) Notify(key K) { l.keys.Notify(key, false) }

// NotifyAll is [Monitor.NotifyAll] on key's monitor.
func (l *Keyed[K]) NotifyAll(key K) { l.keys.Notify(key, true) }

// HoldCount is [Monitor.HoldCount] on key's monitor.
func (l *Keyed[K]) HoldCount(key K) int { return l.keys.Holds(key, watch.Exclusive) }

// Len returns the number of keys that are held or waited for. It counts them a
// few at a time, so it is exact only while none comes or goes.
func (l *Keyed[K]) Len() int { return l.keys.Len() }

// Acquire takes a hold on key that belongs to no goroutine. It excludes every
// other hold on key, the caller's own too. Any goroutine may call release, and
// calls after the first do nothing.
//
// If ctx is done already or ends first, Acquire returns ctx.Err() and a release
// that does nothing.
func (l *Keyed[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	return l.keys.Acquire(ctx, key, watch.Exclusive)
}

// TryAcquire is [Keyed.Acquire], but reports false rather than wait.
func (l *Keyed[K]) TryAcquire(key K) (release func(), ok bool) {
	return l.keys.TryAcquire(key, watch.Exclusive)
}

// SetClass gives every key's monitor the name, the counters and the fairness of
// class c. Keys are never biased. It panics if c is nil or l has been used.
func (l *Keyed[K]) SetClass(c *Class) { setClass(&l.keys, c) }

// Generic code is compiled in the user's package, where the compiler can inline
// only those of our functions that this package has inlined itself.
var _ = [...]func(*Keyed[string], string){(*Keyed[string]).Lock, (*Keyed[string]).Unlock}
