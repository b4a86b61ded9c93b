package waits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A timing is that of one wait for a lock, while Check is on.
type timing struct {
	since, after sys.Cell[time.Duration]
	site         sys.Cell[uint64] // the hash of the trace at which it was queued
	// blamed is the cause under which a report has named it, or 0. Only sweeps use it.
	blamed sys.Cell[uint64]
}

func (*observer) Queued(w *watch.Wait) {
	if !watch.Tracing.Get() || sys.InBubble() {
		return
	}
	t, n := new(timing), noteOf(w)
	t.since.Set(sys.Now())
	t.after.Set(stallAfter())
	t.site.Set(stack.Here().Hash())
	n.timing.Set(t)
	watchdog.ask(n, t.due())
}

func (t *timing) due() time.Duration { return t.since.Get() + t.after.Get() }

// age returns 0 for a wait that has no timing, or if the caller's clock is fake.
func (t *timing) age() time.Duration {
	if t == nil {
		return 0
	}
	return max(sys.Now()-t.since.Get(), 0)
}

// takenAt is the same for locks that their holders took at the same places, and
// 0 if none of those is known.
func takenAt(holds []check.Hold) (cause uint64) {
	for _, h := range holds {
		if h.Trace[0] != 0 {
			cause = max(cause, h.Trace.Hash())
		}
	}
	return cause
}

// unreported yields the timed waits that no report has named, with their causes.
// One report can speak for those with one cause. For want of where the lock was
// taken, that goes by where it was asked for.
func (s *sighting) unreported(yield func(*timing, uint64) bool) {
	at := takenAt(s.holds)
	for _, l := range s.entering {
		if t := l.timing; t != nil && t.blamed.Get() == 0 && !yield(t, cmp.Or(at, t.site.Get())) {
			return
		}
	}
}

// stalls returns the report on the waits that are overdue, or nil if there is
// nothing new to say, and when the next one will be due. While a reported wait
// lasts, another with its cause is no news, and doesn't stop the world.
func (c *census) stalls(checker *check.Checker, now time.Duration) (r *report.Report, next time.Duration) {
	ongoing := map[uint64]bool{}
	for _, l := range c.entering {
		if l.timing != nil {
			ongoing[l.timing.blamed.Get()] = true
		}
	}
	due := map[uint64]time.Duration{} // the stall time, by cause
	for _, s := range c.locks {
		for t, cause := range s.unreported {
			switch {
			case t.due() > now:
			case ongoing[cause]:
				t.blamed.Set(cause)
			default:
				due[cause] = t.after.Get()
			}
		}
	}
	if len(due) > 0 {
		v := c.look(checker)
		locks := v.stalled(due)
		for _, s := range locks {
			for t, cause := range s.unreported {
				t.blamed.Set(cause)
			}
		}
		if len(locks) > 0 {
			r = v.stallReport(locks)
		}
	}
	next = never
	for _, s := range c.locks {
		for t := range s.unreported {
			next = min(next, t.due())
		}
	}
	return r, next
}

// stalled returns the locks that have an overdue wait, those that soon will for
// the same cause, and those that any of their holders wait for.
func (c *census) stalled(due map[uint64]time.Duration) (locks []*sighting) {
	taken := map[*sighting]bool{}
	for _, place := range slices.Sorted(maps.Keys(c.locks)) {
		s := c.locks[place]
		for t, cause := range s.unreported {
			if after, ok := due[cause]; ok && t.age() > after/2 {
				locks, taken[s] = append(locks, s), true
				break
			}
		}
	}
	for i := 0; i < len(locks); i++ {
		for _, h := range locks[i].holds {
			if l, ok := c.entrant[h.ID.Principal()]; ok && !taken[c.locks[l.Lock.Place]] {
				s := c.locks[l.Lock.Place]
				locks, taken[s] = append(locks, s), true
			}
		}
	}
	return locks
}

func (v view) stallReport(locks []*sighting) *report.Report {
	var causes, between, waiters []report.Party
	holders := map[sys.ID]bool{}
	for _, s := range locks {
		for _, h := range s.holds {
			holders[h.ID.Principal()] = true
			if p := v.holder(h); p.Wants == "" {
				causes = append(causes, p)
			} else {
				between = append(between, p)
			}
		}
	}
	stuck, longest := 0, time.Duration(0)
	for _, s := range locks {
		for _, l := range s.entering {
			stuck, longest = stuck+1, max(longest, l.timing.age())
			if !holders[l.ID.Principal()] {
				waiters = append(waiters, l.party(v.stacks))
			}
		}
	}
	r := &report.Report{Kind: report.Stall, Parties: merge(slices.Concat(causes, between, waiters), func(int) bool { return false })}
	r.Cause = fmt.Sprintf("%s stuck for up to %v on %s%s.\n", report.Count(stuck, "goroutine"), report.Round(longest),
		locks[0].name, andOthers(len(locks)))
	switch {
	case len(causes) > 0:
		r.Cause += culprit(r.Parties[0])
	case len(between) > 0:
		r.Cause += "Every known holder is itself waiting for a lock."
	default:
		r.Cause += "No holder is known: the lock was taken before Check was on, or its read holds pass between goroutines."
	}
	return r
}

func culprit(holder report.Party) string {
	held := "The way is blocked by " + holder.Who()
	switch {
	case holder.State == report.Ended:
		return held + ", which ended without unlocking."
	case len(holder.Stack) == 0:
		return held + "."
	}
	// A line in the function that took the lock says more than one in package net.
	at := holder.Stack[0]
	if len(holder.HeldAt) > 0 {
		taker := func(f stack.Frame) bool { return f.Function == holder.HeldAt[0].Function }
		at = holder.Stack[max(slices.IndexFunc(holder.Stack, taker), 0)]
	}
	return fmt.Sprintf("%s, now in [%s] at %s:%d.", held, holder.State, at.File, at.Line)
}
