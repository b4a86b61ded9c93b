package check

import (
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A goroutine may take a Mutex and pass the hold to another. What it locks after
// that is in no order with the Mutex, but only the release shows that the hold
// has moved. So edges from such a hold are taken back then, and later holds that
// are taken by the same calls start none.

// A fate is what has come of a hold that edges start from. Its fields are used aside.
type fate struct {
	handed  sys.Cell[bool]     // another goroutine released it
	known   sys.Cell[[]uint64] // what the checker knows by way of it
	reports sys.Cell[[]uint64] // the serials of those that rest on it
}

// maxRemembered bounds fate.known, for a hold under which locks come and go.
const maxRemembered = 64

// fated returns h.use for a hold that an edge is to start from, and gives the hold a fate
// if need be. The caller has the latch.
func (h *hold) fated() use {
	if h.fate.Get() == nil {
		h.fate.Set(new(fate))
	}
	return h.use()
}

// remember puts hash in c.known, for as long as f is not retracted. It is called aside.
func (c *Checker) remember(hash uint64, f *fate) {
	if f.handed.Get() {
		return
	}
	c.slot(hash).Store(hash)
	if len(f.known.Get()) < maxRemembered {
		f.known.Set(append(f.known.Get(), hash))
	}
}

func (c *Checker) handingSlot(trace stack.Trace) (slot *sys.Uint64, hash uint64) {
	hash = trace.Hash()
	return &c.handing[sys.Stripe(hash, handingBits)], hash
}

// passesOn reports whether another goroutine has released a hold that was taken at trace.
func (c *Checker) passesOn(trace stack.Trace) bool {
	slot, hash := c.handingSlot(trace)
	return slot.Load() == hash
}

// handedOn reports whether holds like h have been seen to pass to other
// goroutines, so that its taker may well be done with it.
func (c *Checker) handedOn(h *hold) bool {
	return c.passesOn(h.trace.Get()) || h.id.Get().IsProxy() && h.lock.Get().keyed().handed.Load() != 0
}

// noteHandOff learns from h, which another goroutine is releasing, and returns
// its fate if it has one. The caller has the latch.
func (c *Checker) noteHandOff(h *hold) *fate {
	slot, hash := c.handingSlot(h.trace.Get())
	slot.Store(hash)
	if h.id.Get().IsProxy() {
		h.lock.Get().keyed().handed.Store(1)
	}
	return h.fate.Get()
}

// retract takes back the edges and the reports that rest on a hold which another goroutine
// has released.
func (c *Checker) retract(f *fate) {
	c.aside(func() *report.Report {
		f.handed.Set(true)
		for _, hash := range f.known.Get() {
			c.slot(hash).CompareAndSwap(hash, 0)
		}
		if report.Withdraw != nil {
			for _, serial := range f.reports.Get() {
				report.Withdraw(serial)
			}
		}
		return nil
	})
}
