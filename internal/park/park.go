// Package park is the one way to sleep. It knows nothing of any lock's policy.
//
// A caller takes a [Latch], decides under it that it has to wait, joins a [List]
// and calls [Waiter.Sleep], which gives the latch up. Whoever ends the wait takes
// the same latch and calls [Latch.Wake], so no wake-up falls between the decision
// and the sleep.
//
// Lists belong to the locks. Nothing here refers to a sleeper, so one whose lock
// can't be reached shows in Go's goroutine-leak profile.
package park

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Latch guards some lists, and the waiters in them. The zero value is free.
type Latch struct {
	spin  sys.SpinLatch
	woken sys.Cell[*Waiter] // the waiters to unpark once the latch is free, the last woken first
}

const latchBits = 8

var latches [1 << latchBits]struct {
	Latch
	_ [sys.CacheLine - 16]byte
}

// LatchAt takes and returns the latch of a lock that has no room for its own.
// Addresses share these, so the caller must not take a second one.
func LatchAt(addr unsafe.Pointer) *Latch {
	l := &latches[sys.Stripe(sys.Mix(uintptr(addr)), latchBits)].Latch
	l.Lock()
	return l
}

// Lock takes the latch.
func (l *Latch) Lock() { l.spin.Lock() }

// Wake ends w's sleep, if it is asleep, once l is unlocked. It leaves w in its list.
func (l *Latch) Wake(w *Waiter) {
	if w.Asleep() {
		w.asleep.Set(false)
		w.nextWoken.Set(l.woken.Get())
		l.woken.Set(w)
	}
}

// Relay is Wake for a waiter that has had to wait for its turn, where package sync would have woken
// it with others. If the caller goes on to compute, an idle processor takes w at once.
func (l *Latch) Relay(w *Waiter) {
	if w.Asleep() {
		w.relayed.Set(true)
		l.Wake(w)
	}
}

// Dismiss wakes w and takes it out of its list.
func (l *Latch) Dismiss(w *Waiter) {
	l.Wake(w)
	w.Leave()
}

// UnlockAndWake is a faster Wake and Unlock.
func (l *Latch) UnlockAndWake(w *Waiter) {
	asleep := w.Asleep()
	w.asleep.Set(false)
	l.Unlock()
	if asleep {
		w.parker.Unpark()
	}
}

// Unlock gives the latch up, and unparks those that were woken under it.
func (l *Latch) Unlock() {
	if l.woken.Get() == nil {
		l.spin.Unlock()
	} else {
		l.unlockAndUnpark()
	}
}

// unlockAndUnpark has the waiters run in the order of their waking.
func (l *Latch) unlockAndUnpark() {
	last := l.woken.Get()
	l.woken.Set(nil)
	l.spin.Unlock()
	var first *Waiter
	for last != nil {
		before := last.nextWoken.Get()
		last.nextWoken.Set(first)
		first, last = last, before
	}
	// The scheduler runs the goroutine that was readied last before the others, which it
	// runs in order. So the first waiter is unparked last.
	for w := first.nextWoken.Get(); w != nil; {
		w = w.unpark(l)
	}
	first.unpark(l)
}
