package synchronized

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/bits"
	"reflect"
	"runtime"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/table"
)

// A Keyed is a [Monitor] for every value of K. The zero value is ready to use,
// and must not be copied after that.
//
// It is exact: equal keys share a monitor, and unequal keys never wait for each
// other. A key takes memory only while it is held or waited for. A key that is
// not equal to itself (NaN) or can't be hashed (a slice inside an interface)
// panics with [ErrNotLockable].
type Keyed[K comparable] struct {
	_     noCopy
	state sys.Pointer[keyedState[K]]
}

type keyedState[K comparable] struct {
	table sys.Cell[*table.Table[K]]
	seed  sys.Cell[maphash.Seed]
	risky sys.Cell[bool] // some values of K are not fit to be keys
}

// noCopy makes go vet object to copies.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

func (l *Keyed[K]) init() *keyedState[K] {
	if s := l.state.Load(); s != nil {
		return s
	}
	s := new(keyedState[K])
	s.table.Set(table.New[K](uint(bits.Len(uint(min(runtime.NumCPU(), 32)-1))) + 4))
	s.seed.Set(maphash.MakeSeed())
	s.risky.Set(risky(reflect.TypeFor[K]()))
	l.state.CompareAndSwap(nil, s)
	return l.state.Load()
}

func risky(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface, reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return true
	case reflect.Array:
		return risky(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if risky(f.Type) {
				return true
			}
		}
	}
	return false
}

// locate returns the table and key's hash, or panics with ErrNotLockable.
func (l *Keyed[K]) locate(key K) (*table.Table[K], uint64) {
	s := l.state.Load()
	if s == nil {
		s = l.init()
	}
	if sys.Race {
		names.Publish() // A report may come to read the key.
	}
	if s.risky.Get() {
		checkKey(key)
	}
	return s.table.Get(), maphash.Comparable(s.seed.Get(), key)
}

func checkKey[K comparable](key K) {
	why := "holds a slice, map or function, which can't be compared; lock by a string or number made from it"
	defer func() {
		if _ = recover(); why != "" {
			panic(fmt.Errorf("%w: a key of type %T %s", ErrNotLockable, key, why))
		}
	}()
	if same := key; same == key {
		why = ""
	} else {
		why = "is or holds NaN, which is not equal to itself; lock by math.Float64bits of it"
	}
}

// Lock is [Monitor.Lock] on key's monitor.
func (l *Keyed[K]) Lock(key K) {
	t, hash := l.locate(key)
	_ = t.Enter(lock.Plain, hash, key, sys.Self(), lock.Monitor)
}

// LockContext is [Monitor.LockContext] on key's monitor.
func (l *Keyed[K]) LockContext(ctx context.Context, key K) error {
	t, hash := l.locate(key)
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.Enter(ctx, hash, key, sys.Self(), lock.Monitor)
}

// TryLock is [Monitor.TryLock] on key's monitor.
func (l *Keyed[K]) TryLock(key K) bool {
	t, hash := l.locate(key)
	return t.TryEnter(hash, key, sys.Self(), lock.Monitor)
}

// Unlock is [Monitor.Unlock] on key's monitor.
func (l *Keyed[K]) Unlock(key K) {
	t, hash := l.locate(key)
	if !t.Exit(hash, key, sys.Self()) {
		panic(lock.NotOwner("release"))
	}
}

func exitKey[K comparable](t *table.Table[K], hash uint64, key K, id sys.ID) {
	if !t.Exit(hash, key, id) {
		panic(lock.NotOwner("release"))
	}
}

// Do is [Monitor.Do] on key's monitor.
func (l *Keyed[K]) Do(key K, f func()) {
	t, hash := l.locate(key)
	id := sys.Self()
	_ = t.Enter(lock.Plain, hash, key, id, lock.Monitor)
	defer exitKey(t, hash, key, id)
	f()
}

// DoContext is [Monitor.DoContext] on key's monitor.
func (l *Keyed[K]) DoContext(ctx context.Context, key K, f func() error) error {
	if err := l.LockContext(ctx, key); err != nil {
		return err
	}
	defer l.Unlock(key)
	return f()
}

// DoAll is [DoAll] on the monitors of keys.
func (l *Keyed[K]) DoAll(ctx context.Context, keys []K, f func() error) error {
	set := make([]table.Key[K], len(keys))
	for i, key := range keys {
		_, hash := l.locate(key)
		set[i] = table.Key[K]{Hash: hash, Key: key}
	}
	t, id := l.init().table.Get(), sys.Self()
	set, done := t.Order(set)
	defer done()
	return doAll(ctx, id, len(set),
		func(i int) error { return t.Enter(ctx, set[i].Hash, set[i].Key, id, lock.Monitor) },
		func(i int) { exitKey(t, set[i].Hash, set[i].Key, id) },
		f)
}

func (l *Keyed[K]) held(key K, toWait bool) holding {
	t, hash := l.locate(key)
	return heldIn(t, hash, key, sys.Self(), toWait)
}

// Wait is [Monitor.Wait] on key's monitor.
func (l *Keyed[K]) Wait(key K) { _ = l.held(key, true).wait(lock.Plain, lock.Notified) }

// WaitContext is [Monitor.WaitContext] on key's monitor.
func (l *Keyed[K]) WaitContext(ctx context.Context, key K) error {
	return l.held(key, true).wait(required(ctx), lock.Notified)
}

// Notify is [Monitor.Notify] on key's monitor.
func (l *Keyed[K]) Notify(key K) { l.held(key, false).notify(false) }

// NotifyAll is [Monitor.NotifyAll] on key's monitor.
func (l *Keyed[K]) NotifyAll(key K) { l.held(key, false).notify(true) }

// HoldCount is [Monitor.HoldCount] on key's monitor.
func (l *Keyed[K]) HoldCount(key K) int { return l.held(key, false).holds }

// Len returns the number of keys that are held or waited for. It counts them a
// few at a time, so it is exact only while none comes or goes.
func (l *Keyed[K]) Len() int {
	if s := l.state.Load(); s != nil {
		return s.table.Get().Len()
	}
	return 0
}

// Acquire takes a hold on key that belongs to no goroutine. It excludes every
// other hold on key, the caller's own too. Any goroutine may call release, and
// calls after the first do nothing.
//
// If ctx is done already or ends first, Acquire returns ctx.Err() and a release
// that does nothing.
func (l *Keyed[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	t, hash := l.locate(key)
	id := sys.Self().Proxy()
	if err = ctx.Err(); err == nil {
		err = t.Enter(ctx, hash, key, id, lock.Mutex)
	}
	if err != nil {
		return func() {}, err
	}
	return releaser(t, hash, key, id), nil
}

// TryAcquire is [Keyed.Acquire], but reports false rather than wait.
func (l *Keyed[K]) TryAcquire(key K) (release func(), ok bool) {
	t, hash := l.locate(key)
	id := sys.Self().Proxy()
	if !t.TryEnter(hash, key, id, lock.Mutex) {
		return func() {}, false
	}
	return releaser(t, hash, key, id), true
}

func releaser[K comparable](t *table.Table[K], hash uint64, key K, id sys.ID) func() {
	var pending sys.Pointer[K]
	pending.Store(&key)
	return func() {
		if key := pending.Load(); key != nil && pending.CompareAndSwap(key, nil) {
			exitKey(t, hash, *key, id)
		}
	}
}
