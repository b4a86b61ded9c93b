package watch

import (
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

// CountQueued counts w's call among the queued calls of class, until [Wait.End].
//
//go:norace
func (w *Wait) CountQueued(class *Class) {
	if c := w.Call.Edit(); c.tally == nil {
		tallies := class.tallies.Get()
		c.tally, c.since = &tallies[int(c.ID)&(len(tallies)-1)], w.Since.Get()
		c.tally.queued.Add(1)
	}
}

// Prolong keeps the call that w was begun with counted past w's End, since it may have to sleep
// in another line. c must go on to one more Begin, or else to Finish.
//
//go:norace
func (c *Call) Prolong(w *Wait) {
	counted := w.Call.Edit()
	c.tally, c.since, counted.tally = counted.tally, counted.since, nil
}

// Finish records the length of c's wait, if c is counted.
func (c *Call) Finish() {
	if c.tally != nil {
		c.finish(false)
	}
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
