package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A release stores the word and then reads the signal. A sleeper raises the signal and then
// reads the word. At least one must see the other's store, or the sleeper is never woken.
// But the release's store is light, so its read can overtake it. A gate is a flag that says
// which side pays to prevent that:
//
//   - While the lock's gate is shut, the release makes a barrier between its store and its
//     read.
//   - While the gate is open, the release makes none. A sleeper must shut the gate and
//     fence.
//
// The release reads the gate after its store and before the signal. If it finds the gate
// open, there are two cases. Either it read the gate before the sleeper's fence, and that
// fence exposes its store. Or the gate has been opened again since, which was after the
// signal was raised, and so the release sees the signal.
//
// Locks share gates by address. That keeps the state out of the lock, so that an idle Mutex
// is all zeros, and it makes one fence enough for any number of holds.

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
	gateLatch sys.SpinLatch       // held to change any gate
	shutAt    [gateCount]sys.Hint // when each gate was last shut
)

// gateRest is the least time that a gate stays shut, so that one contended lock can't use
// up the whole budget of fences. Gates count as shut when the process starts, so that they don't
// make a short program ask for fences, which would put off its exit by some 10 ms.
const gateRest = 10 * time.Millisecond

// A Gate is the index of one gate.
type Gate uint8

// GateOf returns the gate of a table's lock, which has a hash in place of an address.
func GateOf(hash uint64) Gate { return Gate(sys.Stripe(hash, gateBits)) }

// Gate returns the lock's gate.
func (l *Lock) Gate() Gate { return Gate(l.Address() / sys.CacheLine) }

// IsOpen reports whether g is open. A release calls it just after its light store, and must
// go on to call PayBarrier if g is not.
func (g Gate) IsOpen() bool { return gates[g].LoadLight() == gateOpen }

// PayBarrier makes the barrier for id's release behind a gate that is not open. Now and
// then it also opens g, if g has been shut for long enough and the budget allows another
// fence.
func (g Gate) PayBarrier(id sys.ID) {
	if !barrier(id) {
		samplersOf(id).barriers.Set(0)
		g.openIfRested()
	}
}

// barrier makes and counts a barrier for id. Now and then it reports false, and the caller must go on to
// call PayBarrier, which is too large to inline.
func barrier(id sys.ID) (done bool) {
	return sys.CountBarrier(&samplersOf(id).barriers) < samplePeriod
}

func (g Gate) openIfRested() {
	switch now, shut := sys.Now(), time.Duration(shutAt[g].Get()); {
	case shut < 0:
		shutAt[g].Set(int64(now)) // It was shut by the clock of a testing/synctest bubble.
	case now-shut >= gateRest && canAffordFence(now):
		g.Open()
	}
}

// Open opens g, whatever the budget. [sys.WantFence] must have returned FenceReady.
func (g Gate) Open() {
	gateLatch.Lock()
	gates[g].Store(gateOpen)
	gateLatch.Unlock()
}

// Shut shuts g unless it is shut already. Once the fence of the returned ticket is over,
// each release behind g either is visible to the caller, or will see all that the caller
// has stored.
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

// exposeRelease is the sleeper's side of the gate, for a caller that has seen the lock
// held. When it returns, either that hold's release is visible, or the releaser will see
// all that the caller has stored. The caller holds no latch.
func (l *Lock) exposeRelease() {
	if w := l.load(); sys.Tuned && !w.free() && w&careful == 0 {
		Fence(l.Gate().Shut())
	}
}
