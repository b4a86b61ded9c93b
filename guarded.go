package synchronized

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/guard"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// ErrPoisoned means that an earlier section of a [Guarded] panicked or called
// [runtime.Goexit], so its value may be half changed. A call that returns an error
// returns one that wraps ErrPoisoned, and any other panics with that. The text says
// where the section was. [Guarded.Repair] and [Guarded.Store] clear the poison.
var ErrPoisoned = guard.ErrPoisoned

// A Guarded is a T that can be reached only with its lock held, so there is no
// lock to forget. The zero value holds T's zero value. Using a Guarded that was
// copied after its first use panics.
//
// A section is a function that is called with the lock held. Each section happens
// before the next, and must not keep the pointer that it is given. One that panics
// or calls [runtime.Goexit] releases the lock and poisons the value: see [ErrPoisoned].
//
// A Guarded is not re-entrant. A call on it from one of its own sections returns
// [ErrDeadlock], or panics with that if it returns no error.
type Guarded[T any] struct {
	_ noCopy
	_ [0]*T // keeps a Guarded from being converted to one of another T
	unencodable
	g guard.Guard
}

// must is how a call that returns no error fails.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Do calls f on the value with the lock held, and releases it however f ends.
func (g *Guarded[T]) Do(f func(*T)) {
	needFunc(f == nil)
	// Grab and Exit are written out, since they are too large to inline.
	c := (*guard.Cell[T])(unsafe.Pointer(g.g.Opened()))
	if c == nil || !g.g.Lock.Grab() {
		c = g.enter()
	} else if c.Poison != nil {
		g.g.Unlock()
		c = g.enter()
	}
	returned := false
	defer func() {
		if !returned {
			c.PoisonBy(f)
		}
		g.g.Lock.Unlock(lock.UnlockSlow)
		c.Wake()
	}()
	f(&c.Value)
	returned = true
}

// enter is the slow path of a plain call. It panics if the value is poisoned.
func (g *Guarded[T]) enter() *guard.Cell[T] {
	c := guard.Open[T](&g.g)
	must(g.g.Enter(watch.Plain))
	return c
}

// DoContext is [Guarded.Do], but returns ctx.Err() without calling f if ctx is
// done already or ends while it waits. It may also fail with [ErrPoisoned] or
// [ErrDeadlock]. Otherwise it returns f's error, which neither undoes f's changes nor
// poisons the value.
func (g *Guarded[T]) DoContext(ctx context.Context, f func(*T) error) error {
	needFunc(f == nil)
	if err := required(ctx).Err(); err != nil {
		return err
	}
	c := (*guard.Cell[T])(g.g.Grab())
	if c == nil {
		c = guard.Open[T](&g.g)
		if err := g.g.Enter(ctx); err != nil {
			return err
		}
	}
	return g.finish(c, f)
}

// finish calls f for a caller that holds the lock, and releases it however f ends.
func (g *Guarded[T]) finish(c *guard.Cell[T], f func(*T) error) error {
	returned := false
	defer func() {
		if !returned {
			c.PoisonBy(f)
		}
		g.g.Lock.Unlock(lock.UnlockSlow)
		c.Wake()
	}()
	err := f(&c.Value)
	returned = true
	return err
}

// When is [Guarded.DoContext], but first waits until ready reports true, and calls
// f in that same hold. It needs no signal: ready is asked again after each section
// that could have changed the value. Waiters are asked in no particular order.
//
// ready is a section too. It must depend only on the value, and change nothing.
//
// When returns as soon as ctx ends, even while another goroutine holds the lock. It
// returns [ErrPoisoned] if the value is poisoned while it waits.
func (g *Guarded[T]) When(ctx context.Context, ready func(*T) bool, f func(*T) error) error {
	needFunc(ready == nil || f == nil)
	c := guard.Open[T](&g.g)
	for {
		if err := g.g.Enter(required(ctx)); err != nil {
			return err
		}
		if g.ask(c, ready) {
			return g.finish(c, f)
		}
		if err := g.g.AwaitChange(ctx, &c.State); err != nil {
			return err
		}
	}
}

// ask calls ready for a caller that holds the lock, and releases it only if ready
// doesn't return.
func (g *Guarded[T]) ask(c *guard.Cell[T], ready func(*T) bool) bool {
	returned := false
	defer func() {
		if !returned {
			c.PoisonBy(ready)
			g.g.Exit(&c.State)
		}
	}()
	answer := ready(&c.Value)
	returned = true
	return answer
}

// Repair calls f with the lock held, even if the value is poisoned, and returns
// f's error. If that is nil, the poison is gone.
func (g *Guarded[T]) Repair(f func(*T) error) error {
	needFunc(f == nil)
	c := guard.Open[T](&g.g)
	if err := g.g.Take(watch.Plain); err != nil {
		return err
	}
	returned := false
	defer func() {
		if !returned {
			c.PoisonBy(f)
		}
		g.g.Exit(&c.State)
	}()
	err := f(&c.Value)
	returned = true
	if err == nil {
		c.Poison = nil
	}
	return err
}

// Load returns a copy of the value. It panics if the copy would share a map or a
// slice with the value, even one in a field, an array or an interface: read or clone
// such a value inside [Guarded.Do]. A pointer is copied, and what it points to is
// not guarded.
func (g *Guarded[T]) Load() T {
	c := (*guard.Cell[T])(g.g.Grab())
	if c == nil {
		c = g.enter()
	}
	if !c.Copyable {
		must(guard.CheckCopy(&g.g, c))
	}
	value := c.Value
	g.g.Lock.Unlock(lock.UnlockSlow)
	return value
}

// Store replaces the value, and clears any poison. The caller must not go on using
// a map or a slice that value holds.
func (g *Guarded[T]) Store(value T) {
	c := (*guard.Cell[T])(g.g.Grab())
	if c == nil {
		c = guard.Open[T](&g.g)
		must(g.g.Take(watch.Plain))
	}
	c.Value, c.Poison = value, nil
	g.g.Exit(&c.State)
}

// SetClass is as [Mutex.SetClass].
func (g *Guarded[T]) SetClass(c *Class) { setClass(&g.g.Lock, c) }

// DoBoth is [Guarded.DoContext] on two values at once. It takes them in the order
// of [DoAll], so calls of DoBoth can't deadlock on each other. If a and b are the
// same, f gets the same pointer twice. If f doesn't return, both are poisoned.
func DoBoth[A, B any](ctx context.Context, a *Guarded[A], b *Guarded[B], f func(*A, *B) error) error {
	needFunc(f == nil)
	ca, cb := guard.Open[A](&a.g), guard.Open[B](&b.g)
	pair := guard.PairOf(&a.g, &b.g)
	if err := pair.Enter(required(ctx)); err != nil {
		return err
	}
	returned := false
	defer func() {
		if !returned {
			ca.PoisonBy(f)
			cb.PoisonBy(f)
		}
		pair.Exit()
	}()
	err := f(&ca.Value, &cb.Value)
	returned = true
	return err
}

// Generic code is compiled in the user's package, where the compiler can inline
// only those of our functions that this package has inlined itself.
var _ = (*Guarded[int]).Do
