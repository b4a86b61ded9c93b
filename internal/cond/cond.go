// Package cond is the condition variable.
//
// A signal wakes its waiter, which then takes the lock as any caller does. But
// where the order matters, for a broadcast or a fair class, it moves the waiter
// into the lock's entry queue instead, as Notify does.
package cond

import (
	"context"
	"errors"
	"sync"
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
	self   sys.Uint64 // its address from its first use on, by which a copy is known
}

var errCopied = errors.New("synchronized: a Cond was copied after use, so a signal could miss its waiters; " +
	"keep it behind a pointer, and out of any slice that grows")

// checkCopy panics if c is a copy of a Cond that had been used.
func (c *Cond) checkCopy() {
	here := uint64(uintptr(unsafe.Pointer(c)))
	if c.self.Load() != here && !c.self.CompareAndSwap(0, here) && c.self.Load() != here {
		panic(errCopied)
	}
	if neverTrue {
		escaped = c // A Cond on a stack would move with it, and be taken for a copy.
	}
}

var (
	neverTrue bool
	escaped   *Cond //lint:ignore U1000 Assigning to it is its use.
)

// A target is an entry queue that waiters can be moved to.
type target struct {
	lock   *lock.Lock
	of     locker
	fair   bool
	strict bool
}

// Waiting returns the number of waiters that no signal has chosen.
func (c *Cond) Waiting() int { return int(c.length.Load()) }

// A locker is the two words of a Cond's L, by which to tell that the user has replaced it.
type locker [2]unsafe.Pointer

// read is hidden from the race detector, since sync.Cond's Signal doesn't read L.
//
//go:norace
func read(l *sync.Locker) locker { return *(*locker)(unsafe.Pointer(l)) }

// Wait gives up l, which is what user stands for, sleeps, and locks what user is by then.
// It returns nil unless ctx, which may be plain, ended before a signal chose the caller.
func (c *Cond) Wait(ctx context.Context, user *sync.Locker, l Lock) error {
	c.checkCopy()
	id := sys.Self()
	holds, subject, to := l.prepare(id)
	to.of = read(user)
	call := watch.Call{Ctx: ctx, Subject: subject, ID: id, Strict: to.strict, Returning: true, OnCond: true}
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	signalled, entered := c.sleep(&call, l, to)
	if signalled {
		sys.RaceAcquire(unsafe.Pointer(c))
	}
	replaced := read(user) != to.of
	if entered || !replaced {
		l.resume(id, holds, entered)
	}
	if replaced {
		if entered {
			l.Unlock()
		}
		(*user).Lock()
	}
	if !signalled {
		return ctx.Err()
	}
	return nil
}

// sleep also reports whether the caller has come through to's entry queue.
func (c *Cond) sleep(call *watch.Call, hold sys.Unlocker, to target) (signalled, entered bool) {
	w := watch.Begin(call, sys.Durable, 0)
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
	w.SleepWithout(w.Done.Get(), hold)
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
		c.Signal(false, nil)
	}
	watch.Waits.Ended(w)
}

func (c *Cond) unlatch() {
	if c.length.StoreLight(uint64(c.waiters.Len())); c.waiters.Len() == 0 {
		c.target.Set(target{})
	}
	c.latch.Unlock()
}

// Signal chooses the longest waiter, or all of them. user is as for Wait, or nil if
// the waiters have no lock to take back.
func (c *Cond) Signal(all bool, user *sync.Locker) {
	if c.self.Load() != uint64(uintptr(unsafe.Pointer(c))) || c.length.Load() != 0 {
		c.signal(all, user)
	}
}

func (c *Cond) signal(all bool, user *sync.Locker) {
	c.checkCopy()
	sys.RaceRelease(unsafe.Pointer(c))
	for {
		c.latch.Lock()
		to := c.target.Get()
		if !to.fair && (to.lock == nil || !all || c.waiters.Len() < 2) || user == nil || read(user) != to.of {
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
	to.lock.Admit(func(latch *park.Latch, entrants *park.List) {
		c.latch.Lock()
		moved = c.target.Get() == to
		for more := moved; more && c.waiters.Len() > 0; more = all {
			w := watch.Of(c.waiters.Front())
			subject = w.Subject()
			if w.Join(latch, entrants); inBubble {
				latch.Wake(&w.Waiter)
			}
		}
		c.unlatch()
	})
	if subject != nil {
		watch.Waits.Blocked(subject, false)
	}
	return moved
}
