package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// An epoch is a class's biases from one bulk operation to the next. Once it has
// ended they have lapsed: one that is idle can be taken over, and isn't counted.
type epoch struct {
	limit  sys.Uint64           // above any hold count until it ends, and then 0
	ticket sys.Cell[sys.Ticket] // taken after that, and before the next epoch began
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

// noteRevocation counts one, and carries out the bulk operation that this makes
// due, if any.
func (c *Class) noteRevocation(needsFence bool) {
	c.count(Revocations, 1)
	p := c.policy.Get()
	c.latch.Lock()
	defer c.latch.Unlock()
	if p.Bias != BiasEager {
		// With the budget spent, this fence pays for all the biases that have been
		// earned so far. Those that are still in use renew themselves.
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

// endEpoch leaves the fence to the first revoker that needs it. The caller holds c.latch.
func (c *Class) endEpoch() {
	e := c.epoch.Load()
	e.limit.Store(0)
	e.ticket.Set(sys.NewTicket())
	c.epoch.Store(newEpoch())
}
