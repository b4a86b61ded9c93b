package vet

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// MostlyGuarded reports a field that is used under one lock nearly everywhere but here. It is one of the [Guesses].
var MostlyGuarded = &analysis.Analyzer{
	Name: "mostlyguarded",
	Doc: `report a field that is used under one lock nearly everywhere but here

The lock is one of the same struct, and the field is written under it. Three in
four of its uses hold it, or half do and this function makes such a write. Or a
comment names the lock, but the code doesn't bear that out well enough for the
guarded check. This is a guess, and runs only when it is asked for.`,
	Requires: []*analysis.Analyzer{annotations, flow.Analyzer},
	Run:      runMostlyGuarded,
}

func runMostlyGuarded(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	guards := pass.ResultOf[annotations].(*guards)
	for _, l := range lapses(pass, p, guards) {
		if !l.sure {
			l.report(pass)
		}
	}
	var fields []*types.Var
	uses := map[*types.Var][]fieldUse{}
	for u := range fieldUses(pass, p) {
		if u.field.Pkg() != pass.Pkg || guards.of[u.field] != nil || synchronizesItself(u.field.Type()) {
			continue
		}
		if uses[u.field] == nil {
			fields = append(fields, u.field)
		}
		uses[u.field] = append(uses[u.field], u)
	}
	for _, field := range fields {
		s, ok := flow.Deref(declarer(pass.TypesInfo.Selections[uses[field][0].expr])).Underlying().(*types.Struct)
		if !ok {
			continue
		}
		var best *types.Var
		var with, without []fieldUse
		for lock := range s.Fields() {
			if !flow.IsLock(lock.Type()) {
				continue
			}
			if held, bare := splitUses(p, uses[field], lock); len(held) > len(with) {
				best, with, without = lock, held, bare
			}
		}
		written := slices.IndexFunc(with, func(u fieldUse) bool { return u.use == write })
		if written < 0 || len(with) < len(without) {
			continue
		}
		for _, u := range without {
			slipped := slices.ContainsFunc(with, func(w fieldUse) bool { return w.use == write && w.at.Func == u.at.Func })
			if !slipped && len(with) < 3*len(without) {
				continue
			}
			emit(pass, analysis.Diagnostic{
				Pos: u.expr.Pos(),
				Message: fmt.Sprintf("%s is %s without %s.%s, which %d of its %d uses hold; lock it first",
					types.ExprString(u.expr), u.use, types.ExprString(u.expr.X), best.Name(), len(with), len(with)+len(without)),
				Related: []analysis.RelatedInformation{note(with[written].expr.Pos(), "it is written under that lock here")},
			})
		}
	}
	return nil, nil
}

// splitUses returns the uses that certainly hold lock, a field of the same struct, and those that certainly don't.
func splitUses(p *flow.Package, uses []fieldUse, lock *types.Var) (with, without []fieldUse) {
	for _, u := range uses {
		obj := p.Receiver(u.expr)
		if p.Held(u.at, obj.Select(lock)) {
			with = append(with, u)
		} else if p.Missing(u.at, flow.Need{Lock: obj.Select(lock), For: &obj}) != nil {
			without = append(without, u)
		}
	}
	return with, without
}
