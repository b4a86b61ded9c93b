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

const (
	gateBits  = 8
	gateCount = 1 << gateBits
)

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

// A Gate is one of them.
type Gate uint8

// GateOf returns the gate of a table's lock, which has a hash in place of an address.
func GateOf(hash uint64) Gate { return Gate(sys.Stripe(hash, gateBits)) }

func (l *Lock) gate() Gate { return Gate(l.Address() / sys.CacheLine) }

// IsOpen is for a release, just after its light store. Unless it reports true, the
// release must go on to call Pay.
func (g Gate) IsOpen() bool { return gates[g].Load() == gateOpen }

// Pay makes the barrier for id's release, and now and then tries to open g.
func (g Gate) Pay(id sys.ID) {
	sys.Barrier()
	if !sample(&samplersOf(id).barriers) {
		return
	}
	if now := sys.Now(); now-time.Duration(shutAt[g].Get()) >= gateRest && canAffordFence(now) {
		g.Open()
	}
}

// Open opens g, whatever the budget. The fence must be ready.
func (g Gate) Open() {
	gateLatch.Lock()
	gates[g].Store(gateOpen)
	gateLatch.Unlock()
}

// Shut shuts g unless it is shut. Once the ticket's fence is over, each release
// behind g either can be seen, or will see all that the caller has stored.
func (g Gate) Shut() sys.Ticket {
	state := gates[g].Load()
	if state&(gateOpen|gateShutting) != 0 {
		gateLatch.Lock()
		state = gates[g].Load()
		if state == gateOpen {
			gates[g].Store(gateShutting)
			state = uint64(sys.NewTicket()) << ticketShift
			gates[g].Store(state)
			shutAt[g].Set(int64(sys.Now()))
		}
		gateLatch.Unlock()
	}
	return sys.Ticket(state >> ticketShift)
}

// afterRelease follows a light store that has released id's hold.
func (l *Lock) afterRelease(id sys.ID) {
	if sys.Tuned && !l.gate().IsOpen() {
		l.gate().Pay(id)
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

// exposeRelease is for a caller that has seen the lock held. When it returns,
// either that hold's release can be seen, or its releaser will see all that the
// caller has stored. The caller holds no latch.
func (l *Lock) exposeRelease() {
	if w := l.load(); sys.Tuned && !w.free() && w&careful == 0 {
		Fence(l.gate().Shut())
	}
}

// Lightened reports whether the lock's gate is open.
func (l *Lock) Lightened() bool { return l.gate().IsOpen() }

// Lighten opens the lock's gate, whatever the budget. The fence must be ready.
func (l *Lock) Lighten() { l.gate().Open() }
