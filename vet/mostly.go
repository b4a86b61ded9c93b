package vet

import (
	"cmp"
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

// MostlyGuarded reports a use of a field without the lock that the rest of the code holds for it.
var MostlyGuarded = &analysis.Analyzer{
	Name: "mostlyguarded",
	Doc: `report a use of a field without the lock that the rest of the code holds for it

It needs no comments. The field or package-level variable is written under the
lock, most functions that use it hold the lock, and this use can run beside such
a write. It also reports a write under a read hold.`,
	Requires: []*analysis.Analyzer{ignores, annotations, sharedData, flow.Analyzer},
	Run:      runMostlyGuarded,
}

type inference struct {
	*flow.Package
	pass      *analysis.Pass
	writers   map[*flow.Func]bool
	entries   map[*flow.Func][]*flow.Func
	beforeUse map[string]bool                     // the names of the methods that a comment keeps for set-up
	found     map[token.Pos][]analysis.Diagnostic // by where one hold would mend them: a function, or a call of a helper
}

func runMostlyGuarded(pass *analysis.Pass) (any, error) {
	if supportsTests.MatchString(pass.Pkg.Name()) {
		return nil, nil
	}
	in := &inference{
		Package: pass.ResultOf[flow.Analyzer].(*flow.Package),
		pass:    pass,
		writers: map[*flow.Func]bool{},
		entries: map[*flow.Func][]*flow.Func{},
		found:   map[token.Pos][]analysis.Diagnostic{},
	}
	in.beforeUse = setUpMethods(in.Package)
	guards := pass.ResultOf[annotations].(*guards)
	told := map[*types.Var]bool{} // the guarded check speaks for these
	for _, l := range lapses(pass, in.Package, guards) {
		told[l.field] = told[l.field] || l.sure
	}
	data := pass.ResultOf[sharedData].([]*datum)
	for _, d := range data {
		for _, a := range d.uses {
			in.writers[a.at.Func] = in.writers[a.at.Func] || a.use == write
		}
	}
	for _, d := range data {
		strict := func(g guard) bool { return !g.loose }
		if told[d.variable] || told[d.inside] || slices.ContainsFunc(slices.Concat(guards.of[d.variable], guards.of[d.inside]), strict) {
			continue
		}
		in.checkReadHolds(d)
		if h := in.habitOf(d); h != nil && !guards.excused[d.variable] && !guards.excused[d.inside] {
			h.declared = guards.of[d.variable] != nil
			if h.writes == nil {
				in.checkBareWrites(d, h)
			} else {
				in.checkHabit(d, h)
			}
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
		if h, ok := in.ReadHeld(a.at, a.object); ok {
			in.add(a.at.Func.Cursor.Node().Pos(), analysis.Diagnostic{
				Pos:     a.expr.Pos(),
				Message: fmt.Sprintf("%s is written with only a read hold on %s, which other goroutines can have too; use Lock in place of RLock", types.ExprString(a.expr), h.Text),
				Related: []analysis.RelatedInformation{note(h.Taken, "%s is locked for reading here", h.Text)},
			})
		}
	}
}

// checkHabit notes the slips from h, if they are exceptions and can run beside a write.
func (in *inference) checkHabit(d *datum, h *habit) {
	writes := slices.DeleteFunc(h.writes, func(w access) bool {
		return w.setsUp() || in.beforeUse[nameOf(w.at.Func)] || !slices.ContainsFunc(in.entriesOf(w.at.Func), func(f *flow.Func) bool { return !f.SetsUp() || f.Spawned() })
	})
	slips := slices.DeleteFunc(h.without, func(s slip) bool {
		return !slices.ContainsFunc(writes, func(w access) bool { return s.conflicts(w, d.variable) })
	})
	// A function and its literals count as one, since a single hold can cover them all.
	keepers, slippers := map[*ast.FuncDecl]bool{}, map[*ast.FuncDecl]bool{}
	for _, a := range h.with {
		keepers[a.at.Func.Decl] = true
	}
	for _, s := range slips {
		slippers[s.at.Func.Decl] = true
	}
	for _, s := range slips {
		i := slices.IndexFunc(writes, func(w access) bool { return s.conflicts(w, d.variable) && in.overlap(s, w) })
		lock := h.nameFor(s.access)
		if i < 0 || lock == "" || in.excused(s) || in.readsOwnWrites(s, writes) || in.leftToCallers(s, h) {
			continue
		}
		updated := slices.ContainsFunc(writes, func(w access) bool { return w.updates })
		if len(keepers) < in.keepersNeeded(d, h, s, writes, len(slippers)) || !updated && in.justTested(s, h) {
			continue
		}
		finding := analysis.Diagnostic{
			Pos: s.expr.Pos(),
			Message: fmt.Sprintf("%s is %s without %s, which %d of its %d uses hold; lock it first",
				types.ExprString(s.expr), s.use, lock, len(h.with), len(h.with)+len(slips)),
			Related: []analysis.RelatedInformation{note(writes[i].expr.Pos(), "it is written under that lock here")},
		}
		if s.gap.Call.IsValid() {
			finding.Related = append(finding.Related, note(s.gap.Call, "this call doesn't hold it"))
		}
		in.add(cmp.Or(s.gap.Call, s.at.Func.Cursor.Node().Pos()), finding)
	}
}

// keepersNeeded returns how many functions must hold h's lock for s, in one of so many that don't, to be an exception.
func (in *inference) keepersNeeded(d *datum, h *habit, s slip, writes []access, slippers int) int {
	_, basic := d.variable.Type().Underlying().(*types.Basic)
	switch {
	case !h.declared && !s.at.Func.Spawned() && !slices.ContainsFunc(writes, h.advertises):
		// Internal code often has phases and owners that no lock shows, so only a lone exception counts.
		return max(3, 4*slippers-2)
	case !d.beside(h.lock):
		return 3 * slippers
	case s.at.HoldsAny() && !h.declared:
		return 2 * slippers // Code that takes another lock has given some thought to locking.
	case s.use == write && !s.updates && !h.declared:
		return max(3, 2*slippers) // A plain assignment is often set-up that no name gives away.
	case slippers <= maxBesideSetter && slices.ContainsFunc(writes, func(w access) bool { return in.locksToSet(w, h) }):
		return 1
	case h.declared, slices.ContainsFunc(writes, func(w access) bool { return w.updates }):
		return slippers // What is updated again and again is shared state, however few functions use it.
	case basic && (slippers == 2 || slippers == 1 && in.Public(s.at.Func)):
		return slippers
	}
	return 2 * slippers
}

// maxBesideSetter is how many functions can pass over the lock that a setter takes before that looks like the rule.
const maxBesideSetter = 3

// locksToSet reports whether w is in a public setter that takes h's lock, and so is meant for an object that is in use.
func (in *inference) locksToSet(w access, h *habit) bool {
	return in.Public(w.at.Func) && setter.MatchString(nameOf(w.at.Func)) && w.at.Func.Takes(h.lock)
}

// checkBareWrites notes the writes to d, none of which holds the lock, if its readers all do.
// Storing an argument is how an object is configured before it is shared, so that
// doesn't count. Any other write counts only if most of its type's methods lock.
func (in *inference) checkBareWrites(d *datum, h *habit) {
	writers := map[*flow.Func]bool{}
	for _, s := range h.without {
		writers[s.at.Func] = writers[s.at.Func] || s.use == write
	}
	readers := 0
	for _, writes := range writers {
		if !writes {
			readers++
		}
	}
	if !d.beside(h.lock) || 2*readers > len(h.with) {
		return
	}
	for _, s := range h.without {
		i := slices.IndexFunc(h.with, func(r access) bool { return r.conflicts(s.access, d.variable) && r.at.Func != s.at.Func })
		lock := h.nameFor(s.access)
		if s.use != write || s.setsUp() || i < 0 || lock == "" || s.clears || s.given || in.excused(s) ||
			!in.Public(s.at.Func) || len(in.Around(s.at)) > 0 || !in.mostlyLocks(s.at.Func, h.lock) {
			continue
		}
		in.add(s.at.Func.Cursor.Node().Pos(), analysis.Diagnostic{
			Pos:     s.expr.Pos(),
			Message: fmt.Sprintf("%s is written without %s, which its readers hold; lock it first", types.ExprString(s.expr), lock),
			Related: []analysis.RelatedInformation{note(h.with[i].expr.Pos(), "it is read under that lock here")},
		})
	}
}

// mostlyLocks reports whether, of the public methods of method's type that write or take lock, most take it.
func (in *inference) mostlyLocks(method *flow.Func, lock *types.Var) bool {
	balance := 0
	for _, f := range in.Funcs {
		switch {
		case method.Sig.Recv() == nil || f.Sig.Recv() == nil || !in.Public(f) || !types.Identical(f.Sig.Recv().Type(), method.Sig.Recv().Type()):
		case f.Takes(lock):
			balance++
		case in.writers[f]:
			balance--
		}
	}
	return balance > 0
}

// add keeps a finding, unless a comment silences it.
func (in *inference) add(mendAt token.Pos, finding analysis.Diagnostic) {
	silenced := silence(in.pass, finding.Pos)
	if !silenced {
		in.found[mendAt] = append(in.found[mendAt], finding)
	}
}

// report makes one finding of those that one hold would mend.
func (in *inference) report() {
	for _, mendAt := range slices.Sorted(maps.Keys(in.found)) {
		found := in.found[mendAt]
		slices.SortStableFunc(found, func(a, b analysis.Diagnostic) int { return cmp.Compare(a.Pos, b.Pos) })
		found = slices.CompactFunc(found, func(a, b analysis.Diagnostic) bool { return a.Pos == b.Pos })
		first := found[0]
		for _, later := range found[1:] {
			cause, _, _ := strings.Cut(later.Message, ",")
			first.Related = append(first.Related, note(later.Pos, "here too, %s", cause))
		}
		in.pass.Report(signed(in.pass, first))
	}
}
