package debughttp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A hotLock is a lock that has entrants now, or that was waited for lately.
type hotLock struct {
	Name   string        `json:"name"`
	Oldest time.Duration `json:"oldest_wait_ns"`
	Holder string        `json:"holder,omitempty"`
	Held   time.Duration `json:"held_ns,omitempty"`
	waitCounts
}

// waitCounts are the counters that the page shows for a lock and for a class alike.
type waitCounts struct {
	Waits      uint64          `json:"waits"`
	TimeWaited time.Duration   `json:"time_waited_ns"`
	GaveUp     uint64          `json:"gave_up"`
	Queued     int             `json:"queued"`
	WaitTimes  watch.Histogram `json:"wait_times"`
}

func countsOf(t watch.Totals) waitCounts {
	return waitCounts{t.Times.Count(), t.Waited, t.GaveUp, t.Queued, t.Times}
}

// hottest returns the hot locks, beginning with those that have been waited for longest.
func hottest(scene *report.Scene, recent []profile.Contended) []hotLock {
	byName, weight := map[string]hotLock{}, map[string]time.Duration{}
	for _, c := range recent {
		// Two keyed locks with no class can each have a key that reads the same.
		if name := c.Lock.String(); c.Waited >= weight[name] {
			byName[name], weight[name] = hotLock{Name: name, waitCounts: countsOf(c.Totals)}, c.Waited
		}
	}
	for _, l := range scene.Locks {
		if len(l.Entering) == 0 {
			continue
		}
		hot := byName[l.Name]
		hot.Name, hot.Queued = l.Name, hot.Queued+report.Size(l.Entering)
		for _, p := range l.Entering {
			hot.Oldest = max(hot.Oldest, p.Waited)
			weight[l.Name] += p.Waited * time.Duration(len(p.Goroutines))
		}
		for _, h := range l.Holders {
			if hot.Holder == "" || h.Held > hot.Held {
				hot.Holder, hot.Held = names.Cut(h.Name), h.Held
			}
		}
		byName[l.Name] = hot
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b hotLock) int {
		return cmp.Or(cmp.Compare(weight[b.Name], weight[a.Name]), cmp.Compare(a.Name, b.Name))
	})
}

// A bar is one bucket in the picture of wait times.
type bar struct {
	Percent uint64 // its height, as a percentage of the tallest bar's
	Title   string
}

// Bars returns the picture of c's wait times.
func (c waitCounts) Bars() (bars []bar) {
	tallest := max(slices.Max(c.WaitTimes[:]), 1)
	for i, n := range c.WaitTimes {
		b := bar{Title: fmt.Sprintf("%s: %d", upTo(i), n)}
		if n > 0 {
			b.Percent = max(100*n/tallest, 6) // One slow wait among a million must show.
		}
		bars = append(bars, b)
	}
	return bars
}

// Percentile returns, in words, the time that this percentage of the waits stayed within.
func (c waitCounts) Percentile(percent float64) string {
	bucket, _ := c.WaitTimes.Reach(percent / 100)
	return upTo(bucket)
}

func upTo(bucket int) string {
	if bucket == len(watch.Bounds) {
		return fmt.Sprint("over ", watch.Bounds[bucket-1])
	}
	return fmt.Sprint("up to ", watch.Bounds[bucket])
}
