package watch

import (
	"errors"
	"math"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

const us, ms = time.Microsecond, time.Millisecond

// Bounds has the longest wait in each bucket of a [Histogram], but for the last.
var Bounds = [...]time.Duration{
	10 * us, 25 * us, 50 * us, 100 * us, 250 * us, 500 * us, ms, 2500 * us, 5 * ms, 10 * ms,
	25 * ms, 50 * ms, 100 * ms, 250 * ms, 500 * ms, 1000 * ms, 2500 * ms, 5000 * ms, 10000 * ms,
}

// A Histogram counts waits by their length.
type Histogram [len(Bounds) + 1]uint64

// Bucket returns where a wait of this length is counted.
func Bucket(waited time.Duration) (i int) {
	for i < len(Bounds) && waited > Bounds[i] {
		i++
	}
	return i
}

// Count returns the number of waits.
func (h *Histogram) Count() (n uint64) {
	for _, count := range h {
		n += count
	}
	return n
}

// Reach returns the first bucket by which the fraction q of the waits, and at least
// one, has been counted. It reports false if there are none.
func (h *Histogram) Reach(q float64) (bucket int, ok bool) {
	all, seen := float64(h.Count()), uint64(0)
	for i, count := range h {
		if seen += count; seen > 0 && float64(seen)/all >= q {
			return i, true
		}
	}
	return 0, false
}

// Totals are the waits for some locks.
type Totals struct {
	Times   Histogram
	Waited  time.Duration // stops at the longest Duration
	Seconds float64       // a class's Waited, with no limit
	GaveUp  uint64
	Queued  int
}

// Add counts other's ended waits too. The two may be shared under a latch.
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
// different cores seldom share a line.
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

// Count has class count c as queued from since, unless it is already. A call can
// sleep in more than one line, and must reach Finish after the last.
func (c *Call) Count(class *Class, since time.Duration) {
	if c.tally == nil {
		tallies := class.tallies.Get()
		c.tally, c.since = &tallies[int(c.ID)&(len(tallies)-1)], since
		c.tally.queued.Add(1)
	}
}

// Finish ends the count, if there is one. It is given the call's result, and
// returns it.
func (c *Call) Finish(err error) error {
	if c.tally != nil {
		c.finish(err)
	}
	return err
}

func (c *Call) finish(err error) {
	t, waited := c.tally, sys.Since(c.since)
	c.tally = nil
	t.times[Bucket(waited)].Add(1)
	t.addWaited(waited)
	if err != nil && c.Ctx != nil && errors.Is(err, c.Ctx.Err()) {
		t.gaveUp.Add(1)
	}
	t.queued.Add(-1)
}
