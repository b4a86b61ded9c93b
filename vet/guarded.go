package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// Guarded reports a use of a field without the lock that its comment names.
var Guarded = &analysis.Analyzer{
	Name: "guarded",
	Doc: `report a use of a field without the lock that its comment names

The comment is "guarded by mu", "protected by mu", "GUARDED_BY(mu)" or
"+checklocks:mu", or it is on the lock: "guards n", "protects the following".
A write needs the write hold. A value under construction needs no lock, a helper
has what all of its callers hold, and a new goroutine holds nothing. It also reports
a call without the lock to a function whose name or comment asks for it.`,
	Requires: []*analysis.Analyzer{ignores, annotations, sharedData, flow.Analyzer},
	Run:      runGuarded,
}

func runGuarded(pass *analysis.Pass) (any, error) {
	p := pass.ResultOf[flow.Analyzer].(*flow.Package)
	guards := pass.ResultOf[annotations].(*guards)
	for _, pos := range slices.Sorted(maps.Keys(guards.unknown)) {
		report(pass, pos, "+checklocks:%s names no field or variable; name the lock that guards this field", guards.unknown[pos])
	}
	told := map[token.Pos]bool{}
	var causes causes
	for _, l := range lapses(pass, p, guards) {
		if l.sure {
			what := fmt.Sprintf("%s is %s %s", types.ExprString(l.expr), l.use, explain(pass, l.gap, l.guard.describe(l.expr)))
			causes.add(pass, analysis.Diagnostic{Pos: l.expr.Pos(), Message: what}, what, l.cause())
			told[l.gap.Call] = true
		}
	}
	causes.report(pass)
	checkDemands(pass, p, told)
	return nil, nil
}

// A lapse is a use of a field without its guard.
type lapse struct {
	fieldUse
	guard guard
	gap   *flow.Gap
	sure  bool
}

// cause is the same for the lapses that one hold would mend: those of one lock in one function.
func (l lapse) cause() any { return [2]any{l.at.Func, l.guard.describe(l.expr)} }

// lapses returns at most one for a field on a line.
func lapses(pass *analysis.Pass, p *flow.Package, guards *guards) []lapse {
	if len(guards.of)+len(guards.imported) == 0 {
		return nil
	}
	var found []lapse
	seen := map[string]bool{}
	writes := map[*types.Var][]fieldUse{} // those that have the lock
	lapsed := map[*types.Var][]*flow.Func{}
	for u := range fieldUses(pass, p, guards) {
		if u.use == calls && locksItself(pass, u.field) || dead(p, u.at.Func) {
			continue
		}
		for _, g := range guards.guarding(pass.TypesInfo.Selections[u.expr]) {
			obj := p.Receiver(u.expr)
			gap := p.Missing(u.at, flow.Need{Lock: g.lock(obj), Write: u.use == write, For: &obj})
			if gap != nil && waived(pass, u.at) {
				continue
			}
			if key := where(pass, u.expr.Pos()) + types.ExprString(u.expr); gap != nil && !seen[key] {
				seen[key] = true
				found, lapsed[u.field] = append(found, lapse{u, g, gap, !g.loose}), append(lapsed[u.field], u.at.Func)
			} else if g.loose && u.use == write && p.Held(u.at, g.lock(obj)) {
				writes[u.field] = append(writes[u.field], u)
			}
		}
	}
	// Loose comments also cover fields that never change, that one goroutine owns,
	// or that are shared only for a time. So the code must bear them out: all
	// functions but one keep the rule, and that one can run beside a writer.
	for i, l := range found {
		f := l.at.Func
		found[i].sure = l.sure || !slices.ContainsFunc(lapsed[l.field], func(other *flow.Func) bool { return other.Decl != f.Decl }) &&
			(p.Concurrent(f) || p.MayHaveLocked(l.at)) && !p.Deliberate(l.at) && slices.ContainsFunc(writes[l.field], func(w fieldUse) bool {
			return (w.whole || !l.whole) && p.Concurrent(w.at.Func) && (w.at.Func != f || !f.Spawned())
		})
		if flow.IsChannel(l.field.Type()) && l.use == read && (l.gap.Goroutine || f.Spawned()) {
			found[i].sure = false // A goroutine is given the channel that its starter has just made.
		}
	}
	return found
}

// dead reports whether f is named for tests, or is an unexported function that only tests mention, if anything does.
func dead(p *flow.Package, f *flow.Func) bool {
	unused := !slices.Contains([]string{"", "main", "init"}, nameOf(f)) && len(f.Calls()) == 0 && len(p.Entries(f)) == 0
	return !f.InTest && (unused || testHelper.MatchString(nameOf(f)))
}

// locksItself reports whether field always points to one object, which has a lock of its own for its methods.
func locksItself(pass *analysis.Pass, field *types.Var) bool {
	return !field.Exported() && isPointer(field.Type()) && hasLock(field.Type()) &&
		!slices.ContainsFunc(pass.ResultOf[sharedData].([]*datum), func(d *datum) bool {
			return d.variable == field && slices.ContainsFunc(d.uses, func(a access) bool { return a.use == write })
		})
}

// lock returns g's lock for a field of obj.
func (g guard) lock(obj flow.Place) flow.Place {
	switch {
	case g.global != nil:
		obj = flow.Variable(g.global)
	case g.anyOne:
		obj = flow.Place{}
	}
	return obj.Select(g.fields...)
}

// describe names g's lock for a report about e.
func (g guard) describe(e *ast.SelectorExpr) string {
	if g.global != nil || g.anyOne {
		return g.name
	}
	return strings.TrimSuffix(types.ExprString(e.X)+"."+g.path(), ".")
}

func explain(pass *analysis.Pass, gap *flow.Gap, lock string) string {
	lack, fix := "without "+lock+", which guards it", "lock it first"
	if gap.ReadOnly {
		lack, fix = "with only a read hold on "+lock, "use Lock in place of RLock"
	}
	switch {
	case gap.Call.IsValid() && gap.Goroutine:
		return fmt.Sprintf("%s, in the goroutine started at %s; lock it in that goroutine", lack, where(pass, gap.Call))
	case gap.Call.IsValid():
		return fmt.Sprintf("%s, by way of the call at %s; %s there", lack, where(pass, gap.Call), fix)
	case gap.Goroutine && !gap.ReadOnly:
		return lack + "; a new goroutine holds no locks, so lock it in the goroutine"
	}
	return lack + "; " + fix
}
