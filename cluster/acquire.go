package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// abandonAfter is how long the owner of a lost hold gets to stop and release it.
// Until then, the process's other callers wait for the key, and so does Close.
const abandonAfter = time.Second

// Acquire takes key as [Locks.Do] does, but ctx bounds only the wait. The hold lasts
// until [Hold.Release] or the loss of the lease, and [Hold.Context] owns it.
//
// If ctx owns a hold on key already, Acquire re-enters it, and keeps the key held
// even after that hold has ended. Its turn lasts until Release, so make nested calls
// with the new Hold's context. Every error matches [ErrNotAcquired].
//
// Call Release even after a loss. A lost hold keeps this process's other callers
// out, and Close waiting, until then or for a second.
func (l *Locks) Acquire(ctx context.Context, key string) (*Hold, error) {
	s, err := l.start(ctx, []demand{{key: key}}, blocking)
	if err != nil {
		return nil, notAcquired(err)
	}
	// The section has ended with ctx so far. From now on it ends only with the lease.
	s.unlink()
	s.cancel(nil)
	s.bind(context.WithoutCancel(ctx))

	a := &acquisition{end: sync.OnceValue(s.end)}
	a.keep = context.AfterFunc(s.Context, func() { time.AfterFunc(abandonAfter, func() { _ = a.end() }) })
	return &Hold{section: s, acquired: a}, nil
}

// An acquisition is the means to end a hold from Acquire.
type acquisition struct {
	end      func() error // only its first call acts
	keep     func() bool  // keeps a loss from calling end
	released atomic.Bool
}

// Release ends a hold that [Locks.Acquire] returned. It returns [ErrLost] if the
// hold had been lost, and any goroutine may call it. A second call does nothing,
// and returns nil.
//
// On the Hold of a section, which ends when its function returns, Release does
// nothing and returns an error that matches [synchronized.ErrNotOwner].
func (h *Hold) Release() error {
	a := h.acquired
	if a == nil {
		return errSectionsHold
	}
	a.keep()
	err := a.end()
	if a.released.Swap(true) {
		return nil
	}
	return err
}
