package cond

import (
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The waiters that one signal has chosen form a file, so that they get the lock back in their
// order. They are in no list, and each points to the one behind it. The signal wakes the first,
// and each wakes the next once it has the lock. As on a monitor, a file doesn't wait for earlier
// ones: see notify.go in package lock.
//
// Nobody sleeps on the lock with a file behind it, since the observers couldn't see what those
// others wait for. A waiter that would have to takes the whole file into the lock's entry queue.

// formFile takes the longest waiter, or all of them, out of c's list, and returns the first of
// their file, or nil. It passes over any whose context has just woken it, which is about to leave.
// The caller holds the latch.
func (c *Cond) formFile(all bool) (first *waiter) {
	var last *waiter
	for next := c.waiters.Front(); next != nil && (all || first == nil); {
		w := waiterOf(next)
		next = w.Next()
		if !w.Asleep() {
			continue
		}
		if last == nil {
			first = w
		} else {
			last.behind.Set(w)
		}
		last = w
		w.inFile.StoreLight(1)
		w.Leave()
	}
	return first
}

// callNext wakes the waiter behind w, which no longer leads the file.
func (w *waiter) callNext() {
	next := w.behind.Get()
	w.behind.Set(nil)
	next.call()
}

// call wakes w to lead its file.
func (w *waiter) call() {
	w.inFile.StoreLight(0)
	w.WakeUnlisted()
}

// lead takes l for w, which has a file behind it, and reports whether it did. If not, they are
// all in l's entry queue.
func (w *waiter) lead(l *lock.Lock) (entered bool) {
	id, kind := w.id.Get(), lock.Mutex
	if _, strict := w.lock.Get().subject(); strict {
		kind = lock.Monitor
	}
	entered = l.Enter(id, kind) || l.Spin(id, kind)
	if entered {
		w.callNext()
	} else {
		enqueue(l, false, func() *waiter { return w })
	}
	return entered
}

// enqueue moves a file to l's entry queue. It calls file for the first of them, under l's latch.
//
// In a testing/synctest bubble, the next release may come from outside, which can't end
// a durable sleep. So there each waiter is woken, and sleeps again as a plain Lock does.
func enqueue(l *lock.Lock, inBubble bool, file func() *waiter) {
	var subject watch.Subject
	l.Admit(func(latch *park.Latch, entrants *park.List) {
		for next := file(); next != nil; {
			w := next
			next = w.behind.Get()
			w.behind.Set(nil)
			call := watch.Call{ID: w.id.Get(), Returning: true, OnCond: true}
			call.Subject, call.Strict = w.lock.Get().subject()
			subject = call.Subject
			w.Call.Set(call)
			w.Start(0)
			w.Join(latch, entrants)
			w.inFile.StoreLight(0)
			if inBubble {
				latch.Wake(&w.Waiter)
			}
		}
	})
	if subject != nil {
		watch.Waits.Blocked(subject, !inBubble)
	}
}
