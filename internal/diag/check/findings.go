package check

import (
	"fmt"
	"hash/maphash"
	"slices"
	"unique"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

var lastSerial sys.Uint64

// finding returns the report on some edges, or nil if their lines of code have had all the
// reports of this sort that anyone wants. It is called aside.
func (c *Checker) finding(sort uint64, edges []*edge, explain func([]*edge) *report.Report) *report.Report {
	signature := mix(c.signature(edges), sort)
	before := c.reported[signature]
	if before > 0 && report.Tap == nil || before == report.MaxRepeats {
		return nil
	}
	if len(c.reported) == maxReported {
		clear(c.reported)
	}
	c.reported[signature] = before + 1
	watch.Subscribe()
	r := explain(edges)
	r.Repeat, r.Serial = before > 0, lastSerial.Add(1)
	for _, e := range edges {
		r.Parties = append(r.Parties, e.party())
		e.fate.reports.Set(append(e.fate.reports.Get(), r.Serial))
	}
	return r
}

// signature is the same for all cycles that the same lines make, as one function
// can with any number of a million objects.
func (c *Checker) signature(edges []*edge) (sum uint64) {
	var lines []uint64
	for _, e := range edges {
		lines = append(lines, mix(c.site(e.heldAt), c.site(e.at)))
	}
	slices.Sort(lines)
	for _, pair := range slices.Compact(lines) {
		sum = mix(sum, pair)
	}
	return sum
}

// site hashes the line of the user's at which a trace was taken.
func (c *Checker) site(trace unique.Handle[stack.Trace]) uint64 {
	hash, ok := c.sites[trace]
	if ok {
		return hash
	}
	if frames := trace.Value().Frames(); len(frames) > 0 {
		hash = mix(maphash.String(seed, frames[0].File), uint64(frames[0].Line))
	}
	if len(c.sites) == maxReported {
		clear(c.sites)
	}
	c.sites[trace] = hash
	return hash
}

func inversion(cycle []*edge) *report.Report {
	r := &report.Report{Kind: report.OrderInversion}
	classes := false
	for _, e := range cycle {
		from, _ := vertices(e.held, e.wanted)
		classes = classes || from.id != e.held.id
	}
	what := "Two locks are taken in both orders"
	if len(cycle) > 2 {
		what = fmt.Sprintf("%d locks are taken in an order that makes a circle", len(cycle))
	}
	r.Cause = what + ", so this code may deadlock. Take them in one order everywhere.\n" +
		"No common lock keeps the sides apart. A channel may, which this check can't see."
	if classes {
		r.Cause += "\nThe locks of a class count as one."
	}
	return r
}

func secondRead([]*edge) *report.Report {
	return &report.Report{
		Kind: report.RecursiveRead,
		Cause: "A goroutine asked for a read lock that it already holds. If a writer comes between the two calls,\n" +
			"each waits for the other. Take the read lock once, or use an RWMonitor.",
	}
}
