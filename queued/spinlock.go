package queued

import (
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A SpinLock is a mutex whose waiters never sleep: they back off, and then
// yield their processor between tries. The zero value is unlocked. It is not
// re-entrant, and any goroutine may unlock it.
//
// It is nearly always the wrong choice. A waiter burns a core for as long as the
// holder is blocked or descheduled, may starve, can't be cancelled, stops the
// clock of a testing/synctest bubble, and is invisible to profiles and to
// deadlock detection. A synchronized.Mutex spins too while that pays. Use a
// SpinLock only around a few instructions, where four bytes and no pointer matter.
type SpinLock struct{ held atomic.Bool }

// Lock locks l.
func (l *SpinLock) Lock() {
	for step := 25 * time.Nanosecond; !l.TryLock(); {
		if sys.CanSpin() && step < 2*time.Microsecond {
			sys.Pause(step)
			step *= 2
		} else {
			sys.Yield()
		}
	}
}

// TryLock locks l if it is free, and reports whether it did.
func (l *SpinLock) TryLock() bool { return !l.held.Load() && l.held.CompareAndSwap(false, true) }

// Unlock unlocks l. It panics with synchronized.ErrNotOwner if l is not locked.
func (l *SpinLock) Unlock() {
	if !l.held.Swap(false) {
		panic(lock.NotLocked("Unlock"))
	}
}
