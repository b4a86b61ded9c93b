package rw

import (
	"context"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Every reader that sleeps is admitted by the next writer's release, and must then run before
// another writer can. With more goroutines than processors that can become a convoy: while the
// second writer waits for the crowd, each of them reads once, is turned away, and sleeps again.
//
// So a reader that is turned away by a writer which has yet to get in doesn't sleep at once. It
// yields, which lets those run that the writer is waiting for, and leaves the reader waiting for
// a processor where it holds nobody up. It sleeps once the state has stood still over maxIdleYields
// of its yields, since then the readers in the way are not just short of processors. maxYields and
// yieldFor keep it from starving.
const (
	maxIdleYields = 2
	maxYields     = 64
	yieldFor      = 20 * time.Millisecond
)

// retryRead takes a read hold without sleeping, for a reader that has been turned away, and
// reports whether it did. ctx may be plain.
func (c *core) retryRead(ctx context.Context) bool {
	if c.state.Load()&parked == 0 {
		c.turnstile.MakeWay()
	}
	try := func() bool { return c.mayStay(c.state.Add(oneReader)) }
	var since time.Duration
	var last uint64
	for yields, idle := 0, 0; ; yields++ {
		// If others have had to sleep, spinning is unlikely to pay.
		s := c.state.Load()
		if s&(writing|draining) == 0 && try() || s&parked == 0 && sys.Spin(&c.state, writing|draining, sys.AllAside, try) {
			return true
		}
		s = c.state.Load()
		if s == last {
			idle++
		}
		last = s
		switch {
		case s&draining == 0, idle == maxIdleYields, yields == maxYields, ctx != nil && ctx.Err() != nil:
			return false
		case yields == 0:
			since = sys.Now()
		case sys.Since(since) >= yieldFor:
			return false
		}
		sys.Yield()
	}
}
