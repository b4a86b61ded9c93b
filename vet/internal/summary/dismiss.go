package summary

import (
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file is about a function that tells a channel's receivers to stop, and only then takes the lock. A sender that
// has the lock by then, and doesn't watch for the stop itself, is left with nobody to receive, and so both hang.

// dismissed returns that acquisition, if e is such a send.
func (q inquiry) dismissed(e Event) []Delay {
	c := e.conduit
	if e.Kind != Send || e.cancellable() || q.Once || q.holder == nil || c.othersReceive || !c.inField || !c.unbuffered() && !(c.streamed && q.mayFill(e)) {
		return nil
	}
	var found []Delay
	for _, a := range c.answers {
		if !a.serves() {
			continue
		}
		if found = q.dismisses(e, a); found == nil {
			return nil
		}
	}
	return found
}

// dismisses returns the acquisition that follows a stop which makes a's goroutine leave a's select, or nil.
func (q inquiry) dismisses(e Event, a answer) []Delay {
	if a.site == nil {
		return nil
	}
	for _, other := range otherClauses(a.site.cursor) {
		if !q.awaitsShutdown(other) || !flow.Leaves(other.Body) {
			continue
		}
		_, ch := q.operation(other)
		for _, stop := range q.channel(ch).answers {
			if take, ok := q.locksAfter(e, stop); ok {
				return []Delay{{First: take, Answers: a.pos, Dismissed: stop.pos}}
			}
		}
	}
	return nil
}

// locksAfter returns the first acquisition of the holder's lock in stop's function, if that comes after stop. An earlier one may have turned senders away.
func (q inquiry) locksAfter(e Event, stop answer) (Event, bool) {
	if !stop.closes || stop.at == nil || stop.f == q.holder || len(q.Around(*stop.at)) > 0 {
		return Event{}, false
	}
	for _, s := range q.local[stop.f].sites {
		if s.async {
			continue
		}
		needs := q.needs(s)
		if i := slices.IndexFunc(needs, func(take Event) bool {
			return take.Kind == Take && q.credible(e, take, 1) && q.conflicts(e, take, stop)
		}); i >= 0 {
			return needs[i], s.deferred || stop.at.Reaches(s.at)
		}
	}
	return Event{}, false
}
