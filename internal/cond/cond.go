// Package cond is the condition variable.
//
// A signal wakes its waiter, which then takes the lock as any caller does. The order
// matters in two cases. A broadcast's waiters wake each other in turn, and in a fair class
// the signal itself puts its waiters in the lock's entry queue.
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
	latch   park.Latch // taken after a lock's latch, when both are held
	waiters park.List
	chosen  park.List  // those whom a broadcast has chosen, in files: see file.go
	queued  sys.Uint64 // how many that it has chosen are in an entry queue
	leeway  park.Leeway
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

// A target is the entry queue to which a signal can move a waiter.
type target struct {
	lock *lock.Lock  // nil if there is none
	of   lockerWords // the Cond's L when the wait began
	fair bool
}

// A waiter is one call of Wait. The observers hear nothing of it until it is moved to an
// entry queue.
type waiter struct {
	watch.Wait
	id    sys.Cell[sys.ID]
	lock  sys.Cell[Suspendable]
	queue sys.Cell[*lock.Lock] // the lock of its target
	leads sys.Cell[bool]       // it is the first of a file
}

var freeWaiters sys.Pool[waiter]

func waiterOf(w *park.Waiter) *waiter { return (*waiter)(unsafe.Pointer(w)) }

// Depart implements [park.Hook]. It gives up the latch, and then the user's lock.
func (w *waiter) Depart(latch *park.Latch, _ *park.Waiter) {
	latch.Unlock()
	if m, ok := w.lock.Get().(Mutex); ok {
		m.Unlock()
	} else {
		w.lock.Get().Unlock()
	}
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

// Wait gives up the Cond's L, sleeps, and takes the lock back. user points to L, and adapt
// says what kind of lock that is. If the user replaces L meanwhile, Wait locks the new one,
// as sync.Cond does. It returns nil unless ctx, which may be plain, ended before a signal
// chose the caller.
func (c *Cond) Wait(ctx context.Context, user *sync.Locker, adapt func(*sync.Locker) Suspendable) error {
	if !c.isHome() {
		c.checkCopy()
	}
	id, l := sys.Self(), adapt(user)
	m, isMutex := l.(Mutex)
	holds, queue := holds{}, m.L
	if !isMutex {
		holds, queue = l.prepare(id)
	}
	if ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	to := target{queue, wordsOf(user), queue != nil && queue.Fair()}
	var w *waiter
	var done <-chan struct{}
	if ctx == nil && c.rested.Load() != nil {
		w = c.takeRested()
	}
	if w == nil {
		w = freeWaiters.Get()
		if ctx != nil || !w.Durable() {
			done = w.Prepare(ctx, sys.Durable)
		}
		c.latch.Lock()
	}
	w.id.Set(id)
	w.lock.Set(l)
	w.queue.Set(queue)
	c.join(&w.Waiter, to)

	slept := false
	defer func() {
		if !slept {
			c.abandon(w)
		}
	}()
	if ctx == nil {
		w.SleepDurably(w)
	} else {
		w.Sleep(done, w)
	}
	slept = true

	signalled, entered := true, false
	if w.Listed() {
		signalled, entered = c.leave(w)
	}
	w.lock.Set(nil)
	w.queue.Set(nil)
	if signalled {
		sys.RaceAcquire(unsafe.Pointer(c))
	}
	switch {
	case wordsOf(user) != to.of:
		switchLocks(user, l, holds, entered)
	case sys.Tuned && isMutex && !entered:
		m.L.Lock()
	default:
		l.resume(id, holds, entered)
	}
	if queue == nil || to.fair {
		freeWaiters.Put(w) // The lock may be one that several callers hold at once.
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

// recycle keeps w for the next plain Wait while others wait, and otherwise gives it to the
// pool, along with any rested waiter. The caller has the user's lock to itself. So calls seldom
// overlap, and if they do, at worst a waiter is left to the collector.
func (c *Cond) recycle(w *waiter) {
	switch others, rested := c.length.Load() > 0, c.rested.Load() != nil; {
	case others && !rested && w.Durable() && !sys.Race:
		c.rested.StoreLight(w)
		return
	case !others && rested:
		if spare := c.takeRested(); spare != nil {
			c.latch.Unlock()
			freeWaiters.Put(spare)
		}
	}
	freeWaiters.Put(w)
}

// takeRested returns the rested waiter with the latch held, or else nil without it.
func (c *Cond) takeRested() *waiter {
	c.latch.Lock()
	w := c.rested.Load()
	if w == nil {
		c.latch.Unlock()
	} else {
		c.rested.StoreLight(nil)
	}
	return w
}

// join puts w at the back of the line. The caller holds the latch.
func (c *Cond) join(w *park.Waiter, to target) {
	switch {
	case c.target.Get() == to:
	case c.waiters.Len() == 0:
		c.target.Set(to)
	default:
		c.target.Set(target{})
	}
	w.Follow(nil)
	c.waiters.Push(&c.latch, w)
	c.length.StoreLight(uint64(c.waiters.Len()))
}

// leave takes w out of whichever list it has woken in. If that is the Cond's list of waiters, no
// signal has chosen it. If it is a file or an entry queue, leave takes the lock of w's target, and
// reports entered.
func (c *Cond) leave(w *waiter) (signalled, entered bool) {
	for {
		switch latch := w.Latch(); {
		case latch == nil:
			return true, false
		case latch != &c.latch:
			w.Prepare(watch.Plain, sys.NonDurable)
			w.queue.Get().Resume(latch, &w.Wait)
			c.queued.Add(-1)
			w.Reset()
			return true, true
		case w.In(&c.waiters):
			w.Leave()
			c.unlatch()
			return false, false
		case !w.leads.Get():
			w.Sleep(nil, nil) // Its context has ended, but it must wait for its turn.
		default:
			latch.Unlock()
			entered = c.lead(w)
			if entered {
				return true, true
			}
		}
	}
}

// abandon cleans up after a wait whose unlock has panicked. The waiter's parker was left
// halfway into a sleep, so the waiter is never reused. Its signal, or its turn in a file,
// goes to another waiter.
func (c *Cond) abandon(w *waiter) {
	switch latch := w.Latch(); {
	case latch == nil:
		c.Signal(false, nil)
	case latch != &c.latch:
		w.queue.Get().Withdraw(latch, &w.Wait)
		c.queued.Add(-1)
		w.Reset()
		c.Signal(false, nil)
	case w.In(&c.waiters):
		w.Leave()
		c.unlatch()
	default:
		c.leaveFile(w)
	}
}

func (c *Cond) unlatch() {
	c.length.StoreLight(uint64(c.waiters.Len()))
	c.latch.Unlock()
}
