// Package cond is the condition variable.
//
// A signal wakes its waiter, which then takes the lock as any caller does. The order
// matters in two cases: among a broadcast's waiters, and in a fair class. The signal then
// moves its waiters to the lock's own queue: see [lock.Lock.Admit].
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
	latch   park.Latch // taken after a lock's latch, when both are held; first, so that Depart finds the Cond
	waiters park.List
	target  sys.Cell[target] // the target that all the waiters share, or else zero; stale while there are none
	// length is the number of waiters. A light store is enough: it comes before the
	// waiter's unlock, and a signal that must find the waiter comes after that unlock.
	length sys.Uint64
	// rested is a Durable waiter that has returned, or nil. Two goroutines that take turns wait
	// again at once, and the pool would add a tenth to each turn. Taking it needs the latch.
	rested sys.Pointer[waiter]
	self   sys.Uint64 // its address from its first use on, by which a copy is known
}

var errCopied = errors.New("synchronized: a Cond was copied after use, so a signal could miss its waiters; " +
	"keep it behind a pointer, and out of any slice that grows")

// isHome reports whether c is at the address where it was first used.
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

// A target is the lock to whose queue a signal can move a waiter.
type target struct {
	lock *lock.Lock  // nil if there is none
	of   lockerWords // the Cond's L when the wait began
	fair bool
}

// A waiter is one call of Wait. The observers hear nothing of it until it is moved to a
// lock's queue.
type waiter struct {
	watch.Wait
	id    sys.Cell[sys.ID]
	lock  sys.Cell[Suspendable]
	queue sys.Cell[*lock.Lock] // the lock to whose queue it has been moved
}

var freeWaiters sys.Pool[waiter]

func waiterOf(w *park.Waiter) *waiter { return (*waiter)(unsafe.Pointer(w)) }

// Depart implements [park.Hook]. It gives up the latch, and then the user's lock.
func (w *waiter) Depart(latch *park.Latch, _ *park.Waiter) {
	latch.Unlock()
	c := (*Cond)(unsafe.Pointer(latch))
	if m, ok := w.lock.Get().(Mutex); ok {
		// The fast path can't panic, and so is spared the deferred call.
		m.L.Unlock(func(l *lock.Lock, found lock.Word) { c.unlockFor(w, func() { lock.UnlockSlow(l, found) }) })
	} else {
		c.unlockFor(w, w.lock.Get().Unlock)
	}
}

// unlockFor calls unlock, and abandons w if that doesn't return.
func (c *Cond) unlockFor(w *waiter, unlock func()) {
	returned := false
	defer func() {
		if !returned {
			c.abandon(w)
		}
	}()
	unlock()
	returned = true
}

// Waiting returns the number of waiters that no signal has chosen.
func (c *Cond) Waiting() int { return int(c.length.Load()) }

// lockerWords are the two words of a Cond's L. Comparing them tells whether the user has
// replaced L.
type lockerWords struct{ typ, value unsafe.Pointer }

// wordsOf reads a Cond's L. It is hidden from the race detector, since sync.Cond's Signal
// doesn't read L, and so users need not order a change of L with a signal.
//
//go:norace
func wordsOf(l *sync.Locker) lockerWords { return *(*lockerWords)(unsafe.Pointer(l)) }

// RootMutex and DropInMutex are values of the two public types that point to a [lock.Lock] under Go's
// rules. They are set as the program starts. Knowing them spares a Wait two calls, or a twentieth of each turn.
var RootMutex, DropInMutex sync.Locker

func (l lockerWords) isMutex() bool {
	return l.value != nil && (l.typ == wordsOf(&RootMutex).typ || l.typ == wordsOf(&DropInMutex).typ)
}

// Wait gives up the Cond's L, sleeps, and takes the lock back. user points to L, and adapt
// says what kind of lock that is. If the user replaces L meanwhile, Wait locks the new one,
// as sync.Cond does. It returns nil unless ctx, which may be plain, ended before a signal
// chose the caller.
func (c *Cond) Wait(ctx context.Context, user *sync.Locker, adapt func(*sync.Locker) Suspendable) error {
	if !c.isHome() {
		c.checkCopy()
	}
	id, to := sys.Self(), target{of: wordsOf(user)}
	var l Suspendable
	var holds holds
	if to.of.isMutex() {
		to.lock = (*lock.Lock)(to.of.value)
		l = Mutex{to.lock}
	} else {
		l = adapt(user)
		holds, to.lock = l.prepare(id)
	}
	to.fair = to.lock != nil && to.lock.Fair()
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	var w *waiter
	var done <-chan struct{}
	if ctx == nil && c.rested.Load() != nil {
		c.latch.Lock()
		w = c.takeRested()
	} else {
		w = freeWaiters.Get()
		if ctx != nil || !w.Durable() {
			done = w.Prepare(ctx, sys.Durable)
		}
		c.latch.Lock()
	}
	if w == nil { // Another caller has taken it.
		w = new(waiter)
		w.Prepare(watch.Plain, sys.Durable)
	}
	w.id.Set(id)
	w.lock.Set(l)
	switch {
	case c.target.Get() == to:
	case c.waiters.Len() == 0:
		c.target.Set(to)
	default:
		c.target.Set(target{})
	}
	c.waiters.Push(&c.latch, &w.Waiter)
	c.noteLength()

	woken := true
	if ctx == nil {
		w.SleepDurably(w)
	} else {
		woken = w.Sleep(done, w)
	}

	signalled := woken || !c.withdraw(&w.Waiter)
	entered := w.Listed()
	if entered {
		to.lock.Resume(&w.Wait, woken)
		w.Reset()
		w.queue.Set(nil)
	}
	w.lock.Set(nil)
	if signalled {
		sys.RaceAcquire(unsafe.Pointer(c))
	}
	switch {
	case wordsOf(user) != to.of:
		switchLocks(user, l, holds, entered)
	case sys.Tuned && to.of.isMutex() && !entered:
		to.lock.Lock()
	default:
		l.resume(id, holds, entered)
	}
	// Unless several callers may hold it at once, the caller has the user's lock to itself. So calls seldom
	// overlap here, and if they do, at worst a waiter is left to the collector.
	if to.lock != nil && !to.fair && c.length.Load() > 0 && c.rested.Load() == nil && w.Durable() && !sys.Race {
		c.rested.StoreLight(w)
	} else {
		c.recycle(w)
	}
	if !signalled {
		return park.Cancelled(ctx)
	}
	return nil
}

// switchLocks ends a wait during which the user has replaced the lock old. If the waiter
// has already come through old's entry queue, it first gives old up again.
func switchLocks(user *sync.Locker, old Suspendable, h holds, entered bool) {
	if entered {
		old.resume(sys.Self(), h, true)
		old.Unlock()
	}
	(*user).Lock()
}

// recycle gives w to the pool, along with any rested waiter if nobody is waiting.
func (c *Cond) recycle(w *waiter) {
	if c.rested.Load() != nil && c.length.Load() == 0 {
		c.latch.Lock()
		spare := c.takeRested()
		c.latch.Unlock()
		if spare != nil {
			freeWaiters.Put(spare)
		}
	}
	freeWaiters.Put(w)
}

// takeRested returns the rested waiter, or nil. The caller holds the latch.
func (c *Cond) takeRested() *waiter {
	w := c.rested.Load()
	if w != nil {
		c.rested.StoreLight(nil)
	}
	return w
}

// noteLength must follow each change to the line, before the latch is given up.
func (c *Cond) noteLength() { c.length.StoreLight(uint64(c.waiters.Len())) }

// withdraw takes w out of the line, and reports false if a signal has chosen it already.
func (c *Cond) withdraw(w *park.Waiter) bool {
	latch := w.Latch()
	if latch == &c.latch {
		w.Leave()
		c.noteLength()
	}
	if latch != nil {
		latch.Unlock()
	}
	return latch == &c.latch
}

// abandon cleans up after a wait whose unlock has panicked. The waiter's parker was left
// halfway into a sleep, so the waiter is never reused. Its signal goes to another waiter.
func (c *Cond) abandon(w *waiter) {
	if c.withdraw(&w.Waiter) {
		return
	}
	if w.Listed() {
		w.queue.Get().Withdraw(&w.Wait)
		w.Reset()
	}
	c.Signal(false, nil)
}
