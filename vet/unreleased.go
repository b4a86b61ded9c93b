package vet

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Unreleased reports a return that keeps a lock which the function's other paths release.
var Unreleased = &analysis.Analyzer{
	Name: "unreleased",
	Doc: `report a return that keeps a lock which the function's other paths release

It also reports a lock that no path releases. A function that hands its lock over on purpose is left alone: one that returns
the means to release it, that says so in its name or comment, or whose lock is
released by another function of the package.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer},
	Run:      runUnreleased,
}

func runUnreleased(pass *analysis.Pass) (any, error) {
	var causes causes
	for _, leak := range pass.ResultOf[flow.Analyzer].(*flow.Package).Leaks() {
		if leak.Never {
			report(pass, leak.Taken, "%s is locked and never released; defer %s, or say in the function's comment that its caller unlocks", leak.Lock, leak.Release)
			continue
		}
		if leak.Endless {
			report(pass, leak.Taken, "%s is held for ever, since the loop that follows never ends; call %s on each turn", leak.Lock, leak.Release)
			continue
		}
		returns := "can return"
		switch {
		case leak.Next && leak.Always:
			returns = "continues"
		case leak.Next:
			returns = "can continue"
		case leak.Always:
			returns = "returns"
		}
		what := fmt.Sprintf("%s with %s still held", returns, leak.Lock)
		why := fmt.Sprintf("though other paths release it; call %s first, or defer it", leak.Release)
		if leak.Failed {
			why = fmt.Sprintf("and with nothing that its caller could release it by; call %s first", leak.Release)
		}
		causes.add(pass, analysis.Diagnostic{
			Pos:     leak.Return,
			Message: fmt.Sprintf("%s (locked at %s), %s", what, where(pass, leak.Taken), why),
		}, "it "+what, leak.Taken)
	}
	causes.report(pass)
	return nil, nil
}
