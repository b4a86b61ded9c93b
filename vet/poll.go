package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// checkPolls reports a loop that sleeps under a lock until a variable changes, when every change needs that lock.
func checkPolls(pass *analysis.Pass, p *flow.Package) {
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		sel, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || sel.Sel.Name != "Sleep" {
			continue
		}
		fn := typeutil.StaticCallee(pass.TypesInfo, call)
		w, loops := readWaiter(p, pass.TypesInfo, c)
		if fn == nil || fn.FullName() != "time.Sleep" || !loops || w.loop == nil {
			continue
		}
		holds := p.Holds(w.at)
		if len(holds) == 0 {
			continue
		}
		all := slices.Collect(changes(pass, p, []*waiter{w}))
		for _, h := range holds {
			if t, writer, ok := starved(p, w, h, all); ok {
				emit(pass, analysis.Diagnostic{
					Pos: call.Pos(),
					Message: fmt.Sprintf("%s is held while this loop waits for %s, which is changed only under that lock; unlock before sleeping",
						h.Text, types.ExprString(t.expr)),
					Related: []analysis.RelatedInformation{note(h.Taken, "%s is locked here", h.Text), note(writer.expr.Pos(), "it is changed here")},
				})
				break
			}
		}
	}
}

// starved returns a test of w that nobody can satisfy while w has h, and a change that would.
func starved(p *flow.Package, w *waiter, h flow.Hold, all []change) (test, change, bool) {
	if h.Sometimes || h.Taken > w.loop.Pos() || w.at.Func.Retakes(h, w.loop) {
		return test{}, change{}, false
	}
	for _, t := range w.tests {
		writers := slices.DeleteFunc(slices.Clone(all), func(c change) bool { return c.variable != t.variable || !c.mayFree(t) })
		_, _, own := p.PlaceOf(t.expr).LockOnTheWay(h.Place.Class())
		if own && len(writers) > 0 && !slices.ContainsFunc(writers, func(c change) bool {
			return c.at.Func == w.at.Func || !slices.Contains(p.Around(c.at), h.Place.Class()) || !c.at.Func.Takes(h.Place.Class())
		}) {
			return t, writers[0], true
		}
	}
	return test{}, change{}, false
}
