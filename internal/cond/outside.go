package cond

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// WaitOutside has release give up the caller's lock, sleeps, and takes nothing back. It
// returns nil unless ctx ended before a signal chose the caller. A dump lists the caller as
// a waiter of subject. No caller of Wait may share c.
func (c *Cond) WaitOutside(ctx context.Context, subject watch.Subject, release park.Hook) error {
	call := watch.Call{Ctx: ctx, Subject: subject, ID: sys.Self()}
	w := watch.Begin(&call, sys.Durable, 0)
	c.latch.Lock()
	c.waiters.Push(&c.latch, &w.Waiter)
	c.noteLength()
	return w.End(w.Sleep(w.Done.Get(), release) || !c.withdraw(&w.Waiter))
}
