// Package guard is the protocol of a Guarded: an exclusive lock, a value that only
// the lock's holder touches, the poison, and the line of those who wait for a change.
//
// The value lives in a [Cell] of its own, which the Guard's type doesn't mention. So
// code that walks a struct by reflection, as package fmt does, never reaches it.
//
// A waiter joins the line before it gives up the lock, and a section that may have
// changed the value wakes the whole line after it has given up the lock. So no change
// falls between a waiter's look at the value and its sleep. A woken waiter holds
// nothing and asks for the lock as a newcomer does, which lets its context end the
// call at any point.
package guard

import (
	"context"
	"errors"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Guard is the part of a Guarded that lies in the user's struct. Every use of one
// Guard must name the same T.
type Guard struct {
	Lock  lock.Lock
	state sys.Pointer[State] // the start of a Cell; nil until first use, and then fixed
}

// A Cell holds a Guard's value.
type Cell[T any] struct {
	State
	Value T
}

// A State is the part of a Cell that is the same for every T.
type State struct {
	// home is the address of the Guard that first used the cell, or 0. Copies of a
	// Guard share the cell but not the lock, so all but that one are refused. It is
	// no pointer, because a cycle would keep a finalizer from running.
	home    sys.Uint64
	waiters sys.Pointer[cond.Cond] // nil until someone waits; set under the lock

	// The lock guards the rest.
	Poison   *Poison // nil while the value is sound
	Copyable bool    // no value of the type shares a map or a slice with its copy
}

var errCopied = errors.New("synchronized: a Guarded was copied after its first use, so two locks would guard one value; " +
	"keep a pointer to it, or to the struct that it is in")

// Open returns g's cell, which the first call makes. It panics if g is a copy.
func Open[T any](g *Guard) *Cell[T] {
	if g.state.Load() == nil {
		Adopt(g, new(Cell[T]))
	}
	s := g.state.Load()
	sys.RaceAcquire(unsafe.Pointer(s))
	if s.home.Load() == 0 {
		s.home.CompareAndSwap(0, g.address())
	}
	if s.home.Load() != g.address() {
		panic(errCopied)
	}
	return (*Cell[T])(unsafe.Pointer(s))
}

// Adopt gives g the cell c unless it has one, and reports whether it did. That is
// not yet a use, so g may still be moved.
func Adopt[T any](g *Guard, c *Cell[T]) bool {
	sys.RaceRelease(unsafe.Pointer(c))
	return g.state.CompareAndSwap(nil, &c.State)
}

// address returns g's address. It never changes, because a lock that can be waited for is
// on the heap.
func (g *Guard) address() uint64 { return uint64(uintptr(unsafe.Pointer(g))) }

// Take takes the lock, whether or not the value is poisoned. ctx may be plain. Take
// fails if ctx is done, if the caller holds the lock already, or to break a deadlock.
func (g *Guard) Take(ctx context.Context) error {
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	grabbed := g.Lock.Grab()
	if grabbed {
		return nil
	}
	id := sys.Self()
	if g.Lock.Holds(id) > 0 {
		return g.reentered(id)
	}
	return g.Lock.Acquire(ctx, id, lock.Guard)
}

// Enter is Take for a guard that has been opened, but also fails, without the lock,
// if the value is poisoned.
func (g *Guard) Enter(ctx context.Context) error {
	if err := g.Take(ctx); err != nil {
		return err
	}
	if poison := g.state.Load().Poison; poison != nil {
		g.Unlock()
		return poison
	}
	return nil
}

// Opened is the fast path of Open, and returns the start of the [Cell]. It returns nil if
// the call needs more.
func (g *Guard) Opened() *State {
	if s := g.state.Load(); !sys.Race && s != nil && s.home.Load() == g.address() {
		return s
	}
	return nil
}

// Grab is the fast path of Open and Enter, and returns the start of the [Cell]. It
// returns nil, and holds nothing, if the call needs more.
func (g *Guard) Grab() unsafe.Pointer {
	s := g.Opened()
	if s == nil {
		return nil
	}
	grabbed := g.Lock.Grab()
	if !grabbed {
		return nil
	}
	if s.Poison != nil {
		g.Unlock()
		return nil
	}
	return unsafe.Pointer(s)
}

// TryTake is Take, but reports false rather than wait.
func (g *Guard) TryTake() bool { return g.Lock.TryAcquire(sys.Self(), lock.Guard) }

// Unlock ends a hold that has not changed the value, and so wakes no waiter.
func (g *Guard) Unlock() { g.Lock.Unlock(lock.UnlockSlow) }

// Wake wakes all who wait for a change. It follows the Unlock of a hold that may have
// changed the value.
func (s *State) Wake() {
	if waiters := s.waiters.Load(); waiters != nil {
		waiters.Signal(true, nil)
	}
}

// Exit ends a hold that may have changed the value.
func (g *Guard) Exit(s *State) {
	g.Lock.Unlock(lock.UnlockSlow)
	s.Wake()
}

// AwaitChange ends a hold that has not changed the value, and sleeps until another
// may have, or until ctx ends. Either way it returns without the lock.
func (g *Guard) AwaitChange(ctx context.Context, s *State) error {
	if s.waiters.Load() == nil {
		s.waiters.Store(new(cond.Cond))
	}
	return s.waiters.Load().WaitOutside(ctx, g.Lock.Subject(lock.Guard), g)
}

// Depart implements [park.Hook] for AwaitChange. It gives up the latch, and then the lock.
func (g *Guard) Depart(latch *park.Latch, _ *park.Waiter) {
	latch.Unlock()
	g.Unlock()
}

// Inspect reads the lock and counts its waiters, and changes nothing.
func (g *Guard) Inspect() lock.View {
	v := g.Lock.Inspect()
	if s := g.state.Load(); s != nil && s.waiters.Load() != nil {
		v.Waiting = s.waiters.Load().Waiting()
	}
	return v
}
