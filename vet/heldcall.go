package vet

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// HeldCall reports a wait for unknown code under a lock. It is one of the [Guesses].
var HeldCall = &analysis.Analyzer{
	Name: "heldcall",
	Doc: `report a blocking send, or a call of or a wait for an unknown function, under a lock

Each deadlocks if the code on the other side needs the lock, and that code
can't be seen. This is a guess, and runs only when it is asked for.`,
	Requires: []*analysis.Analyzer{ignores, summary.Analyzer},
	Run:      runHeldCall,
}

func runHeldCall(pass *analysis.Pass) (any, error) {
	reported := map[token.Pos]bool{}
	for _, s := range pass.ResultOf[summary.Analyzer].(*summary.Package).Guessed {
		if reported[start(s.Event)] {
			continue
		}
		reported[start(s.Event)] = true
		format := "%s is held during %s, which deadlocks if the receiver needs that lock; send after unlocking"
		if s.Event.Kind == summary.Call {
			format = "%s is held during the call of %s, which deadlocks if that function needs the lock; call it after unlocking"
		} else if s.Chain != nil {
			format = "%s is held during %s, which waits for an unknown function and deadlocks if that needs the lock; unlock before waiting"
		}
		emit(pass, analysis.Diagnostic{
			Pos: start(s.Event), Message: fmt.Sprintf(format, s.Text, route(s.Event)),
			Related: slices.Concat(taken(s.Hold), trail(s.Event), delays(s.Chain)),
		})
	}
	return nil, nil
}
