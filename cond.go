package synchronized

import (
	"context"
	"errors"
	"sync"

	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Cond is a [sync.Cond] whose waits a context can end. Waiters are woken
// first in, first out, and never without a signal. A lock may have any number
// of Conds. A Cond must not be copied after first use.
//
// When L is or embeds a [Monitor] or an [RWMonitor], a wait gives up all of the
// caller's holds on it and takes them all back.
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
// goroutine may get the lock first, so call it in a loop.
func (c *Cond) Wait() { _ = c.wait(lock.Plain) }

// WaitContext is [Cond.Wait], but returns ctx.Err() if ctx is done already or
// ends before a signal. It holds c.L either way. A wait that returns an error
// has used up no signal.
func (c *Cond) WaitContext(ctx context.Context) error { return c.wait(required(ctx)) }

// Signal wakes the longest waiter, if there is one. The caller need not hold c.L.
func (c *Cond) Signal() { c.c.Signal(false) }

// Broadcast wakes every waiter. The caller need not hold c.L.
func (c *Cond) Broadcast() { c.c.Signal(true) }

// A reentrant is a lock whose holds can be given up and taken back together.
type reentrant interface {
	// holds returns id's holds, and panics unless they let id wait.
	holds(id sys.ID) holdCounts
	suspend(id sys.ID, h holdCounts)
	resume(id sys.ID, h holdCounts)
}

type holdCounts struct{ writes, reads int }

// A suspension is one wait's business with c.L.
type suspension struct {
	plain sync.Locker
	lock  reentrant
	id    sys.ID
	holds holdCounts
}

var freeSuspensions sys.Pool[suspension]

// BeforeSleep gives up the lock.
func (s *suspension) BeforeSleep() {
	if s.lock == nil {
		s.plain.Unlock()
	} else {
		s.lock.suspend(s.id, s.holds)
	}
}

func (c *Cond) wait(ctx context.Context) error {
	s := suspension{plain: c.L}
	switch l := c.L.(type) {
	case nil:
		panic(errors.New("synchronized: Wait on a Cond whose L is nil; make it with NewCond"))
	case reentrant:
		if ofReentrant.decides(l) {
			s.lock, s.id = l, sys.Self()
			s.holds = l.holds(s.id)
		}
	}
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}

	hook := freeSuspensions.Get()
	*hook = s
	signalled := c.c.Wait(ctx, hook)
	*hook = suspension{}
	freeSuspensions.Put(hook)

	if s.lock == nil {
		s.plain.Lock()
	} else {
		s.lock.resume(s.id, s.holds)
	}
	if !signalled {
		return ctx.Err()
	}
	return nil
}
