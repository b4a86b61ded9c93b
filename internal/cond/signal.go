package cond

import (
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Signal chooses the longest waiter, or all of them. user is as for Wait, or nil if
// the waiters have no lock to take back.
func (c *Cond) Signal(all bool, user *sync.Locker) {
	if !c.isHome() {
		c.checkCopy()
	}
	if c.length.Load() == 0 {
		return
	}
	sys.RaceRelease(unsafe.Pointer(c))
	c.latch.Lock()
	for c.mustKeepOrder(all, user) {
		// In a testing/synctest bubble they don't form a file, since a waiter from outside
		// couldn't wake the next.
		to, inBubble := c.target.Get(), sys.InBubble()
		if !to.fair && !inBubble {
			formed := c.formFile(to.lock)
			if formed {
				return
			}
		}
		c.latch.Unlock()
		if c.move(to, all, inBubble) {
			return
		}
		c.latch.Lock()
	}
	if w := c.waiters.Front(); c.waiters.Len() == 1 && w.Asleep() {
		w.Leave()
		c.length.StoreLight(0)
		c.latch.UnlockAndWake(w)
		return
	}
	for more := true; more && c.waiters.Len() > 0; more = all {
		c.latch.Dismiss(c.waiters.Front())
	}
	c.unlatch()
}

// mustKeepOrder reports whether just waking a signal's waiters could put them out of order.
// The caller holds the latch.
//
//go:norace
func (c *Cond) mustKeepOrder(all bool, user *sync.Locker) bool {
	to, waiters := c.target.Peek(), c.waiters.Len()
	ordered := to.fair && waiters > 0 || all && waiters > 1
	return ordered && to.lock != nil && user != nil && wordsOf(user) == to.of
}

// move moves the longest waiter, or all of them, to the entry queue of to. It reports
// false, and moves nobody, if to is no longer the waiters' target.
//
// In a bubble, the next release may come from outside, which can't end a durable sleep. So
// there each waiter is woken, and sleeps again as a plain Lock does.
func (c *Cond) move(to target, all, inBubble bool) (moved bool) {
	var subject watch.Subject
	to.lock.Admit(func(latch *park.Latch, entrants *park.List) {
		c.latch.Lock()
		moved = c.target.Get() == to
		for more := moved; more && c.waiters.Len() > 0; more = all {
			w := waiterOf(c.waiters.Front())
			subject = c.enqueue(w, latch, entrants)
			if inBubble {
				latch.Wake(&w.Waiter)
			}
		}
		c.unlatch()
	})
	if subject != nil {
		watch.Waits.Blocked(subject, !inBubble)
	}
	return moved
}
