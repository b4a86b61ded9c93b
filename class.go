package synchronized

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/private"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Bias is a policy on when a lock comes to favour one goroutine. The favoured
// goroutine locks and unlocks with no atomic read-modify-write. The first other
// goroutine to want the lock pays some microseconds to revoke the bias, with a fence:
// a system call that makes each core that runs the process publish its writes.
//
// Locks in a BiasEager class change [State] as objects do in HotSpot 17 with
// -XX:+UseBiasedLocking. Here goroutines G and H take turns at one lock:
//
//	                                       BiasEager  BiasOff
//	the lock is new                        biasable   unlocked
//	G is inside                            biased     thin
//	G has left                             biased     unlocked
//	G is inside again, or has re-entered   biased     thin
//	G has left, and H is inside            thin       thin
//	H has left                             unlocked   unlocked
//	G is inside                            thin       thin
//	G is inside, and H is queued or waits  inflated   inflated
//
// The class counts the revocations of its locks: see [ClassOptions]. At the 20th, a bulk
// rebias makes every bias lapse, and the next goroutine to take such a lock gets it with
// no fence and no count. So if G locks each of 100 locks and then H does, H finds the
// first 20 thin and the rest biased to itself. At the 40th, a bulk revoke ends bias in
// the class: a third goroutine finds all 100 thin, and a new lock starts unlocked.
//
// Three things differ from HotSpot by design. [IdentityHash], and a Notify with no
// waiter, leave the state alone. The lock whose revocation is the 20th may be left thin
// or biased. An inflated lock drops its queues as soon as it is idle.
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
	// Otherwise newcomers may overtake the first in the queue for about a millisecond.
	Fair bool
	Bias Bias
	// ShowKeys has reports, dumps and profiles print the keys of a [Keyed] or an
	// [RWKeyed]. Otherwise a key appears as its type and a digest, which differs
	// from one process to the next. A printed key is cut at about 100 bytes. Its
	// String method isn't called, and its pointers aren't followed.
	ShowKeys bool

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
type Class struct{ c sys.Cell[*lock.Class] }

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
	c := lock.NewClass(name, opts.ShowKeys, lock.Policy{
		Fair:            opts.Fair,
		Bias:            lock.Bias(opts.Bias),
		RebiasThreshold: cmp.Or(opts.RebiasThreshold, 20),
		RevokeThreshold: cmp.Or(opts.RevokeThreshold, 40),
		Decay:           cmp.Or(opts.Decay, 25*time.Second),
		StartupDelay:    opts.StartupDelay,
	})
	return public(c)
}

func init() {
	private.NewClass = func(name string, showKeys bool) any { return public(lock.NewPrivateClass(name, showKeys)) }
}

// public returns the one Class that stands for c.
func public(c *lock.Class) *Class {
	if known, ok := c.Public.Get().(*Class); ok {
		return known
	}
	made := new(Class)
	made.c.Set(c)
	return c.Public.Keep(made).(*Class)
}

// Classes returns the default class, which counts the waits for every lock that
// was given no other, and then those from [NewClass], oldest first. A class leaves
// the list once the garbage collector finds that no lock or variable refers to it.
func Classes() []*Class {
	all := []*Class{public(lock.Default())}
	for _, c := range lock.Classes() {
		all = append(all, public(c))
	}
	return all
}

// Name returns the name that c was made with. That of the default class is "default".
func (c *Class) Name() string {
	if c.engine() == lock.Default() {
		return names.DefaultClass
	}
	return c.engine().Name()
}

// Stats are a class's counters since it was made. The default class leaves the
// first four at zero.
//
// A wait is a lock call that had to queue. One that got in by spinning is none, and
// nor is a wait for a condition, or the return of a waiter that was moved from there
// to the lock's queue, as Notify does.
type Stats struct {
	Revocations     uint64        // biases ended one at a time
	BulkRebiases    uint64        // times that RebiasThreshold was reached
	BulkRevocations uint64        // times that RevokeThreshold was: 0 or 1
	Inflations      uint64        // times that a lock came to have queues
	Waits           uint64        // waits that have ended, with or without the lock
	TimeWaited      time.Duration // how long they lasted, in all; it stops at the longest Duration
	GaveUp          uint64        // those of them that a context ended
	Queued          int           // waits that are going on now
	WaitTimes       Histogram     // the Waits by their length
}

// A Histogram counts waits by their length. Element i counts those that were longer
// than Bound(i-1) and no longer than Bound(i).
type Histogram [len(watch.Histogram{})]uint64

// Bound returns the longest wait that element i counts. The bounds run from 10 µs
// to 10 s in steps of 1, 2.5 and 5, and the last is the longest Duration.
func (h Histogram) Bound(i int) time.Duration {
	if i == len(h)-1 {
		return math.MaxInt64
	}
	return watch.Bounds[i]
}

// Quantile returns the least Bound that the fraction q of the waits stayed within:
// 0.99 gives the 99th percentile, rounded up. It returns 0 if there were no waits,
// and panics unless q is from 0 to 1.
func (h Histogram) Quantile(q float64) time.Duration {
	if !(q >= 0 && q <= 1) {
		panic(fmt.Errorf("synchronized: Quantile(%v); use a fraction from 0 to 1, such as 0.99", q))
	}
	if i, ok := (*watch.Histogram)(&h).Reach(q); ok {
		return h.Bound(i)
	}
	return 0
}

// Stats reads the class's counters, one after another. It doesn't stop the world.
func (c *Class) Stats() Stats {
	e := c.engine()
	waits := e.Watched().Totals()
	return Stats{
		Revocations:     e.Count(lock.Revocations),
		BulkRebiases:    e.Count(lock.BulkRebiases),
		BulkRevocations: e.Count(lock.BulkRevocations),
		Inflations:      e.Count(lock.Inflations),
		Waits:           waits.Times.Count(),
		TimeWaited:      waits.Waited,
		GaveUp:          waits.GaveUp,
		Queued:          waits.Queued,
		WaitTimes:       Histogram(waits.Times),
	}
}

func (c *Class) engine() *lock.Class {
	if c == nil || c.c.Get() == nil {
		panic(errors.New("synchronized: nil or zero Class; make one with NewClass"))
	}
	return c.c.Get()
}

func setClass(l interface{ SetClass(*lock.Class) bool }, c *Class) {
	if !l.SetClass(c.engine()) {
		panic(fmt.Errorf("synchronized: SetClass(%q) on a lock that has been used; call it before the first lock", c.Name()))
	}
}
