//go:build !explore

package sys

import (
	"sync"
	"time"
	"unsafe"
)

// A SpinLatch is a [Latch] for sections of a few instructions. Unlock wakes
// nobody, so on amd64 it costs one atomic operation where a Latch costs two.
type SpinLatch struct{ state Uint64 }

const (
	latchHeld = 1
	// latchStalled says that a spin has not outlasted this hold. Its holder has probably lost its
	// processor, or is helping the collector, so nobody else spins for it.
	latchStalled = latchHeld | 2
)

// Lock takes the latch.
func (l *SpinLatch) Lock() {
	if !l.state.CompareAndSwap(0, latchHeld) {
		l.lockSlow()
	}
}

// TryLock takes the latch if it is free, and reports whether it did.
func (l *SpinLatch) TryLock() bool { return l.state.CompareAndSwap(0, latchHeld) }

// Unlock gives the latch up.
func (l *SpinLatch) Unlock() { l.state.StoreLight(0) }

func (l *SpinLatch) stalled() bool { return l.state.Load() == latchStalled }

func (l *SpinLatch) lockSlow() {
	// The more processors want the latch, the longer one can be unlucky though no hold has stalled.
	const firstStep = 80 * time.Nanosecond
	lastStep := time.Duration(min(Processors(), 16)) * 1500 * time.Nanosecond
	for step := firstStep; l.state.Load() != 0 || !l.TryLock(); step *= 2 {
		if CanSpin() && step < lastStep && !l.stalled() {
			Pause(step)
			continue
		}
		l.state.CompareAndSwap(latchHeld, latchStalled)
		Yield()
		if l.stalled() {
			l.outwait()
		}
		step = firstStep
	}
}

// A stall is the wait for one stalled hold. Its first caller keeps looking, and the others sleep until
// that one is done. If all looked, they would use up the processors that the holder needs.
type stall struct {
	latch uintptr
	over  sync.RWMutex // held by the one that looks
}

const stallBits = 6

// stalls has the stalls by address. A caller never joins another latch's, since it might be that
// latch's holder. None is listed under the race detector, which would see that it is shared.
var stalls [1 << stallBits]Pointer[stall]

func (l *SpinLatch) address() uintptr { return uintptr(unsafe.Pointer(l)) }

func (l *SpinLatch) stallPlace() *Pointer[stall] { return &stalls[Stripe(Mix(l.address()), stallBits)] }

// outwait mostly returns once the stalled hold has ended. The caller must look again.
func (l *SpinLatch) outwait() {
	place := l.stallPlace()
	switch s := place.Load(); {
	case s != nil && s.latch == l.address():
		s.over.RLock()
		s.over.RUnlock()
		return
	case s == nil && !Race:
		s = &stall{latch: l.address()}
		s.over.Lock()
		defer s.over.Unlock()
		if !place.CompareAndSwap(nil, s) {
			return
		}
		defer place.Store(nil)
	}
	var backOff BackOff
	for l.stalled() {
		backOff.Wait()
	}
}
