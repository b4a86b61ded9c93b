package prom

import (
	"strings"
	"sync"
	"weak"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// counts are what is exported of a class. They don't come from its Stats, whose time
// waited stops at the longest Duration.
type counts struct {
	watch.Totals
	inflations, revocations, bulkRebiases, bulkRevocations uint64
}

func countsOf(c *lock.Class) counts {
	return counts{c.Watched().Totals(), c.Count(lock.Inflations), c.Count(lock.Revocations), c.Count(lock.BulkRebiases), c.Count(lock.BulkRevocations)}
}

func nameOf(c *lock.Class) string {
	if c == lock.Default() {
		return names.DefaultClass
	}
	return strings.ToValidUTF8(c.Name(), "\uFFFD") // Any other label would fail the scrape.
}

// A ledger sums the classes by name. It adds each class's growth to the sum, so that
// the sum doesn't fall when a class is freed, which Prometheus would take for a restart.
type ledger struct {
	mu   sync.Mutex
	last map[weak.Pointer[lock.Class]]counts
	sums map[string]counts
}

// read returns the sums of the names that have a class. Nothing changes the map afterwards.
func (l *ledger) read() map[string]counts {
	l.mu.Lock()
	defer l.mu.Unlock()
	last, sums := map[weak.Pointer[lock.Class]]counts{}, map[string]counts{}
	for _, c := range append(lock.Classes(), lock.Default()) {
		name := nameOf(c)
		sum, begun := sums[name]
		if !begun {
			sum = l.sums[name]
			sum.Queued = 0 // A gauge has no history.
		}
		id := weak.Make(c)
		last[id] = countsOf(c)
		sums[name] = grown(sum, l.last[id], last[id])
	}
	l.last, l.sums = last, sums
	return sums
}

// grown adds to sum the growth of one class.
func grown(sum, before, now counts) counts {
	sum.revocations += now.revocations - before.revocations
	sum.bulkRebiases += now.bulkRebiases - before.bulkRebiases
	sum.bulkRevocations += now.bulkRevocations - before.bulkRevocations
	sum.inflations += now.inflations - before.inflations
	sum.Seconds += now.Seconds - before.Seconds
	sum.GaveUp += now.GaveUp - before.GaveUp
	sum.Queued += now.Queued
	for i := range sum.Times {
		sum.Times[i] += now.Times[i] - before.Times[i]
	}
	return sum
}
