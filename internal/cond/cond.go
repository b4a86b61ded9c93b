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
	target  sys.Cell[target] // that of all the waiters, or else zero; stale while there are none
	// length is that of the line. A light store is enough: it comes before the
	// waiter's unlock, and a signal that must find the waiter comes after that.
	length sys.Uint64
	self   sys.Uint64 // its address from its first use on, by which a copy is known
}

var errCopied = errors.New("synchronized: a Cond was copied after use, so a signal could miss its waiters; " +
	"keep it behind a pointer, and out of any slice that grows")

func (c *Cond) isHome() bool { return c.self.Load() == uint64(uintptr(unsafe.Pointer(c))) }

// checkCopy panics if c is a copy of a Cond that had been used.
func (c *Cond) checkCopy() {
	c.self.CompareAndSwap(0, uint64(uintptr(unsafe.Pointer(c))))
	if !c.isHome() {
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
	lock *lock.Lock // nil if there is none
	of   locker
	fair bool
}

// A waiter is no concern of the observers until it is moved to an entry queue.
type waiter struct {
	watch.Wait
	id   sys.Cell[sys.ID]
	lock sys.Cell[Lock]
}

var freeWaiters sys.Pool[waiter]

func waiterOf(w *park.Waiter) *waiter { return (*waiter)(unsafe.Pointer(w)) }

// Waiting returns the number of waiters that no signal has chosen.
func (c *Cond) Waiting() int { return int(c.length.Load()) }

// A locker is the two words of a Cond's L, by which to tell that the user has replaced it.
type locker struct{ typ, value unsafe.Pointer }

// read is hidden from the race detector, since sync.Cond's Signal doesn't read L.
//
//go:norace
func read(l *sync.Locker) locker { return *(*locker)(unsafe.Pointer(l)) }

// Wait gives up l, which is what user stands for, sleeps, and locks what user is by then.
// It returns nil unless ctx, which may be plain, ended before a signal chose the caller.
func (c *Cond) Wait(ctx context.Context, user *sync.Locker, l Lock) error {
	if !c.isHome() {
		c.checkCopy()
	}
	id := sys.Self()
	holds, queue := l.prepare(id)
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	w, of := freeWaiters.Get(), read(user)
	w.id.Set(id)
	w.lock.Set(l)
	done := w.Prepare(ctx, sys.Durable)
	c.join(&w.Waiter, target{queue, of, queue != nil && queue.Fair()})

	slept := false
	defer func() {
		if !slept {
			c.abandon(w, queue)
		}
	}()
	w.SleepWithout(done, l)
	slept = true

	signalled, entered := true, false
	if w.Listed() {
		signalled, entered = c.leave(w, queue)
	}
	w.lock.Set(nil)
	freeWaiters.Put(w)
	if signalled {
		sys.RaceAcquire(unsafe.Pointer(c))
	}
	if read(user) == of {
		l.resume(id, holds, entered)
	} else {
		switchLocks(user, l, holds, entered)
	}
	if !signalled {
		return ctx.Err()
	}
	return nil
}

// switchLocks ends a wait during which the user has replaced the lock old.
func switchLocks(user *sync.Locker, old Lock, h holds, entered bool) {
	if entered {
		old.resume(sys.Self(), h, true)
		old.Unlock()
	}
	(*user).Lock()
}

// join puts w at the back of the line, and returns with the latch.
func (c *Cond) join(w *park.Waiter, to target) {
	c.latch.Lock()
	if c.waiters.Len() == 0 {
		c.target.Set(to)
	} else if c.target.Get() != to {
		c.target.Set(target{})
	}
	c.waiters.Push(&c.latch, w)
	c.length.StoreLight(uint64(c.waiters.Len()))
}

// leave takes w out of whichever line it has woken in. That is the Cond's if no signal
// has chosen it. If it is queue's, leave takes that lock, and reports entered.
func (c *Cond) leave(w *waiter, queue *lock.Lock) (signalled, entered bool) {
	switch latch := w.Latch(); latch {
	case nil:
		return true, false
	case &c.latch:
		w.Leave()
		c.unlatch()
		return false, false
	default:
		w.Prepare(watch.Plain, sys.Shared)
		queue.Resume(latch, &w.Wait)
		w.Reset()
		return true, true
	}
}

// abandon is for a wait whose unlock has panicked. It is half asleep, and so is
// never reused. Any signal that chose it goes to another.
func (c *Cond) abandon(w *waiter, queue *lock.Lock) {
	switch latch := w.Latch(); latch {
	case &c.latch:
		w.Leave()
		c.unlatch()
	default:
		queue.Withdraw(latch, &w.Wait)
		w.Reset()
		fallthrough
	case nil:
		c.Signal(false, nil)
	}
}

func (c *Cond) unlatch() {
	c.length.StoreLight(uint64(c.waiters.Len()))
	c.latch.Unlock()
}

// Signal chooses the longest waiter, or all of them. user is as for Wait, or nil if
// the waiters have no lock to take back.
func (c *Cond) Signal(all bool, user *sync.Locker) {
	if !c.isHome() || c.length.Load() != 0 {
		c.signal(all, user)
	}
}

func (c *Cond) signal(all bool, user *sync.Locker) {
	if !c.isHome() {
		c.checkCopy()
	}
	sys.RaceRelease(unsafe.Pointer(c))
	for {
		c.latch.Lock()
		if !c.mustMove(all, user) {
			break
		}
		to := c.target.Get()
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

// mustMove reports whether a signal has to queue its waiters to keep them in order.
// The caller holds the latch.
//
//go:norace
func (c *Cond) mustMove(all bool, user *sync.Locker) bool {
	to, waiters := c.target.Peek(), c.waiters.Len()
	ordered := to.fair && waiters > 0 || all && waiters > 1
	return ordered && to.lock != nil && user != nil && read(user) == to.of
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
			w := waiterOf(c.waiters.Front())
			call := watch.Call{ID: w.id.Get(), Returning: true, OnCond: true}
			call.Subject, call.Strict = w.lock.Get().subject()
			subject = call.Subject
			w.Introduce(&call, 0)
			w.Join(latch, entrants)
			if inBubble {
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
