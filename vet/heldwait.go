package vet

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// HeldWait reports a wait, under a lock, for a goroutine that needs that lock.
var HeldWait = &analysis.Analyzer{
	Name: "heldwait",
	Doc: `report a wait, under a lock, for a goroutine that needs that lock

The wait is on a channel, a WaitGroup, a Cond of another lock, or a connection,
or is the stopping of another package's pool, or a loop that sleeps until a field changes.
It is reported when whoever would end it takes the lock first, or waits in turn
for a goroutine that does.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer, summary.Analyzer},
	Run:      runHeldWait,
}

func runHeldWait(pass *analysis.Pass) (any, error) {
	reported := map[token.Pos]bool{}
	relocked := relocks(pass)
	var causes causes
	for _, s := range pass.ResultOf[summary.Analyzer].(*summary.Package).Stuck {
		if slices.ContainsFunc(relocked, func(r summary.Relock) bool { return start(r.Event) == start(s.Event) && r.Taken() == s.Taken() }) {
			continue // The call also takes this very lock again, and one fix mends both.
		}
		d := analysis.Diagnostic{
			Pos: start(s.Event),
			Message: fmt.Sprintf("%s is held during %s, but the goroutine that it waits for may need that lock first; unlock before waiting",
				s.Text, route(s.Event)),
			Related: slices.Concat(taken(s.Hold), trail(s.Event), delays(s.Chain)),
		}
		if s.Event.Awaited {
			d.Message = fmt.Sprintf("%s is held during %s, but that goroutine may need the lock first; unlock before waiting", s.Text, route(s.Event))
			causes.add(pass, d, s.Text+" is held during "+route(s.Event), s.Taken())
			continue
		}
		if s.Chain[0].Gone {
			d.Message = fmt.Sprintf("%s is held during %s, which never ends if the receiver has given up; give the channel room for the value", s.Text, route(s.Event))
		}
		if s.Chain[0].Dismissed.IsValid() {
			d.Message = fmt.Sprintf("%s is held during %s, but other code stops the receiver and then needs that lock; select on the stop too", s.Text, route(s.Event))
		}
		if !d.Pos.IsValid() {
			// The wait is another package's, so the fault here is to need its lock.
			d.Pos = start(s.Chain[0].First)
			d.Message = fmt.Sprintf("%s can wait for a lock that is held at %s during %s, which waits for this goroutine; do that on another one",
				route(s.Chain[0].First), s.Event.Trail[0].Where, route(s.Event))
			d.Related = slices.Concat(trail(s.Chain[0].First), delays(s.Chain)[1:])
		}
		if s.Event.Kind == summary.Transfer {
			// Holding a lock for I/O is ordinary. The fault is in the code that needs it to close.
			d.Pos = start(s.Chain[0].First)
			d.Message = fmt.Sprintf("%s is needed before the connection is closed, but is held during %s, which only that close would end; close first, or set a deadline",
				s.Text, route(s.Event))
			d.Related = slices.Concat(taken(s.Hold), []analysis.RelatedInformation{note(start(s.Event), "this can wait for the peer")},
				trail(s.Event), delays(s.Chain)[1:])
		}
		if !reported[d.Pos] {
			reported[d.Pos] = true
			// Waits that one acquisition holds up have one cause.
			needs := s.Chain[len(s.Chain)-1]
			causes.add(pass, d, s.Text+" is held during "+route(s.Event), [2]token.Pos{start(needs.First), needs.Answers})
		}
	}
	causes.report(pass)
	checkPolls(pass, pass.ResultOf[flow.Analyzer].(*flow.Package))
	return nil, nil
}

// delays returns two notes for each goroutine that a wait depends on.
func delays(chain []summary.Delay) []analysis.RelatedInformation {
	var notes []analysis.RelatedInformation
	for i, d := range chain {
		who, does := "the other goroutine", "waits here, for"
		if i > 0 {
			who = "the goroutine that it waits for"
		}
		switch {
		case d.Gone:
			does = "stops waiting here, at"
		case d.First.Kind == summary.Take:
			does = "needs the lock here, for"
		case d.First.Kind == summary.Call:
			does = "calls"
		}
		notes = append(notes, note(start(d.First), "%s %s %s", who, does, route(d.First)))
		switch {
		case d.Dismissed.IsValid():
			notes = append(notes, note(d.Dismissed, "by then it has stopped the receiver here"), note(d.Answers, "so this no longer ends the wait"))
		case d.Leaving:
			notes = append(notes, note(d.Answers, "by then it has given up on this, which would have ended the wait"))
		case d.Answers.IsValid():
			notes = append(notes, note(d.Answers, "only then does this end the wait"))
		}
	}
	return notes
}
