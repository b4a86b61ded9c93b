//go:build !explore

package sys

import "time"

// The scheduler keeps the goroutine that was woken last for the processor of the one that woke it.
// An idle processor takes any other goroutine at once, but that one only after a sleep of some 50 µs.
// So goroutines that wake each other in a chain, and then compute, would all share one processor.
// Sending each to the back of the run queue would spread them, but where all processors are busy
// every step would then take a whole round of the scheduler.
//
// Couriers give a wake-up both places. They are two goroutines: the far one is at the back of the run
// queue, and the near one is next on this processor. Whichever runs first unparks the sleeper, which
// then runs where that courier did. If that is the far one, the near one learns how much time was saved.
const (
	// couriersCost is the least saving for which couriers are worth starting. Each such
	// period that they save is a credit, which pays for one start in vain.
	couriersCost = 4 * time.Microsecond
	// mostSaved is the most that one start can save, since the scheduler would have moved the sleeper.
	mostSaved, mostCredit = 16, 32
	// With no credit, one wake-up in this many has couriers.
	tryCouriersEvery = 64
)

// couriers serve one [Parker].
type couriers struct {
	parker    *Parker
	far, near func() // kept, since a go statement would otherwise allocate
	// out is how many have yet to run. No more are sent until it is 0, since on a busy processor
	// the near ones can keep the far ones waiting, which would then pile up without limit.
	out   Uint64
	farAt time.Duration // when the far one ran
	habit *habit
}

// Relay is Unpark for a sleeper that is next in a chain. chain is an address by which to learn
// whether the callers soon give up their processors. Under the race detector a goroutine costs more
// than it could save.
func (p *Parker) Relay(chain uintptr) {
	h := habitAt(chain)
	if Race || !CanSpin() || !mayStart() || !h.wantsCouriers() || !p.sendCouriers(h) {
		p.Unpark()
	}
}

// sendCouriers has couriers unpark p, or reports false if one of its last two has yet to run.
func (p *Parker) sendCouriers(h *habit) (sent bool) {
	if p.couriers == nil {
		c := &couriers{parker: p}
		c.far, c.near = c.runFar, c.runNear
		p.couriers = c
	}
	c := p.couriers
	if !c.out.CompareAndSwap(0, 2) {
		return false
	}
	c.habit = h
	go c.far()
	go c.near()
	return true
}

func (c *couriers) runFar() {
	c.farAt = Now()
	c.deliver()
	noteID(Self())
}

func (c *couriers) runNear() {
	var saved time.Duration
	if c.out.Load() == 1 {
		saved = Since(c.farAt)
	}
	c.habit.learnSaved(saved)
	c.deliver()
}

func (c *couriers) deliver() {
	if c.out.Add(-1) == 1 {
		c.parker.Unpark()
	}
}

func (h *habit) wantsCouriers() bool {
	if h.credit.Get() > 0 {
		return true
	}
	h.relays.Set((h.relays.Get() + 1) % tryCouriersEvery)
	return h.relays.Get() == 0
}

func (h *habit) learnSaved(saved time.Duration) {
	if earned := int64(saved / couriersCost); earned > 0 {
		learn(&h.credit, min(h.credit.Get()+min(earned, mostSaved), mostCredit))
	} else {
		learn(&h.credit, max(h.credit.Get()-1, 0))
	}
}

// Displace sends the goroutine that the caller has just woken to the back of the run queue.
func Displace() {
	if mayStart() {
		go func() { noteID(Self()) }()
	}
}

// idsAreScarce says that a quarter of the goroutine numbers that an [ID] can hold have been used. Busy
// barriers on many cores could start enough goroutines to use up the rest within a year.
var idsAreScarce Flag

func noteID(id ID) {
	if id >= proxyBit/4 {
		idsAreScarce.Set(true)
	}
}

// mayStart reports whether a goroutine may be started only to steer the scheduler. In a seeded test
// the seed does that.
func mayStart() bool { return !idsAreScarce.Get() && !Repeatable.Get() }
