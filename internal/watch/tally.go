package watch

import (
	"errors"
	"math"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Totals are the waits for some locks.
type Totals struct {
	Times   Histogram
	Waited  time.Duration // stops at the longest Duration
	Seconds float64       // a class's Waited, with no limit
	GaveUp  uint64
	Queued  int
}

// Add adds other's ended waits to t. The race detector can't see the latch that may guard
// the two, so Add is hidden from it.
//
//go:norace
func (t *Totals) Add(other *Totals) {
	t.Waited += other.Waited
	t.GaveUp += other.GaveUp
	for i := range t.Times {
		t.Times[i] += other.Times[i]
	}
}

// A tally is a class's totals for some of the goroutines, so that those on
// different cores seldom share a cache line.
type tally struct {
	queued, nanos, gaveUp sys.Uint64 // nanos is a float64, since many long waits overflow an integer
	times                 [len(Histogram{})]sys.Uint64
	_                     uint64 // makes three cache lines
}

// NewClass returns a class that counts in this many stripes, a power of two.
func NewClass(stripes int) *Class {
	c := new(Class)
	c.tallies.Set(make([]tally, stripes))
	return c
}

// Totals reads the counters, one after another.
func (c *Class) Totals() (sum Totals) {
	tallies, nanos := c.tallies.Get(), 0.0
	for i := range tallies {
		t := &tallies[i]
		sum.Queued += int(t.queued.Load())
		sum.GaveUp += t.gaveUp.Load()
		nanos += math.Float64frombits(t.nanos.Load())
		for bucket := range t.times {
			sum.Times[bucket] += t.times[bucket].Load()
		}
	}
	sum.Seconds, sum.Waited = nanos/1e9, math.MaxInt64
	if nanos < math.MaxInt64 {
		sum.Waited = time.Duration(nanos)
	}
	return sum
}

func (t *tally) addWaited(waited time.Duration) {
	for added := waited <= 0; !added; {
		old := t.nanos.Load()
		added = t.nanos.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+float64(waited)))
	}
}

// CountQueued counts c among the queued calls of class, from the time since. A call can
// sleep in more than one line but is counted only once, so it must reach Finish after the
// last.
//
//go:norace
func (c *Call) CountQueued(class *Class, since time.Duration) {
	if c.tally == nil {
		tallies := class.tallies.Get()
		c.tally, c.since = &tallies[int(c.ID)&(len(tallies)-1)], since
		c.tally.queued.Add(1)
	}
}

// Finish records the length of c's wait, if CountQueued has counted it. err is the call's
// result, which Finish returns.
func (c *Call) Finish(err error) error {
	if c.tally != nil {
		c.finish(err != nil && c.Ctx != nil && errors.Is(err, c.Ctx.Err()))
	}
	return err
}

// Finish is End and [Call.Finish], for a call that is counted in w's own Call.
func (w *Wait) Finish(got bool) error {
	w.Call.Edit().finish(!got && !w.Doomed())
	return w.End(got)
}

//go:norace
func (c *Call) finish(gaveUp bool) {
	t, waited := c.tally, sys.Since(c.since)
	c.tally = nil
	t.times[Bucket(waited)].Add(1)
	t.addWaited(waited)
	if gaveUp {
		t.gaveUp.Add(1)
	}
	t.queued.Add(-1)
}
