// Package cond is a condition variable that knows nothing of its lock.
package cond

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Cond is a first-in, first-out line of waiters.
type Cond struct {
	// waiters is the length of the line. A light store is enough: it comes
	// before the waiter's unlock, and a signal that must find the waiter comes
	// after that.
	waiters sys.Uint64
}

func (c *Cond) latch() *park.Queue { return park.Lock(unsafe.Pointer(c)) }

// Wait joins the line, calls unlock, and sleeps. It reports false if ctx, which
// may be nil, ended before a signal chose the caller.
func (c *Cond) Wait(ctx context.Context, unlock park.Hook) (signalled bool) {
	how, done := park.KindFor(ctx, sys.Durable)
	me := park.NewWaiter(0, how)
	q := c.latch()
	q.Lists[0].Push(me)
	c.waiters.StoreLight(uint64(q.Lists[0].Len()))

	unlocked := false
	defer func() {
		// If unlock has panicked, me is half parked and can't be reused.
		if !unlocked && !c.leave(me) {
			c.Signal(false)
		}
	}()
	signalled = q.Park(me, done, unlock)
	unlocked = true
	signalled = signalled || !c.leave(me)
	me.Free()
	if signalled {
		sys.RaceAcquire(unsafe.Pointer(c))
	}
	return signalled
}

// leave takes me out of the line, and reports false if a signal got there first.
func (c *Cond) leave(me *park.Waiter) bool {
	q := c.latch()
	defer q.Unlock()
	if me.Woken() {
		return false
	}
	me.Leave()
	c.waiters.StoreLight(uint64(q.Lists[0].Len()))
	return true
}

// Signal wakes the longest waiter, or all of them.
func (c *Cond) Signal(all bool) {
	if c.waiters.Load() == 0 {
		return
	}
	sys.RaceRelease(unsafe.Pointer(c))
	q := c.latch()
	line := &q.Lists[0]
	for more := true; more && line.Len() > 0; more = all {
		w := line.Front()
		w.Leave()
		q.Wake(w)
	}
	c.waiters.StoreLight(uint64(line.Len()))
	q.Unlock()
}
