//go:build !explore

package sys

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Latch guards the engine's own data. Its holder runs no user code and waits
// for no user lock.
type Latch struct{ mu sync.Mutex }

// Lock takes the latch.
func (l *Latch) Lock() {
	hide()
	l.mu.Lock()
	show()
}

// Unlock gives the latch up.
func (l *Latch) Unlock() {
	hide()
	l.mu.Unlock()
	show()
}

// A SpinLatch is a [Latch] for sections of a few instructions. Nobody sleeps
// on it, so on amd64 it costs one atomic operation where a Latch costs two.
type SpinLatch struct{ held uint32 }

// Lock takes the latch.
func (l *SpinLatch) Lock() {
	if Race || !atomic.CompareAndSwapUint32(&l.held, 0, 1) {
		l.lockSlow()
	}
}

// TryLock takes the latch if it is free, and reports whether it did.
func (l *SpinLatch) TryLock() bool {
	hide()
	ok := atomic.CompareAndSwapUint32(&l.held, 0, 1)
	show()
	return ok
}

func (l *SpinLatch) lockSlow() {
	hide()
	for steps := 4; atomic.LoadUint32(&l.held) != 0 || !atomic.CompareAndSwapUint32(&l.held, 0, 1); {
		if steps <= Spins(128) {
			Pause(steps)
			steps *= 2
		} else {
			runtime.Gosched() // The holder is probably not running.
		}
	}
	show()
}

// Unlock gives the latch up.
func (l *SpinLatch) Unlock() {
	if Tuned {
		// On amd64 no earlier access overtakes a store, and the compiler moves
		// none across one made through a pointer that it knows nothing about.
		*(*uint32)(unsafe.Pointer(l)) = 0
		return
	}
	hide()
	atomic.StoreUint32(&l.held, 0)
	show()
}
