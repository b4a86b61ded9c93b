package cond

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// WaitOutside gives up hold, sleeps, and takes nothing back. It returns nil unless ctx
// ended before a signal chose the caller. A dump lists the caller as a waiter of subject.
func (c *Cond) WaitOutside(ctx context.Context, subject watch.Subject, hold sys.Unlocker) error {
	call := watch.Call{Ctx: ctx, Subject: subject, ID: sys.Self()}
	signalled, _ := c.sleep(&call, hold, target{})
	if !signalled {
		return ctx.Err()
	}
	return nil
}
