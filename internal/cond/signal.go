package cond

import (
	"sync"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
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
		to := c.target.Get()
		if !to.fair {
			c.startFile(to.lock)
			return
		}
		c.latch.Unlock()
		if c.move(to, all) {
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

// mustKeepOrder reports whether a signal's waiters have to form a file: see file.go.
// The caller holds the latch.
//
//go:norace
func (c *Cond) mustKeepOrder(all bool, user *sync.Locker) bool {
	to, waiters := c.target.Peek(), c.waiters.Len()
	ordered := to.fair && waiters > 0 || all && waiters > 1
	return ordered && to.lock != nil && user != nil && wordsOf(user) == to.of
}

// startFile chooses every waiter for l, and gives up the latch. In a testing/synctest bubble they
// go straight to the entry queue, since a waiter from outside could not wake the next.
func (c *Cond) startFile(l *lock.Lock) {
	first := c.formFile(true)
	c.unlatch()
	if sys.InBubble() {
		enqueue(l, true, func() *waiter { return first })
	} else if first != nil {
		first.call()
	}
}

// move chooses the longest waiter, or all of them, and in the same step puts them in the entry
// queue of to. It reports false, and moves nobody, if to is no longer the waiters' target.
func (c *Cond) move(to target, all bool) (moved bool) {
	enqueue(to.lock, sys.InBubble(), func() (first *waiter) {
		c.latch.Lock()
		moved = c.target.Get() == to
		if moved {
			first = c.formFile(all)
		}
		c.unlatch()
		return first
	})
	return moved
}
