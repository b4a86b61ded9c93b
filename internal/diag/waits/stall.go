package waits

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// ageOf returns the least that h, one of s's holds, is known to have lasted.
func (s *sighting) ageOf(h check.Hold) time.Duration {
	since := h.Since
	if since == 0 && !h.Reading {
		since = s.since
	}
	return age(cmp.Or(since, s.draining()))
}

// draining returns when the writer that waits for s's readers began to, or 0.
// Readers can change under one account, but not meanwhile.
func (s *sighting) draining() time.Duration {
	if i := slices.IndexFunc(s.entering, func(l *Link) bool { return l.forReaders }); i >= 0 {
		return s.entering[i].since
	}
	return 0
}

// keptOut returns since when s's timed hold is known to have kept others out, or 0.
func (s *sighting) keptOut() time.Duration {
	switch {
	case s.since == 0 || s.miss != nil:
		return s.since
	case s.account.byReaders.Get():
		return s.draining()
	case len(s.holds) == 0:
		return 0 // It is between holders.
	}
	return s.since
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

// unreported returns the cause of s's timed hold, unless there is none or a report
// has named it. One report can speak for the holds with one cause. For want of where
// the lock was taken, that goes by where it was first asked for.
func (s *sighting) unreported() (cause uint64, ok bool) {
	if s.keptOut() <= 0 || s.account.reported() == s.since {
		return 0, false
	}
	return cmp.Or(takenAt(s.holds), s.account.site.Get()), true
}

// stalls returns the report on the holds that are overdue, or nil if there is
// nothing new to say, and when the next one can be due. While a reported hold keeps
// anyone out, another with its cause is no news, and doesn't stop the world.
func (c *census) stalls(checker *check.Checker, now time.Duration) (r *report.Report, next time.Duration) {
	after := stallAfter()
	ongoing := map[uint64]bool{}
	for _, s := range c.locks {
		if s.since != 0 && s.account.reported() == s.since {
			ongoing[s.account.cause.Get()] = true
		}
	}
	due := map[uint64]bool{}
	for _, s := range c.locks {
		switch cause, ok := s.unreported(); {
		case !ok || later(s.keptOut(), after) > now:
		case ongoing[cause]:
			s.account.blame(s.since, cause)
		default:
			due[cause] = true
		}
	}
	if len(due) > 0 {
		v := c.look(checker)
		locks := v.stalled(due, after)
		for _, s := range locks {
			if cause, ok := s.unreported(); ok {
				s.account.blame(s.since, cause)
			}
		}
		if len(locks) > 0 {
			r = v.stallReport(locks)
		}
	}
	next = later(now, max(after, soon)) // for a hold that is yet to begin
	for _, s := range c.locks {
		if _, ok := s.unreported(); ok {
			next = min(next, max(later(s.keptOut(), after), now+soon))
		}
	}
	return r, next
}

// stalled returns the locks whose hold is overdue, those that soon will be for the
// same cause, and those that any of their holders wait for.
func (c *census) stalled(due map[uint64]bool, after time.Duration) (locks []*sighting) {
	taken := map[*sighting]bool{}
	for _, s := range c.locks {
		if cause, ok := s.unreported(); ok && due[cause] && age(s.keptOut()) > after/2 {
			locks, taken[s] = append(locks, s), true
		}
	}
	slices.SortFunc(locks, func(a, b *sighting) int { return cmp.Compare(a.keptOut(), b.keptOut()) })
	if len(locks) == 0 || age(locks[0].keptOut()) < after {
		return nil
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
	stuck, gaveUp, longest := 0, 0, time.Duration(0)
	for _, s := range locks {
		if s.account != nil {
			gaveUp += int(s.account.gaveUp.Load())
		}
		for _, l := range s.entering {
			stuck, longest = stuck+1, max(longest, l.waited())
			if !holders[l.ID.Principal()] {
				waiters = append(waiters, l.party(v.stacks))
			}
		}
		if s.miss != nil {
			waiters = append(waiters, s.miss.party(s.name))
		}
	}
	r := &report.Report{Kind: report.Stall, Parties: merge(slices.Concat(causes, between, waiters), func(int) bool { return false })}
	on := locks[0].name.String() + andOthers(len(locks))
	if stuck > 0 {
		r.Cause = fmt.Sprintf("%s stuck for up to %v on %s.\n", report.Count(stuck, "goroutine"), report.Round(longest), on)
	}
	if kept := report.Round(age(locks[0].since)); gaveUp > 0 && stuck > 0 {
		r.Cause += fmt.Sprintf("It has not been released for %v, and %s gave up meanwhile.\n", kept, report.Count(gaveUp, "more call"))
	} else if gaveUp > 0 {
		r.Cause = fmt.Sprintf("%s gave up on %s, which has not been released for %v.\n", report.Count(gaveUp, "call"), on, kept)
	}
	switch {
	case len(causes) > 0:
		r.Cause += culprit(r.Parties[0])
	case len(between) > 0:
		r.Cause += "Every known holder is itself waiting for a lock."
	default:
		r.Cause += "Readers are in the way. Only Check can name them, and only if they took the lock while it was on and release it themselves."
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
