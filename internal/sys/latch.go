//go:build !explore

package sys

import (
	"sync"
	"time"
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

// A SpinLatch is a [Latch] for sections of a few instructions. Unlock wakes
// nobody, so on amd64 it costs one atomic operation where a Latch costs two.
type SpinLatch struct{ held Uint64 }

// Lock takes the latch.
func (l *SpinLatch) Lock() {
	if !l.held.CompareAndSwap(0, 1) {
		l.lockSlow()
	}
}

// LockInTurn is Lock for a caller that holds nothing that others wait for, and so can stand
// aside while another core uses the latch heavily: see [Spin].
func (l *SpinLatch) LockInTurn() {
	if !Spin(&l.held, 1, AllAside, l.TryLock) {
		l.Lock()
	}
}

// TryLock takes the latch if it is free, and reports whether it did.
func (l *SpinLatch) TryLock() bool { return l.held.CompareAndSwap(0, 1) }

func (l *SpinLatch) lockSlow() {
	var backOff BackOff
	for step := 80 * time.Nanosecond; l.held.Load() != 0 || !l.TryLock(); {
		if CanSpin() && step < 3*time.Microsecond {
			Pause(step)
			step *= 2
		} else {
			backOff.Wait() // The holder is probably not running.
		}
	}
}

// Unlock gives the latch up.
func (l *SpinLatch) Unlock() { l.held.StoreLight(0) }
