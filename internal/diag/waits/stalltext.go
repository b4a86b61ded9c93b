package waits

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// stallReport lists the holders of locks, the likeliest cause first, and then their waiters.
func (v view) stallReport(locks []*sighting) *report.Report {
	var causes, between, waiters []report.Party
	holders := map[sys.ID]bool{}
	for _, s := range locks {
		for _, h := range s.holds {
			holders[h.ID] = true
			if p := v.holder(h); p.Wants == "" {
				causes = append(causes, p)
			} else {
				between = append(between, p)
			}
		}
	}
	stuck, gaveUp, longest := 0, 0, time.Duration(0)
	for _, s := range locks {
		gaveUp += s.hold.gaveUp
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
	if kept := report.Round(age(locks[0].hold.since)); gaveUp > 0 && stuck > 0 {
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

// culprit returns the sentence that says who is in the way, and where that goroutine is.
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
