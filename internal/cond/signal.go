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
	if c.waiters.Len() == 1 {
		c.length.StoreLight(0)
		c.latch.WakeOnlyAndUnlock(&c.waiters, false)
		return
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
	return ordered && to.lock != nil && user != nil && wordsOf(user) == to.of
}

// move moves the longest waiter, or all of them, to the entry queue of to. It reports
// false, and moves nobody, if to is no longer the waiters' target.
func (c *Cond) move(to target, all bool) (moved bool) {
	var subject watch.Subject
	// In a testing/synctest bubble, the next release may come from outside, which can't end
	// a durable sleep. So each waiter is woken, and sleeps again as a plain Lock does.
	inBubble := sys.InBubble()
	to.lock.Admit(func(latch *park.Latch, entrants *park.List) {
		c.latch.Lock()
		moved = c.target.Get() == to
		for more := moved; more && c.waiters.Len() > 0; more = all {
			w := waiterOf(c.waiters.Front())
			call := watch.Call{ID: w.id.Get(), Returning: true, OnCond: true}
			call.Subject, call.Strict = w.lock.Get().subject()
			subject = call.Subject
			w.Call.Set(call)
			w.Start(0)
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
