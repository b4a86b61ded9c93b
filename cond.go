package synchronized

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Cond is a [sync.Cond] whose waits a context can end. Waiters are woken
// first in, first out, and never without a signal. A lock may have any number
// of Conds. A copy of a Cond that has been used panics when it is used.
//
// When L is or embeds a [Monitor] or an [RWMonitor], a wait gives up all of the
// caller's holds on it and takes them all back. If that lock, or a [Mutex] or an
// [RWMutex] that L is, has a Fair class, a signal queues its waiter for the lock
// there and then, ahead of later callers.
type Cond struct {
	// L is held while checking or changing the condition.
	L sync.Locker

	_ noCopy
	c cond.Cond
}

// NewCond returns a Cond for l.
func NewCond(l sync.Locker) *Cond { return &Cond{L: l} }

// Wait unlocks c.L and sleeps, in one step, and locks c.L again before it
// returns. The signal that wakes it happens before it returns. Another
// goroutine may get the lock first, so call it in a loop. If c.L has been
// replaced meanwhile, Wait locks the new one, once.
func (c *Cond) Wait() { _ = c.c.Wait(watch.Plain, &c.L, suspendable) }

// WaitContext is [Cond.Wait], but returns ctx.Err() if ctx is done already or
// ends before a signal. It holds c.L either way. A wait that returns an error
// has used up no signal.
func (c *Cond) WaitContext(ctx context.Context) error {
	return c.c.Wait(required(ctx), &c.L, suspendable)
}

// Signal wakes the longest waiter, if there is one. The caller need not hold c.L.
func (c *Cond) Signal() { c.c.Signal(false, &c.L) }

// Broadcast wakes every waiter. The caller need not hold c.L.
func (c *Cond) Broadcast() { c.c.Signal(true, &c.L) }

// Waiting returns how many goroutines are in a wait that no signal has ended yet.
func (c *Cond) Waiting() int { return c.c.Waiting() }

func init() { cond.RootMutex = new(Mutex) }

var ofReentrant = object.Embedding{Wanted: []reflect.Type{
	reflect.TypeFor[Monitor](), reflect.TypeFor[RWMonitor](), reflect.TypeFor[rwMonitorReader](),
}}

// suspendable returns the way to give up a Cond's L and take it back. A type that embeds a
// mutex keeps its own Lock and Unlock, as it does with sync.Cond.
func suspendable(user *sync.Locker) cond.Suspendable {
	switch l := object.Unwrap(*user).(type) {
	case *Mutex:
		return cond.Mutex{L: &l.l}
	case *RWMutex:
		return cond.RWMutex{L: &l.l}
	case *rwMutexReader:
		return cond.RWMutexReader{L: &l.l}
	case nil:
		panic(errors.New("synchronized: Wait on a Cond whose L is nil; make it with NewCond"))
	case interface{ forCond() cond.Suspendable }:
		if ofReentrant.Decides(l) {
			return l.forCond()
		}
	}
	return cond.Foreign{L: user}
}
