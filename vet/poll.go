package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// checkPolls reports a loop that sleeps under a lock until a variable changes, when every change needs that lock.
func checkPolls(pass *analysis.Pass, p *flow.Package) {
	reported := map[*ast.ForStmt]bool{}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil)) {
		if !pauses(pass.TypesInfo, c.Node()) {
			continue
		}
		w, loops := readWaiter(p, pass.TypesInfo, c)
		if !loops || w.loop == nil || reported[w.loop] {
			continue
		}
		holds := p.Holds(w.at)
		if len(holds) == 0 {
			continue
		}
		all := slices.Collect(changes(pass, p, []*waiter{w}))
		for _, h := range holds {
			if t, writer, ok := starved(p, w, h, all); ok {
				reported[w.loop] = true
				emit(pass, analysis.Diagnostic{
					Pos: c.Node().Pos(),
					Message: fmt.Sprintf("%s is held while this loop waits for %s, which is changed only under that lock; unlock before sleeping",
						h.Text, types.ExprString(t.expr)),
					Related: []analysis.RelatedInformation{note(h.Taken, "%s is locked here", h.Text), note(writer.expr.Pos(), "it is changed here")},
				})
				break
			}
		}
	}
}

// pauses reports whether n sleeps, yields or receives from a timer.
func pauses(info *types.Info, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.CallExpr:
		fn := typeutil.StaticCallee(info, n)
		return fn != nil && (fn.Name() == "Sleep" || fn.Name() == "Gosched") && (fn.FullName() == "time.Sleep" || fn.FullName() == "runtime.Gosched")
	case *ast.UnaryExpr:
		return n.Op == token.ARROW && info.TypeOf(n).String() == "time.Time"
	}
	return false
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
