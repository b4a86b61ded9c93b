//go:build !explore

package sys

import "time"

// The scheduler keeps the goroutine that was woken last for the processor of the one that woke it.
// An idle processor takes any other goroutine at once, but that one only after a sleep of some 50 µs.
// So goroutines that wake each other in a chain, and then compute, would all share one processor.
// Sending each to the back of the run queue would spread them, but where all processors are busy
// every step would then take a whole round of the scheduler.
//
// Couriers give a wake-up both places. They are two goroutines, one at the back of the run queue and
// one that is next on this processor. Whichever runs first unparks the sleeper, which then runs where
// that courier did. The second one also learns how long the sleeper would have waited here.
const (
	// couriersCost is the least wait for the sake of which couriers are worth starting. Each such
	// period that they save pays for one start in vain.
	couriersCost = 4 * time.Microsecond
	// mostSaved is the most periods that one start can save, since the scheduler would have moved the sleeper.
	mostSaved, mostCredit = 16, 32
	// restFor is how many wake-ups go without couriers once these have no credit left.
	restFor = 64
)

// couriers serve one [Parker]. The courier that comes second may run at any later time, even during
// another goroutine's sleep. At most it then delivers a later wake-up.
type couriers struct {
	parker    *Parker
	owed      Uint64 // 1 from a Relay until a courier takes the wake-up
	far, near func() // kept, since a go statement would otherwise allocate
	sentAt    Hint
	habit     Pointer[habit]
}

// Relay is Unpark for a sleeper that is next in a chain. chain is an address by which to learn
// whether the callers soon give up their processors.
//
// There are no couriers in a testing/synctest bubble, since a late one could wake a sleeper that
// is in another.
func (p *Parker) Relay(chain uintptr) {
	h := habitAt(chain)
	if credit := h.couriers.Get(); credit < 0 {
		h.couriers.Set(credit + 1)
		p.Unpark()
	} else if Race || !CanSpin() || Repeatable.Get() || InBubble() {
		p.Unpark()
	} else {
		p.sendCouriers(h)
	}
}

func (p *Parker) sendCouriers(h *habit) {
	if p.couriers == nil {
		c := &couriers{parker: p}
		c.far, c.near = c.deliver, c.timeAndDeliver
		p.couriers = c
	}
	c := p.couriers
	c.habit.StoreLight(h)
	c.owed.Store(1)
	go c.far()
	c.sentAt.Set(int64(Now())) // Starting the first may have woken a thread, which is slow.
	go c.near()
}

func (c *couriers) deliver() {
	if c.owed.CompareAndSwap(1, 0) {
		c.parker.Unpark()
	}
}

func (c *couriers) timeAndDeliver() {
	c.habit.Load().learnWait(Since(time.Duration(c.sentAt.Get())))
	c.deliver()
}

// learnWait records that a sleeper would have waited so long for its waker's processor.
func (h *habit) learnWait(waited time.Duration) {
	switch credit := h.couriers.Get(); {
	case waited >= couriersCost:
		h.couriers.Set(min(max(credit, 0)+min(int64(waited/couriersCost), mostSaved), mostCredit))
	case credit > 0:
		h.couriers.Set(credit - 1)
	default:
		h.couriers.Set(-restFor)
	}
}

// Displace sends the goroutine that the caller has just woken to the back of the run queue.
func Displace() {
	if !Repeatable.Get() {
		go func() {}()
	}
}
