// Package cond is the condition variable.
//
// A signal wakes its waiter, which then takes the lock as any caller does. But
// where the order matters, for a broadcast or a fair class, it moves the waiter
// into the lock's entry queue instead, as Notify does.
package cond

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Cond is a first-in, first-out line of waiters.
type Cond struct {
	latch   park.Latch // comes after a lock's
	waiters park.List
	target  sys.Cell[target] // that of all the waiters, or else zero
	// length is that of the line. A light store is enough: it comes before the
	// waiter's unlock, and a signal that must find the waiter comes after that.
	length sys.Uint64
}

// A target is an entry queue that waiters can be moved to.
type target struct {
	lock   *lock.Lock
	fair   bool
	strict bool
}

// Waiting returns the number of waiters that no signal has chosen.
func (c *Cond) Waiting() int { return int(c.length.Load()) }

// Wait gives up l, sleeps, and takes l back. It returns nil unless ctx, which may
// be plain, ended before a signal chose the caller.
func (c *Cond) Wait(ctx context.Context, l Lock) error {
	id := sys.Self()
	holds, subject, to := l.prepare(id)
	call := watch.Call{Ctx: ctx, Subject: subject, ID: id, Suspend: l, Strict: to.strict, Returning: true}
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	signalled, entered := c.sleep(&call, to)
	if signalled {
		sys.RaceAcquire(unsafe.Pointer(c))
	}
	if l.resume(call.ID, holds, entered); !signalled {
		return ctx.Err()
	}
	return nil
}

// sleep also reports whether the caller has come through to's entry queue.
func (c *Cond) sleep(call *watch.Call, to target) (signalled, entered bool) {
	w := watch.Begin(call, sys.Durable)
	c.latch.Lock()
	if c.waiters.Len() == 0 {
		c.target.Set(to)
	} else if c.target.Get() != to {
		c.target.Set(target{})
	}
	c.waiters.Push(&c.latch, &w.Waiter)
	c.length.StoreLight(uint64(c.waiters.Len()))

	slept := false
	defer func() {
		if !slept {
			c.abandon(w, to)
		}
	}()
	w.Sleep(w.Done.Get(), departure{})
	slept = true

	switch latch := w.Latch(); latch {
	case nil:
		signalled = true
	case &c.latch:
		w.Leave()
		c.unlatch()
	default:
		w.Prepare(watch.Plain, sys.Shared)
		to.lock.Resume(latch, w)
		signalled, entered = true, true
	}
	_ = w.End(true)
	return signalled, entered
}

// departure is the hook that gives up the lock.
type departure struct{}

func (departure) Depart(latch *park.Latch, w *park.Waiter) {
	suspend := watch.Of(w).Suspend()
	latch.Unlock()
	suspend.Unlock()
}

// abandon is for a wait whose unlock has panicked. It is half asleep, and so is
// never reused. Any signal that chose it goes to another.
func (c *Cond) abandon(w *watch.Wait, to target) {
	switch latch := w.Latch(); latch {
	case &c.latch:
		w.Leave()
		c.unlatch()
	default:
		to.lock.Withdraw(latch, w)
		fallthrough
	case nil:
		c.Signal(false)
	}
	watch.Waits.Ended(w)
}

func (c *Cond) unlatch() {
	if c.length.StoreLight(uint64(c.waiters.Len())); c.waiters.Len() == 0 {
		c.target.Set(target{})
	}
	c.latch.Unlock()
}

// Signal chooses the longest waiter, or all of them.
func (c *Cond) Signal(all bool) {
	if c.length.Load() == 0 {
		return
	}
	sys.RaceRelease(unsafe.Pointer(c))
	for {
		c.latch.Lock()
		to := c.target.Get()
		if !to.fair && (to.lock == nil || !all || c.waiters.Len() < 2) {
			break
		}
		c.latch.Unlock()
		if c.move(to, all) {
			return
		}
	}
	for more := true; more && c.waiters.Len() > 0; more = all {
		c.latch.Dismiss(c.waiters.Front())
	}
	c.unlatch()
}

// move reports false, and moves nobody, if to is no longer the waiters' target.
func (c *Cond) move(to target, all bool) (moved bool) {
	var subject watch.Subject
	// In a bubble, the next release may come from outside, which can't end a durable
	// sleep. So each waiter wakes, and sleeps again as a plain Lock does.
	inBubble := sys.InBubble()
	to.lock.Admit(func(latch *park.Latch, entrants *watch.Line) {
		c.latch.Lock()
		moved = c.target.Get() == to
		for more := moved; more && c.waiters.Len() > 0; more = all {
			w := watch.Of(c.waiters.Front())
			subject = w.Call.Get().Subject
			if w.Join(latch, entrants); inBubble {
				latch.Wake(&w.Waiter)
			}
		}
		c.unlatch()
	})
	if subject != nil {
		watch.Waits.Moved(subject)
	}
	return moved
}
