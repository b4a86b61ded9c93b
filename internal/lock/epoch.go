package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// An epoch is the period from one bulk operation on a class to the next, and each bias is
// in one. When an epoch ends, its biases lapse. A lapsed bias that is idle can be taken
// over, and doesn't count as a revocation.
type epoch struct {
	limit  sys.Uint64           // above any hold count until the epoch ends, and then 0
	ticket sys.Cell[sys.Ticket] // taken after the limit became 0, and before the next epoch began
	_      [sys.CacheLine - 16]byte
}

func newEpoch() *epoch {
	e := new(epoch)
	e.limit.Store(MaxHolds + 1)
	return e
}

// epochs is the part of a class that the bulk operations use.
type epochs struct {
	epoch       sys.Pointer[epoch]
	bulkRevoked sys.Uint64 // nonzero once a bulk revoke has begun

	latch       sys.SpinLatch // orders bulk operations, and guards the rest
	revocations sys.Cell[int]
	rebiasedAt  sys.Cell[time.Duration]
}

// offersBias reports whether a lock may be biased without a streak.
func (c *Class) offersBias() bool {
	return c.policy.Get().Bias == BiasEager && c.bulkRevoked.Load() == 0 && sys.WantFence() != sys.FenceRefused
}

// noteRevocation counts a revocation, and carries out the bulk rebias or bulk revoke that
// the count makes due, if any.
func (c *Class) noteRevocation(needsFence bool) {
	c.count(Revocations, 1)
	p := c.policy.Get()
	c.latch.Lock()
	defer c.latch.Unlock()
	if p.Bias != BiasEager {
		// The budget is spent, so end the epoch: this one fence then serves the revokers of
		// all the biases that have been earned so far. A bias that is still in use joins
		// the new epoch at its next entry.
		if needsFence && inDebt(sys.Now()) {
			c.endEpoch()
		}
		return
	}
	if c.bulkRevoked.Load() != 0 {
		return
	}
	n := c.revocations.Get()
	if n >= p.RebiasThreshold && sys.Now()-c.rebiasedAt.Get() >= p.Decay {
		n = 0
	}
	n++
	c.revocations.Set(n)
	switch n {
	case p.RevokeThreshold:
		c.bulkRevoked.Store(1)
		c.count(BulkRevocations, 1)
		c.endEpoch()
	case p.RebiasThreshold:
		c.rebiasedAt.Set(sys.Now())
		c.count(BulkRebiases, 1)
		c.endEpoch()
	}
}

// endEpoch makes all of the class's biases lapse. It takes a ticket, but leaves the fence
// to the first revoker that needs it. The caller holds c.latch.
func (c *Class) endEpoch() {
	e := c.epoch.Load()
	e.limit.Store(0)
	e.ticket.Set(sys.NewTicket())
	c.epoch.Store(newEpoch())
}
