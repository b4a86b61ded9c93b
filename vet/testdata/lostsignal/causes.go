package lostsignal

import (
	"context"
	"errors"
	"sync"
)

// A Turnpike passes on the end of a context, unless it has ended that itself.
type Turnpike struct {
	mu     sync.Mutex
	opened *sync.Cond
	open   bool
}

var errPassed = errors.New("passed")

func (h *Turnpike) watch(ctx context.Context) {
	<-ctx.Done()
	if context.Cause(ctx) != errPassed {
		h.opened.Broadcast() // want `the end of a context is signalled without the lock`
	}
}

func (h *Turnpike) Pass(ctx context.Context) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(errPassed)
	go h.watch(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	for !h.open && ctx.Err() == nil {
		h.opened.Wait()
	}
}
