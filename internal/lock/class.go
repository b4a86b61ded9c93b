package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Bias is a class's policy on biasing.
type Bias int

// The policies.
const (
	BiasAdaptive Bias = iota // after a streak
	BiasEager                // to the first comer
	BiasOff                  // never, and no light releases either
)

// A Policy is the part of a class that never changes.
type Policy struct {
	Name                             string
	Fair                             bool
	Bias                             Bias
	RebiasThreshold, RevokeThreshold int
	Decay, StartupDelay              time.Duration
}

// A Class is a policy, and the state that its locks share.
type Class struct {
	// epoch rises to end every bias in the class at once. fenced follows it
	// once that has been fenced: a bias from before fenced can be taken over.
	epoch, fenced sys.Uint64
	// closed is nonzero once a bulk revoke has begun.
	closed sys.Uint64
	policy sys.Cell[Policy]
	born   sys.Cell[time.Duration]
	tag    sys.Cell[*check.Tag] // nil unless it is registered
	shared record
	_      [sys.CacheLine]byte

	latch       sys.Latch // orders bulk operations, and guards the next two
	revocations sys.Cell[int]
	rebiasedAt  sys.Cell[time.Duration]

	counters [numCounters]sys.Uint64
}

// A Counter is one of the things that a class counts.
type Counter int

// The counters.
const (
	Biases Counter = iota
	Revocations
	BulkRebiases
	BulkRevocations
	Lightenings
	LightLosses
	Inflations
	Deflations
	HandOffs
	Starvations // hand-offs to a starving entrant
	Waits
	NanosWaited
	numCounters
)

var (
	defaultClass = NewClass(Policy{})
	// TableClass is for locks that last only as long as they are in use, and so
	// can earn nothing.
	TableClass = NewClass(Policy{Bias: BiasOff})
)

// NewClass returns a class. One that is BiasEager needs its thresholds set.
func NewClass(p Policy) *Class {
	if settings.Env.NoBias {
		p.Bias = BiasOff
	}
	c := new(Class)
	c.policy.Set(p)
	c.born.Set(sys.Now())
	c.shared.class.Set(c)
	return c
}

// SetClass reports false, and changes nothing, if the lock has been used.
func (l *Lock) SetClass(c *Class) bool {
	q := l.latch()
	defer q.Unlock()
	var fresh mark.Word
	if _, ok := c.offersBias(); ok && c.started() {
		fresh = mark.Biased
	}
	if w := l.load(); w&^mark.Biased != 0 || !l.swap(w, fresh) {
		return false
	}
	l.record.Store(&c.shared)
	return true
}

// started reports whether the start-up delay is over. With none it reads no
// clock, since a testing/synctest bubble's is behind the one outside.
func (c *Class) started() bool {
	delay := c.policy.Get().StartupDelay
	return delay == 0 || sys.Now()-c.born.Get() >= delay
}

// offersBias reports whether a lock may be biased without a streak, and in
// which epoch.
func (c *Class) offersBias() (epoch uint64, ok bool) {
	// A bulk revoke sets closed before it raises the epoch, so the epoch that
	// is read first is one that it will end.
	epoch = c.epoch.Load()
	return epoch, c.policy.Get().Bias == BiasEager && c.closed.Load() == 0 && sys.WantFence()
}

// noteRevocation counts a revocation, and carries out the bulk operation that
// this makes due, if any. It reports whether it has fenced.
func (c *Class) noteRevocation(needsFence bool) (fenced bool) {
	c.count(Revocations, 1)
	p := c.policy.Get()
	c.latch.Lock()
	defer c.latch.Unlock()
	if p.Bias != BiasEager {
		// Under pressure, one fence pays for all the biases that have been
		// earned so far. Those that are still in use renew themselves.
		if !needsFence {
			return false
		}
		if biasMode.noteLoss(); biasMode.pressure() == 0 {
			return false
		}
		return c.endEpoch()
	}
	if c.closed.Load() != 0 {
		return false
	}
	n := c.revocations.Get()
	if n >= p.RebiasThreshold && sys.Now()-c.rebiasedAt.Get() >= p.Decay {
		n = 0
	}
	n++
	c.revocations.Set(n)
	switch n {
	case p.RevokeThreshold:
		c.closed.Store(1)
		c.count(BulkRevocations, 1)
	case p.RebiasThreshold:
		c.rebiasedAt.Set(sys.Now())
		c.count(BulkRebiases, 1)
	default:
		return false
	}
	return c.endEpoch()
}

// endEpoch makes every bias in the class lapse. The caller holds c.latch.
func (c *Class) endEpoch() (fenced bool) {
	epoch := c.epoch.Add(1)
	sys.Fence()
	c.fenced.Store(epoch)
	return true
}

// Name returns the name that the class was given.
func (c *Class) Name() string { return c.policy.Get().Name }

// Fair reports whether the class grants in order of arrival.
func (c *Class) Fair() bool { return c.policy.Get().Fair }

// Count returns the value of a counter.
func (c *Class) Count(which Counter) uint64 { return c.counters[which].Load() }

// counts is false for the built-in classes, whose counters nobody can read and
// every core would fight over.
func (c *Class) counts() bool { return c != defaultClass && c != TableClass }

func (c *Class) count(which Counter, n int64) {
	if c.counts() {
		c.counters[which].Add(n)
	}
}

// NoteWait counts a wait that began at since and has just ended.
func (c *Class) NoteWait(since time.Duration) {
	if c.counts() {
		c.count(Waits, 1)
		c.count(NanosWaited, int64(sys.Now()-since))
	}
}
