package sys

// A Ticket stands for the first fence that begins after the ticket was taken.
// The zero Ticket needs no fence.
type Ticket uint64

var fences struct {
	begun, done Uint64
	latch       Latch // held by the one goroutine that fences
}

// NewTicket returns a ticket for the caller's stores so far.
func NewTicket() Ticket {
	if !Tuned {
		return 0
	}
	return Ticket(fences.begun.Load() + 1)
}

// Fenced reports whether t's fence is over.
func (t Ticket) Fenced() bool { return t == 0 || fences.done.Load() >= uint64(t) }

// Fence is the partner of [Uint64.StoreLight]. If one goroutine stores X lightly
// and then loads Y, while another stores Y, takes a ticket, calls Fence and loads
// X, at least one of them sees the other's store.
//
// Any goroutine may call it with the ticket, and one fence serves every ticket
// taken before it. It reports whether this call made that fence, which takes
// microseconds and interrupts every core, so the caller must hold no latch.
func Fence(t Ticket) (made bool) {
	if t.Fenced() {
		return false
	}
	fences.latch.Lock()
	defer fences.latch.Unlock()
	if t.Fenced() {
		return false
	}
	n := fences.begun.Add(1)
	fenceAllCores()
	fences.done.Store(n)
	return true
}

// Fences returns how many have been made.
func Fences() uint64 { return fences.done.Load() }

// A FenceState says whether the kernel makes fences for this process.
type FenceState uint64

// The states. They only move down this list.
const (
	FenceUnasked FenceState = iota
	FenceAsked              // The answer takes several milliseconds.
	FenceReady
	FenceRefused // If it was ready before, each fence now stops the world.
)
