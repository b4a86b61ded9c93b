package lock

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The calls that are made for the calling goroutine. They are the whole of Enter,
// Exit and the rest in the portable build, and the slow path of the
// assembly in the tuned one. There r is the record that it stored to before its
// check failed; otherwise r is nil.

func enterSlow(l *Lock, r *record) { _ = l.acquireSelf(Plain, r, Monitor) }
func lockSlow(l *Lock, r *record)  { _ = l.acquireSelf(Plain, r, Mutex) }

func enterContextSlow(l *Lock, r *record, ctx context.Context) error {
	return l.acquireSelf(ctx, r, Monitor)
}

func lockContextSlow(l *Lock, r *record, ctx context.Context) error {
	return l.acquireSelf(ctx, r, Mutex)
}

func tryLockSlow(l *Lock, r *record) bool {
	return r != nil && l.confirmEntry(r) || l.Try(sys.Self(), Mutex)
}

func exitSlow(l *Lock, r *record) {
	if (r == nil || !l.confirmExit(r)) && !l.releaseSelf(Monitor) {
		panic(NotOwner("release"))
	}
}

func unlockSlow(l *Lock, r *record) {
	if (r == nil || !l.confirmExit(r)) && !l.releaseSelf(Mutex) {
		panic(NotLocked("Unlock"))
	}
}

func (l *Lock) acquireSelf(ctx context.Context, r *record, kind Kind) error {
	if r != nil && l.confirmEntry(r) {
		return nil
	}
	if c := check.Active(); c != nil {
		return l.AcquireChecked(c, ctx, sys.Self(), kind)
	}
	return l.Acquire(ctx, sys.Self(), kind)
}

func (l *Lock) releaseSelf(kind Kind) bool {
	id := sys.Self()
	if c := check.Active(); c != nil {
		l.BeforeRelease(c, id, kind)
	}
	return l.Release(id, kind)
}

// Enter takes the lock as a monitor, for the calling goroutine.
func (l *Lock) Enter() { enterFast(l, nil) }

// EnterContext is Enter, but can fail as [Lock.Acquire] does.
func (l *Lock) EnterContext(ctx context.Context) error { return enterContextFast(l, nil, ctx) }

// Exit undoes one Enter, or panics.
func (l *Lock) Exit() { exitFast(l, nil) }

// Lock takes the lock as a mutex.
func (l *Lock) Lock() { lockFast(l, nil) }

// LockContext is Lock, but can fail as [Lock.Acquire] does.
func (l *Lock) LockContext(ctx context.Context) error { return lockContextFast(l, nil, ctx) }

// TryLock is [Lock.Try] of a mutex, for the calling goroutine.
func (l *Lock) TryLock() bool { return tryLockFast(l, nil) }

// Unlock undoes Lock, or panics.
func (l *Lock) Unlock() { unlockFast(l, nil) }
