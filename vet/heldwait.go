package vet

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// HeldWait reports a wait, under a lock, for a goroutine that needs that lock.
var HeldWait = &analysis.Analyzer{
	Name: "heldwait",
	Doc: `report a wait, under a lock, for a goroutine that needs that lock

The wait is a send on an unbuffered channel, a receive or a WaitGroup's Wait.
It is reported when the goroutine that would end it takes the lock first.`,
	Requires: []*analysis.Analyzer{summary.Analyzer},
	Run:      runHeldWait,
}

func runHeldWait(pass *analysis.Pass) (any, error) {
	reported := map[token.Pos]bool{}
	for _, s := range pass.ResultOf[summary.Analyzer].(*summary.Package).Stuck {
		if reported[start(s.Event)] {
			continue
		}
		reported[start(s.Event)] = true
		emit(pass, analysis.Diagnostic{
			Pos: start(s.Event),
			Message: fmt.Sprintf("%s is held during %s, but the goroutine that it waits for may need that lock first; unlock before waiting",
				s.Text, route(s.Event)),
			Related: slices.Concat(taken(s.Hold), trail(s.Event), []analysis.RelatedInformation{
				note(start(s.Takes), "the other goroutine needs the lock here, for %s", route(s.Takes)),
				note(s.Answers, "only then does this end the wait"),
			}),
		})
	}
	return nil, nil
}
