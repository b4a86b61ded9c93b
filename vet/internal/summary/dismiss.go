package summary

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file is about a function that tells a channel's receivers to stop, and only then takes the lock. A sender that
// has the lock by then, and doesn't watch for the stop itself, is left with nobody to receive, and so both hang.

// dismissed returns the acquisition that follows a stop of all the receivers of e, a send, or nil.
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
		if !q.awaitsShutdown(other) || !quits(other) {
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

// quits reports whether clause ends by leaving its loop: it returns, or jumps to a label.
func quits(clause *ast.CommClause) bool {
	if !flow.Leaves(clause.Body) {
		return false
	}
	jump, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt)
	return !ok || jump.Label != nil && jump.Tok != token.CONTINUE
}

// locksAfter returns an acquisition of the holder's lock that follows stop in its function. Any section
// or wait before stop, there or in a caller, may have turned the senders away or seen them out.
func (q inquiry) locksAfter(e Event, stop answer) (take Event, found bool) {
	if !stop.closes || stop.at == nil || stop.f == q.holder || q.HasWaited(*stop.at) ||
		slices.ContainsFunc(stop.f.Calls(), func(c flow.Call) bool { return q.MayHaveLocked(c.Point) || q.HasWaited(c.Point) }) {
		return Event{}, false
	}
	for _, s := range q.local[stop.f].sites {
		if s.async {
			continue
		}
		needs := q.needs(s)
		i := slices.IndexFunc(needs, func(take Event) bool {
			return take.Kind == Take && q.credible(e, take, 1) && q.conflicts(e, take, stop)
		})
		switch {
		case i < 0:
		case !s.deferred && !stop.at.Reaches(s.at):
			return Event{}, false
		case !found:
			take, found = needs[i], true
		}
	}
	return take, found
}
