package vet

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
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
one, and enough signs that the two race: most functions hold the lock, another
goroutine writes the field, it is a map, and so on. A call that changes a map or
a collection counts as a write to it. It also reports a write under a read hold.`,
	Requires: []*analysis.Analyzer{ignores, races},
	Run:      runMostlyGuarded,
}

// MaybeGuarded reports the bare uses for which [MostlyGuarded] has too little evidence. It is one of the [Guesses].
var MaybeGuarded = &analysis.Analyzer{
	Name: "maybeguarded",
	Doc: `report a use of a field without its usual lock, where the code may know that it is alone

It weighs the same signs as mostlyguarded, and reports the uses that fall a little
short, and those where a comment forbids concurrent use.
This is a guess, and runs only when it is asked for.`,
	Requires: []*analysis.Analyzer{ignores, races},
	Run:      runMaybeGuarded,
}

// races is an analyzer of its own so that the two checks share one search.
var races = &analysis.Analyzer{
	Name:       "races",
	Doc:        "find the uses of fields that lack their usual lock",
	Requires:   []*analysis.Analyzer{annotations, sharedData, flow.Analyzer},
	ResultType: reflect.TypeFor[[]race](),
	Run:        findRaces,
}

type inference struct {
	*flow.Package
	pass      *analysis.Pass
	entries   map[*flow.Func][]*flow.Func
	beforeUse map[string]bool          // the names of the methods that a comment keeps for set-up
	unshared  map[*types.TypeName]bool // the types whose comments forbid concurrent use
	starters  map[*flow.Func]bool      // the functions that start a goroutine
	tallies   map[*types.Var]*tally    // by lock
	found     []race
}

// A race is a use that lacks a hold.
type race struct {
	analysis.Diagnostic
	datum  *datum
	mendAt token.Pos // where one hold would mend it: a function, a call of a helper, or a read hold
	sure   bool
}

func findRaces(pass *analysis.Pass) (any, error) {
	if supportsTests.MatchString(pass.Pkg.Path()) {
		return []race(nil), nil
	}
	in := &inference{
		Package: pass.ResultOf[flow.Analyzer].(*flow.Package),
		pass:    pass,
		entries: map[*flow.Func][]*flow.Func{},
	}
	in.beforeUse, in.unshared = setUpMethods(in.Package), typesForOne(pass, in.Package)
	guards := pass.ResultOf[annotations].(*guards)
	told := map[*types.Var]bool{} // the guarded check speaks for these
	for _, l := range lapses(pass, in.Package, guards) {
		told[l.field] = told[l.field] || l.sure
	}
	var habits []*habit
	for _, d := range pass.ResultOf[sharedData].([]*datum) {
		strict := func(g guard) bool { return !g.loose }
		if told[d.variable] || told[d.inside] || slices.ContainsFunc(slices.Concat(guards.of[d.variable], guards.of[d.inside]), strict) {
			continue
		}
		in.checkReadHolds(d)
		if guards.excused[d.variable] || guards.excused[d.inside] {
			continue
		}
		if h := in.habitOf(d); h != nil {
			habits = append(habits, h)
		}
	}
	in.starters, in.tallies = in.Starters(), tallyLocks(habits)
	for _, h := range habits {
		in.checkHabit(h)
	}
	slices.SortStableFunc(in.found, func(a, b race) int { return cmp.Compare(a.Pos, b.Pos) })
	return slices.CompactFunc(in.found, func(a, b race) bool { return a.Pos == b.Pos }), nil
}

// checkReadHolds reports the writes to d that are made under a read hold alone.
func (in *inference) checkReadHolds(d *datum) {
	for _, a := range d.uses {
		// Readers may each have an element of a slice to themselves.
		if a.use != write || a.indexed && isList(d.variable.Type()) || len(in.Around(a.at)) == 0 {
			continue
		}
		if h, ok := in.ReadHeld(a.at, a.object); ok && in.sharesReadHold(d, a, h) {
			// A cursor, a reader or the like often has one user, who locks for another field.
			cursor := a.updates && isPointer(d.variable.Type()) && !a.lent
			sure := (flow.IsMap(d.variable.Type()) || in.lockedToWrite(d, h) && !cursor) && !in.forbidsSharing(a, in.entriesOf(a.at.Func)...)
			in.add(d, h.Taken, sure, analysis.Diagnostic{
				Pos:     a.expr.Pos(),
				Message: fmt.Sprintf("%s is written with only a read hold on %s, which other goroutines can have too; use Lock in place of RLock", types.ExprString(a.expr), h.Text),
				Related: []analysis.RelatedInformation{note(h.Taken, "%s is locked for reading here", h.Text)},
			})
		}
	}
}

// lockedToWrite reports whether some write to d holds h's lock for writing, which shows that the lock is there for d.
func (in *inference) lockedToWrite(d *datum, h flow.Hold) bool {
	return slices.ContainsFunc(d.uses, func(a access) bool {
		_, readHeld := in.ReadHeld(a.at, a.object)
		return a.use == write && !readHeld && slices.Contains(in.Around(a.at), h.Place.Class())
	})
}

// checkHabit notes the slips from h that have a witness.
func (in *inference) checkHabit(h *habit) {
	if len(h.without) == 0 {
		return
	}
	firmness, worth := in.scoreHabit(h), make([]int, len(h.with))
	for i, w := range h.with {
		worth[i] = firmness + in.scoreWitness(h, w)
	}
	for _, s := range h.without {
		lock := h.nameFor(s.access)
		w, points, ok := in.witness(h, s, worth)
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
		in.add(h.datum, cmp.Or(s.gap.Call, s.at.Func.Cursor.Node().Pos()), points >= pointsToReport, finding)
	}
}

func (in *inference) add(d *datum, mendAt token.Pos, sure bool, finding analysis.Diagnostic) {
	in.found = append(in.found, race{finding, d, mendAt, sure})
}

func runMostlyGuarded(pass *analysis.Pass) (any, error) {
	proven, guessed := splitRaces(pass)
	for _, r := range guessed {
		silence(pass, r.Pos) // A comment that names this check is in use, however the evidence changes.
	}
	reportRaces(pass, proven)
	return nil, nil
}

func runMaybeGuarded(pass *analysis.Pass) (any, error) {
	_, guessed := splitRaces(pass)
	reportRaces(pass, guessed)
	return nil, nil
}

// splitRaces returns the sure races followed by the others on the same data, and then the rest.
func splitRaces(pass *analysis.Pass) (proven, guessed []race) {
	all := pass.ResultOf[races].([]race)
	racy := map[*datum]bool{}
	for _, r := range all {
		if r.sure {
			proven, racy[r.datum] = append(proven, r), true
		}
	}
	for _, r := range all {
		switch {
		case r.sure:
		case racy[r.datum]:
			proven = append(proven, r)
		default:
			guessed = append(guessed, r)
		}
	}
	return proven, guessed
}

// reportRaces makes one finding of the races that are on one datum, or that one hold would mend.
func reportRaces(pass *analysis.Pass, found []race) {
	var causes causes
	for _, r := range found {
		what, _, _ := strings.Cut(r.Message, ",")
		r.Related = slices.Clip(r.Related)
		causes.add(pass, r.Diagnostic, what, r.mendAt, r.datum)
	}
	causes.report(pass)
}
