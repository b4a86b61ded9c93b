package vet

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// HeldCall reports a blocking send, or a call of an unknown function, under a lock. It is one of the [Guesses].
var HeldCall = &analysis.Analyzer{
	Name: "heldcall",
	Doc: `report a blocking send, or a call of an unknown function, under a lock

Either deadlocks if the code on the other side needs the lock, and that code
can't be seen. This is a guess, and runs only when it is asked for.`,
	Requires: []*analysis.Analyzer{summary.Analyzer},
	Run:      runHeldCall,
}

func runHeldCall(pass *analysis.Pass) (any, error) {
	for _, m := range pass.ResultOf[summary.Analyzer].(*summary.Package).Blocking {
		format := "%s is held during %s, which deadlocks if the receiver needs that lock; send after unlocking"
		if m.Event.Kind == summary.Call {
			format = "%s is held during the call of %s, which deadlocks if that function needs the lock; call it after unlocking"
		}
		emit(pass, analysis.Diagnostic{Pos: start(m.Event), Message: fmt.Sprintf(format, m.Text, route(m.Event)), Related: taken(m.Hold)})
	}
	return nil, nil
}
