package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A release stores the word and then reads the signal. A sleeper raises the signal
// and then reads the word. One must see the other, but the release's store is
// light, and its read can overtake it. So one side pays:
//
//   - While the lock's gate is shut, the release makes a barrier between the two.
//   - While it is open, the release makes none. A sleeper shuts it and fences.
//
// The release reads the gate between its store and the signal. If it finds it
// open, either that was before the fence, which then exposes the store, or the
// gate has opened again, which came after the signal was raised.
//
// Locks share gates by address. That keeps what a lock has earned out of it, so
// that an idle Mutex is zero, and it makes one fence enough for any number of holds.

const gateCount = 256

// A gate is open, is being shut, or has the ticket of the fence that shut it.
const (
	gateOpen = 1 << iota
	gateShutting
	ticketShift = iota
)

var (
	gates     [gateCount]sys.Uint64
	gateLatch sys.SpinLatch       // held to change one
	shutAt    [gateCount]sys.Hint // when each was last shut
)

// gateRest is how long a gate stays shut, so that one contended lock can't use
// up the fences of all the others.
const gateRest = 10 * time.Millisecond

func (l *Lock) gate() uint8 { return uint8(l.Address() / sys.CacheLine) }

// afterRelease follows a light store that has released id's hold.
func (l *Lock) afterRelease(id sys.ID) {
	if sys.Tuned && !l.Lightened() {
		sys.Barrier()
		if sample(&samplersOf(id).barriers) {
			l.openGate()
		}
	}
	l.heedSignal()
}

// heedSignal does what the signal asks of one who has released the lock, or has passed it.
func (l *Lock) heedSignal() {
	if r := l.record.Load(); r != nil {
		if s := r.signal.Load(); s&wake != 0 || s&passing != 0 && r.queue.Get().patience.Pass() {
			l.visit()
		}
	}
}

func (l *Lock) openGate() {
	if now := sys.Now(); now-time.Duration(shutAt[l.gate()].Get()) >= gateRest && canAffordFence(now) {
		l.Lighten()
	}
}

// exposeRelease is for a caller that has seen the lock held. When it returns,
// either that hold's release can be seen, or its releaser will see all that the
// caller has stored. The caller holds no latch.
func (l *Lock) exposeRelease() {
	if w := l.load(); !sys.Tuned || w.free() || w&careful != 0 {
		return
	}
	gate := &gates[l.gate()]
	g := gate.Load()
	if g&(gateOpen|gateShutting) != 0 {
		gateLatch.Lock()
		if g = gate.Load(); g == gateOpen {
			gate.Store(gateShutting)
			g = uint64(sys.NewTicket()) << ticketShift
			gate.Store(g)
			shutAt[l.gate()].Set(int64(sys.Now()))
		}
		gateLatch.Unlock()
	}
	fence(sys.Ticket(g >> ticketShift))
}

// Lightened reports whether the lock's gate is open.
func (l *Lock) Lightened() bool { return gates[l.gate()].Load() == gateOpen }

// Lighten opens the lock's gate, whatever the budget. The fence must be ready.
func (l *Lock) Lighten() {
	gateLatch.Lock()
	gates[l.gate()].Store(gateOpen)
	gateLatch.Unlock()
}
