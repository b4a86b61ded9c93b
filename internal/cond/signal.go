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
		to := c.target.Get()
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
	c.noteLength()
	c.latch.Unlock()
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

// move moves the longest waiter, or all of them, to the queue of to. It reports false, and moves
// nobody, if there is no waiter or to is no longer their target.
//
// In a testing/synctest bubble, the next release may come from outside, which can't end a durable sleep. So
// there the waiters form no file. Each is woken, and sleeps again as a plain Lock does.
func (c *Cond) move(to target, all bool) (moved bool) {
	var subject watch.Subject
	inBubble := sys.InBubble()
	inFile := !to.fair && !inBubble
	to.lock.Admit(&c.waiters, &c.latch, inFile, func(latch *park.Latch) (n int) {
		for w := waiterOf(c.waiters.Front()); w != nil && c.target.Get() == to && (all || n == 0); w = waiterOf(w.Next()) {
			w.queue.Set(to.lock)
			subject = w.begin()
			if inBubble {
				latch.Wake(&w.Waiter)
			}
			n++
		}
		c.length.StoreLight(uint64(c.waiters.Len() - n))
		return n
	})
	if subject != nil && !inFile {
		watch.Waits.Blocked(subject, !inBubble)
	}
	return subject != nil
}

// begin tells the observer of w, which is about to be moved, and returns its lock as observers see it.
//
//go:norace
func (w *waiter) begin() watch.Subject {
	call := w.Call.Edit()
	call.ID, call.Returning, call.OnCond = w.id.Get(), true, true
	call.Subject, call.Strict = w.lock.Get().subject()
	w.Start(0)
	return call.Subject
}
