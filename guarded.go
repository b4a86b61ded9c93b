package synchronized

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Guarded is a T that can be reached only with its lock held, so there is no
// lock to forget. The zero value holds T's zero value, and must not be copied
// while it is in use.
//
// It is not re-entrant, and only the end of a section releases it. So every cycle
// through it is a certain deadlock, and fails a call with [ErrDeadlock]: a section
// that uses its own Guarded again is such a cycle. Each section happens before the
// next. A section must not keep the pointer that it is given.
type Guarded[T any] struct {
	_     noCopy
	l     lock.Lock
	value T
}

func (g *Guarded[T]) lock() {
	if !g.l.Grab() {
		_ = g.l.Acquire(watch.Plain, sys.Self(), lock.Guard)
	}
}

// Do calls f on the value with the lock held, and releases it however f ends.
func (g *Guarded[T]) Do(f func(*T)) {
	needFunc(f == nil)
	g.lock()
	defer func() { g.l.Unlock(lock.UnlockSlow) }()
	f(&g.value)
}

// DoContext is [Guarded.Do], but returns ctx.Err() without calling f if ctx is
// done already or ends while it waits. Otherwise it returns f's error.
func (g *Guarded[T]) DoContext(ctx context.Context, f func(*T) error) error {
	needFunc(f == nil)
	if err := g.l.LockContext(ctx, lock.Guard); err != nil {
		return err
	}
	defer func() { g.l.Unlock(lock.UnlockSlow) }()
	return f(&g.value)
}

// When is [Guarded.DoContext], but first waits until ready reports true, and calls
// f in that same hold. It needs no signal: ready is checked again after other
// sections have run. As for [Monitor.Await], ready runs with the lock held, must
// depend only on the value, and must change nothing.
func (g *Guarded[T]) When(ctx context.Context, ready func(*T) bool, f func(*T) error) error {
	needFunc(ready == nil || f == nil)
	return g.DoContext(ctx, func(value *T) error {
		if err := g.l.Await(ctx, sys.Self(), lock.Guard, func() bool { return ready(value) }); err != nil {
			return err
		}
		return f(value)
	})
}

// Load returns a copy of the value. What that points to is not guarded.
func (g *Guarded[T]) Load() T {
	g.lock()
	value := g.value
	g.l.Unlock(lock.UnlockSlow)
	return value
}

// Store replaces the value.
func (g *Guarded[T]) Store(value T) {
	g.lock()
	g.value = value
	g.l.Unlock(lock.UnlockSlow)
}

// SetClass is as [Mutex.SetClass].
func (g *Guarded[T]) SetClass(c *Class) { setClass(&g.l, c) }
