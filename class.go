package synchronized

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-synchronized/synchronized/internal/lock"
)

// Bias is a policy on when a lock comes to favour one goroutine. The favoured
// goroutine locks and unlocks with no atomic read-modify-write. The first other
// goroutine to want the lock pays some microseconds to revoke the bias.
type Bias int

const (
	// BiasAdaptive biases a lock after one goroutine has taken it some
	// thousands of times in a row, and asks for a longer streak after each
	// revocation. It suits any pattern of use.
	BiasAdaptive = Bias(lock.BiasAdaptive)
	// BiasEager biases a lock to the first goroutine that takes it, as HotSpot
	// did. It suits objects that mostly stay with one goroutine.
	BiasEager = Bias(lock.BiasEager)
	// BiasOff never biases, and never causes a fence.
	BiasOff = Bias(lock.BiasOff)
)

// ClassOptions configure a [Class]. The zero value is how a lock behaves when
// it has no class, except that a mutex is biased only if it has one.
type ClassOptions struct {
	// Fair grants the lock in order of arrival, at a cost in throughput.
	// Otherwise newcomers may overtake a waiter for about a millisecond.
	Fair bool
	Bias Bias

	// The rest apply to BiasEager, which counts revocations across the class.
	// At RebiasThreshold (zero: 20) every bias in the class lapses, and goes to
	// the next goroutine that takes the lock. At RevokeThreshold (zero: 40) the
	// class stops biasing for good; if that is the lower, no bulk rebias comes.
	RebiasThreshold, RevokeThreshold int
	// A count between the thresholds returns to zero once Decay (zero: 25 s)
	// has passed since the bulk rebias. A lock that is given its class within
	// StartupDelay of NewClass is not biased.
	Decay, StartupDelay time.Duration
}

// A Class is a policy and a set of counters that locks share, as the objects of
// one Java class do. Make one with [NewClass].
type Class struct{ c *lock.Class }

// NewClass returns a class, which reports and snapshots call by name. It panics
// if an option is negative or Bias is unknown.
func NewClass(name string, opts ClassOptions) *Class {
	switch {
	case opts.Bias < BiasAdaptive || opts.Bias > BiasOff:
		panic(fmt.Errorf("synchronized: class %q: Bias is %d; use BiasAdaptive, BiasEager or BiasOff", name, opts.Bias))
	case opts.RebiasThreshold < 0 || opts.RevokeThreshold < 0:
		panic(fmt.Errorf("synchronized: class %q: RebiasThreshold is %d and RevokeThreshold is %d; neither may be negative",
			name, opts.RebiasThreshold, opts.RevokeThreshold))
	case opts.Decay < 0 || opts.StartupDelay < 0:
		panic(fmt.Errorf("synchronized: class %q: Decay is %v and StartupDelay is %v; neither may be negative",
			name, opts.Decay, opts.StartupDelay))
	}
	c := lock.NewClass(name, lock.Policy{
		Fair:            opts.Fair,
		Bias:            lock.Bias(opts.Bias),
		RebiasThreshold: cmp.Or(opts.RebiasThreshold, 20),
		RevokeThreshold: cmp.Or(opts.RevokeThreshold, 40),
		Decay:           cmp.Or(opts.Decay, 25*time.Second),
		StartupDelay:    opts.StartupDelay,
	})
	return &Class{c}
}

// Stats are a class's counters since it was made.
type Stats struct {
	Revocations     uint64        // biases ended one at a time
	BulkRebiases    uint64        // times that RebiasThreshold was reached
	BulkRevocations uint64        // times that RevokeThreshold was: 0 or 1
	Inflations      uint64        // times that a lock came to have queues
	Waits           uint64        // finished calls that had to queue for a lock
	TimeWaited      time.Duration // how long they queued, in all
}

// Stats reads the class's counters, one after another.
func (c *Class) Stats() Stats { return statsOf(c.engine()) }

func statsOf(c *lock.Class) Stats {
	return Stats{
		Revocations:     c.Count(lock.Revocations),
		BulkRebiases:    c.Count(lock.BulkRebiases),
		BulkRevocations: c.Count(lock.BulkRevocations),
		Inflations:      c.Count(lock.Inflations),
		Waits:           c.Count(lock.Waits),
		TimeWaited:      time.Duration(c.Count(lock.NanosWaited)),
	}
}

func (c *Class) engine() *lock.Class {
	if c == nil || c.c == nil {
		panic(errors.New("synchronized: nil or zero Class; make one with NewClass"))
	}
	return c.c
}

func setClass(l interface{ SetClass(*lock.Class) bool }, c *Class) {
	if !l.SetClass(c.engine()) {
		panic(fmt.Errorf("synchronized: SetClass(%q) on a lock that has been used; call it before the first lock", c.c.Name()))
	}
}
