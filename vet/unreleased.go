package vet

import (
	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Unreleased reports a return that keeps a lock which the function's other paths release.
var Unreleased = &analysis.Analyzer{
	Name: "unreleased",
	Doc: `report a return that keeps a lock which the function's other paths release

A function that hands its lock over on purpose is left alone: one that returns
the means to release it, that says so in its name or comment, or whose lock is
released by another function of the package.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer},
	Run:      runUnreleased,
}

func runUnreleased(pass *analysis.Pass) (any, error) {
	for _, leak := range pass.ResultOf[flow.Analyzer].(*flow.Package).Leaks() {
		returns := "can return"
		if leak.Always {
			returns = "returns"
		}
		report(pass, leak.Return, "%s with %s still held (locked at %s), though other paths release it; call %s first, or defer it",
			returns, leak.Lock, where(pass, leak.Taken), leak.Release)
	}
	return nil, nil
}
