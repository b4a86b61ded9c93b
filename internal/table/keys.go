package table

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/bits"
	"reflect"
	"runtime"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Sort is what a keyed lock has for each key.
type Sort interface{ Monitors | RWMonitors }

// The sorts.
type (
	Monitors   struct{}
	RWMonitors struct{}
)

// Keys is a keyed lock: a table of the user's keys, made on first use, with calls
// for the calling goroutine.
type Keys[K comparable, S Sort] struct{ state sys.Pointer[keysState[K]] }

type keysState[K comparable] struct {
	Table[K]
	seed  sys.Cell[maphash.Seed]
	risky sys.Cell[bool] // some values of K are not fit to be keys
}

// SetClass gives k's locks the class c. It reports false, and changes nothing, if k has
// been used.
func (k *Keys[K, S]) SetClass(c *lock.Class) bool { return k.init(c.ForTable()) }

func (k *Keys[K, S]) init(class *lock.Class) bool {
	s, typ := new(keysState[K]), "Keyed"
	_, readWrite := any(S{}).(RWMonitors)
	if readWrite {
		typ = "RWKeyed"
	}
	s.Init(make([]Stripe[K], 16<<bits.Len(uint(min(runtime.NumCPU(), 32)-1))), typ, readWrite, class)
	s.seed.Set(maphash.MakeSeed())
	s.risky.Set(risky(reflect.TypeFor[K]()))
	return k.state.CompareAndSwap(nil, s)
}

func (k *Keys[K, S]) load() *keysState[K] {
	if k.state.Load() == nil {
		k.init(lock.TableClass)
	}
	return k.state.Load()
}

// risky reports whether some values of t are not fit to be keys, because comparing them
// panics or finds them unequal to themselves.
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
func (k *Keys[K, S]) locate(key K) (*Table[K], uint64) {
	s := k.state.Load()
	if s == nil {
		s = k.load()
	}
	watch.Publish()
	if s.risky.Get() {
		checkKey(key)
	}
	return &s.Table, maphash.Comparable(s.seed.Get(), key)
}

// checkKey panics with ErrNotLockable unless key equals itself.
func checkKey[K comparable](key K) {
	why := "holds a slice, map or function, which can't be compared; lock by a string or number made from it"
	defer func() {
		_ = recover()
		if why != "" {
			panic(fmt.Errorf("%w: a key of type %T %s", lock.ErrNotLockable, key, why))
		}
	}()
	if same := key; same == key {
		why = ""
	} else {
		why = "is or holds NaN, which is not equal to itself; lock by math.Float64bits of it"
	}
}

// Len returns the number of keys that are held or waited for.
func (k *Keys[K, S]) Len() int {
	if s := k.state.Load(); s != nil {
		return s.Len()
	}
	return 0
}

// Lock takes a hold on key.
func (k *Keys[K, S]) Lock(key K, mode watch.Mode) {
	t, hash := k.locate(key)
	id := sys.Self()
	lock.LastKey(id).Set(int64(hash))
	_ = t.Enter(watch.Plain, hash, key, id, mode)
}

// LockContext is Lock, but fails if ctx is done already or ends first.
func (k *Keys[K, S]) LockContext(ctx context.Context, key K, mode watch.Mode) error {
	t, hash := k.locate(key)
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.Enter(ctx, hash, key, sys.Self(), mode)
}

// TryLock is Lock, but reports false rather than wait or re-enter an exclusive hold.
func (k *Keys[K, S]) TryLock(key K, mode watch.Mode) bool {
	t, hash := k.locate(key)
	id := sys.Self()
	return t.Holds(hash, key, id, watch.Exclusive) == 0 && t.TryEnter(hash, key, id, mode)
}

// Unlock undoes one Lock, or panics. The key is mostly the one that the caller locked last,
// so Unlock tries that key's hash before it hashes again.
func (k *Keys[K, S]) Unlock(key K, mode watch.Mode) {
	id := sys.Self()
	if s, last := k.state.Load(), lock.LastKey(id); s != nil && last.Get() != 0 {
		hash := uint64(last.Get())
		last.Set(0)
		if !watch.Tracing.Get() && s.stripe(hash).leave(key, HolderOf(id, mode)) {
			return
		}
	}
	t, hash := k.locate(key)
	t.Exit(hash, key, id, mode)
}

// Holds returns how many times the caller holds key in this mode.
func (k *Keys[K, S]) Holds(key K, mode watch.Mode) int {
	t, hash := k.locate(key)
	return t.Holds(hash, key, sys.Self(), mode)
}

// Wait is [Table.Wait].
func (k *Keys[K, S]) Wait(ctx context.Context, key K) error {
	t, hash := k.locate(key)
	return t.Wait(ctx, hash, key, sys.Self())
}

// Notify is [Table.Notify].
func (k *Keys[K, S]) Notify(key K, all bool) {
	t, hash := k.locate(key)
	t.Notify(hash, key, sys.Self(), all)
}

// Do calls f inside Lock and Unlock.
func (k *Keys[K, S]) Do(key K, mode watch.Mode, f func()) {
	t, hash := k.locate(key)
	id := sys.Self()
	_ = t.Enter(watch.Plain, hash, key, id, mode)
	defer t.Exit(hash, key, id, mode)
	f()
}

// DoContext calls f inside LockContext and Unlock.
func (k *Keys[K, S]) DoContext(ctx context.Context, key K, mode watch.Mode, f func() error) error {
	t, hash := k.locate(key)
	id, err := sys.Self(), ctx.Err()
	if err == nil {
		err = t.Enter(ctx, hash, key, id, mode)
	}
	if err != nil {
		return err
	}
	defer t.Exit(hash, key, id, mode)
	return f()
}

// DoSet calls f with holds on all of the keys, which it takes in the table's order.
func (k *Keys[K, S]) DoSet(ctx context.Context, write, read []K, f func() error) error {
	set := make([]Key[K], 0, 8)
	for mode, keys := range [...][]K{watch.Exclusive: write, watch.Read: read} {
		for _, key := range keys {
			_, hash := k.locate(key)
			set = append(set, Key[K]{hash, key, watch.Mode(mode)})
		}
	}
	t, id := &k.load().Table, sys.Self()
	set, done := t.Order(set)
	defer done()
	return watch.DoSet(ctx, id, len(set),
		func(i int) error { return t.Enter(ctx, set[i].Hash, set[i].Key, id, set[i].Mode) },
		func(i int) { t.Exit(set[i].Hash, set[i].Key, id, set[i].Mode) },
		f)
}

// Acquire is LockContext for the caller's proxy, so any goroutine may call release. If
// Acquire fails, release does nothing.
func (k *Keys[K, S]) Acquire(ctx context.Context, key K, mode watch.Mode) (release func(), err error) {
	t, hash := k.locate(key)
	id := sys.Self().Proxy()
	release = t.releaser(hash, key, id, mode) // It allocates, which is not to lengthen the hold.
	err = ctx.Err()
	if err == nil {
		err = t.Enter(ctx, hash, key, id, mode)
	}
	if err != nil {
		return func() {}, err
	}
	return release, nil
}

// TryAcquire is Acquire, but reports false rather than wait.
func (k *Keys[K, S]) TryAcquire(key K, mode watch.Mode) (release func(), ok bool) {
	t, hash := k.locate(key)
	id := sys.Self().Proxy()
	if !t.TryEnter(hash, key, id, mode) {
		return func() {}, false
	}
	return t.releaser(hash, key, id, mode), true
}

// releaser returns a function that gives up id's hold on key, the first time that it is
// called.
func (t *Table[K]) releaser(hash uint64, key K, id sys.ID, mode watch.Mode) func() {
	hold := &struct {
		released sys.Uint64
		key      K
	}{key: key}
	return func() {
		if hold.released.CompareAndSwap(0, 1) {
			var key K
			key, hold.key = hold.key, key // The caller may keep the function for longer than the key.
			t.Exit(hash, key, id, mode)
		}
	}
}
