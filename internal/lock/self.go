package lock

import (
	"github.com/go-synchronized/synchronized/internal/check"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The plain calls, made for the calling goroutine. They are the whole of Enter,
// Exit, Lock and Unlock in the portable build, and the slow path of the
// assembly in the tuned one. There r is the record that it stored to before its
// check failed; otherwise r is nil.

func enterSlow(l *Lock, r *record) {
	if r == nil || !l.confirmEntry(r) {
		l.acquireSelf(Monitor)
	}
}

func lockSlow(l *Lock, r *record) {
	if r == nil || !l.confirmEntry(r) {
		l.acquireSelf(Mutex)
	}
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

func (l *Lock) acquireSelf(kind Kind) {
	if c := check.Active(); c != nil {
		_ = l.AcquireChecked(c, Plain, sys.Self(), kind)
	} else {
		_ = l.Acquire(Plain, sys.Self(), kind)
	}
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

// Exit undoes one Enter, or panics.
func (l *Lock) Exit() { exitFast(l, nil) }

// Lock takes the lock as a mutex.
func (l *Lock) Lock() { lockFast(l, nil) }

// Unlock undoes Lock, or panics.
func (l *Lock) Unlock() { unlockFast(l, nil) }
