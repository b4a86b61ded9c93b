package vet

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// MostlyGuarded reports a use of a field without the lock that the rest of the code holds for it.
var MostlyGuarded = &analysis.Analyzer{
	Name: "mostlyguarded",
	Doc: `report a use of a field without the lock that the rest of the code holds for it

It needs no comments, but it needs a use under the lock that can run beside this
one: an update in place, a setter, a flag being set, or a getter of what a
goroutine writes. It also reports a write under a read hold.`,
	Requires: []*analysis.Analyzer{ignores, annotations, sharedData, flow.Analyzer},
	Run:      runMostlyGuarded,
}

type inference struct {
	*flow.Package
	pass      *analysis.Pass
	entries   map[*flow.Func][]*flow.Func
	beforeUse map[string]bool // the names of the methods that a comment keeps for set-up
	found     []race
}

// A race is a use that lacks a hold.
type race struct {
	analysis.Diagnostic
	datum  *datum
	mendAt token.Pos // where one hold would mend it: a function, or a call of a helper
}

func runMostlyGuarded(pass *analysis.Pass) (any, error) {
	if supportsTests.MatchString(pass.Pkg.Path()) {
		return nil, nil
	}
	in := &inference{
		Package: pass.ResultOf[flow.Analyzer].(*flow.Package),
		pass:    pass,
		entries: map[*flow.Func][]*flow.Func{},
	}
	in.beforeUse = setUpMethods(in.Package)
	guards := pass.ResultOf[annotations].(*guards)
	told := map[*types.Var]bool{} // the guarded check speaks for these
	for _, l := range lapses(pass, in.Package, guards) {
		told[l.field] = told[l.field] || l.sure
	}
	for _, d := range pass.ResultOf[sharedData].([]*datum) {
		strict := func(g guard) bool { return !g.loose }
		if told[d.variable] || told[d.inside] || slices.ContainsFunc(slices.Concat(guards.of[d.variable], guards.of[d.inside]), strict) {
			continue
		}
		in.checkReadHolds(d)
		if h := in.habitOf(d); h != nil && !guards.excused[d.variable] && !guards.excused[d.inside] {
			in.checkHabit(h)
		}
	}
	in.report()
	return nil, nil
}

// checkReadHolds reports the writes to d that are made under a read hold alone.
func (in *inference) checkReadHolds(d *datum) {
	for _, a := range d.uses {
		// Readers may each have an element of a slice to themselves.
		if a.use != write || a.indexed && isList(d.variable.Type()) || len(in.Around(a.at)) == 0 {
			continue
		}
		if h, ok := in.ReadHeld(a.at, a.object); ok && in.sharesReadHold(a, h) {
			in.add(d, a.at.Func.Cursor.Node().Pos(), analysis.Diagnostic{
				Pos:     a.expr.Pos(),
				Message: fmt.Sprintf("%s is written with only a read hold on %s, which other goroutines can have too; use Lock in place of RLock", types.ExprString(a.expr), h.Text),
				Related: []analysis.RelatedInformation{note(h.Taken, "%s is locked for reading here", h.Text)},
			})
		}
	}
}

// checkHabit notes the slips from h that have a witness.
func (in *inference) checkHabit(h *habit) {
	for _, s := range h.without {
		lock := h.nameFor(s.access)
		w, ok := in.witness(h, s)
		if !ok || lock == "" {
			continue
		}
		finding := analysis.Diagnostic{
			Pos: s.expr.Pos(),
			Message: fmt.Sprintf("%s is %s without %s, which %d of its %d uses hold; lock it first",
				types.ExprString(s.expr), s.use, lock, len(h.with), len(h.with)+len(h.without)),
			Related: []analysis.RelatedInformation{note(w.expr.Pos(), "it is %s under that lock here", w.use)},
		}
		if s.gap.Call.IsValid() {
			finding.Related = append(finding.Related, note(s.gap.Call, "this call doesn't hold it"))
		}
		in.add(h.datum, cmp.Or(s.gap.Call, s.at.Func.Cursor.Node().Pos()), finding)
	}
}

func (in *inference) add(d *datum, mendAt token.Pos, finding analysis.Diagnostic) {
	in.found = append(in.found, race{finding, d, mendAt})
}

// report makes one finding of the races that are on one datum, or that one hold would mend.
func (in *inference) report() {
	slices.SortStableFunc(in.found, func(a, b race) int { return cmp.Compare(a.Pos, b.Pos) })
	var causes causes
	for _, r := range slices.CompactFunc(in.found, func(a, b race) bool { return a.Pos == b.Pos }) {
		what, _, _ := strings.Cut(r.Message, ",")
		causes.add(in.pass, r.Diagnostic, what, r.mendAt, r.datum)
	}
	causes.report(in.pass)
}
