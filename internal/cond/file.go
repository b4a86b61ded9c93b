package cond

import (
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The waiters that a broadcast has chosen form a file, so that they get the lock back in their
// order. The broadcast wakes the first, which leads the file. A leader takes the lock, and then
// makes the next one lead. A file may pass those before it, as far as [park.Leeway] allows.
// Otherwise it joins them, in the entry queue or in the last file.
//
// Nobody sleeps on the lock with a file behind it, since the observers couldn't see what those
// others wait for. A leader that would have to takes its file into the lock's entry queue, and so
// does one that was slow to run.

// formFile chooses every waiter, and gives up the latch. Their target is l. It reports false, and
// keeps the latch, if they must go to the entry queue instead.
func (c *Cond) formFile(l *lock.Lock) (formed bool) {
	first, n, queued := c.waiters.Front(), c.waiters.Len(), int(c.queued.Load())
	leads := c.leeway.Leads(n, c.chosen.Len()+queued)
	if !leads && (queued > 0 || waiterOf(c.chosen.Back()).queue.Get() != l) {
		return false
	}
	for c.waiters.Len() > 0 {
		c.chosen.Push(&c.latch, c.waiters.Front())
	}
	c.length.StoreLight(0)
	if leads {
		waiterOf(first).leads.Set(true)
		c.latch.UnlockAndStart(first, n)
	} else {
		c.latch.Unlock()
	}
	return true
}

// behind returns the next in the file of w, which is chosen, or nil. The caller holds the latch.
func (w *waiter) behind() *waiter {
	if next := waiterOf(w.Next()); next != nil && !next.leads.Get() {
		return next
	}
	return nil
}

// leaveFile takes w out of its file, and gives up the latch.
func (c *Cond) leaveFile(w *waiter) {
	if next := w.behind(); next != nil && w.leads.Get() {
		next.Follow(&w.Waiter)
		next.leads.Set(true)
		c.latch.Relay(&next.Waiter)
	}
	w.leads.Set(false)
	w.Leave()
	c.latch.Unlock()
}

// lead takes the lock for the leader w, and reports whether it did. If not, w and its file are in
// the entry queue.
func (c *Cond) lead(w *waiter) (entered bool) {
	l, id, kind := w.queue.Get(), w.id.Get(), lock.Mutex
	if _, strict := w.lock.Get().subject(); strict {
		kind = lock.Monitor
	}
	slow := w.Arrive()
	entered = !slow && (l.Enter(id, kind) || l.Spin(id, kind))
	if entered {
		c.latch.Lock()
		c.leaveFile(w)
		return true
	}
	l.Admit(func(latch *park.Latch, entrants *park.List) {
		c.latch.Lock()
		w.leads.Set(false)
		n := 0
		for next := w; next != nil; n++ {
			moving := next
			next = moving.behind()
			c.enqueue(moving, latch, entrants)
		}
		if slow {
			latch.WakeRest(&w.Waiter, n)
		}
		c.latch.Unlock()
	})
	return false
}

// enqueue moves w to an entry queue, and returns the lock as observers see it. The caller holds
// both latches.
func (c *Cond) enqueue(w *waiter, latch *park.Latch, entrants *park.List) watch.Subject {
	c.queued.Add(1)
	call := watch.Call{ID: w.id.Get(), Returning: true, OnCond: true}
	call.Subject, call.Strict = w.lock.Get().subject()
	w.Call.Set(call)
	w.Start(0)
	w.Join(latch, entrants)
	return call.Subject
}
