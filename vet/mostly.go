package vet

import (
	"fmt"
	"go/types"
	"os"
	"slices"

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
	Requires: []*analysis.Analyzer{ignores, annotations, flow.Analyzer},
	Run:      runMostlyGuarded,
}

type inference struct {
	*flow.Package
	pass    *analysis.Pass
	entries map[*flow.Func][]*flow.Func
}

func runMostlyGuarded(pass *analysis.Pass) (any, error) {
	in := &inference{pass.ResultOf[flow.Analyzer].(*flow.Package), pass, map[*flow.Func][]*flow.Func{}}
	guards := pass.ResultOf[annotations].(*guards)
	told := map[*types.Var]bool{} // the guarded check speaks for these
	for _, l := range lapses(pass, in.Package, guards) {
		told[l.field] = told[l.field] || l.sure
	}
	for _, d := range findData(pass, in.Package) {
		strict := func(g guard) bool { return !g.loose }
		if told[d.variable] || told[d.inside] || slices.ContainsFunc(slices.Concat(guards.of[d.variable], guards.of[d.inside]), strict) {
			continue
		}
		in.checkReadHolds(d)
		if h := in.habitOf(d); h != nil {
			h.declared = guards.of[d.variable] != nil
			in.checkHabit(d, h)
		}
	}
	return nil, nil
}

// checkReadHolds reports the writes to d that are made under a read hold alone.
func (in *inference) checkReadHolds(d *datum) {
	_, isMap := d.variable.Type().Underlying().(*types.Map)
	reported := map[*flow.Func]bool{}
	for _, a := range d.uses {
		// Readers may each have an element of a slice to themselves.
		if a.use != write || a.elements && !isMap || reported[a.at.Func] || len(in.Around(a.at)) == 0 {
			continue
		}
		if h, ok := in.ReadHeld(a.at, a.object); ok {
			reported[a.at.Func] = true
			emit(in.pass, analysis.Diagnostic{
				Pos:     a.expr.Pos(),
				Message: fmt.Sprintf("%s is written with only a read hold on %s, which other goroutines can have too; use Lock in place of RLock", types.ExprString(a.expr), h.Text),
				Related: []analysis.RelatedInformation{note(h.Taken, "%s is locked for reading here", h.Text)},
			})
		}
	}
}

// A habit is the lock that the code mostly holds for a datum.
type habit struct {
	lock     *types.Var
	declared bool // a comment says so too
	with     []access
	writes   []access // those of with that are writes
	without  []slip
}

// A slip is an access without the lock, and the way to it.
type slip struct {
	access
	gap *flow.Gap
}

// habitOf returns nil if d is never written under a lock.
func (in *inference) habitOf(d *datum) *habit {
	var locks []*types.Var // those held at some write
	for _, a := range d.uses {
		if a.use != write || in.Private(a.object, a.at) {
			continue
		}
		for _, lock := range in.Around(a.at) {
			if !slices.Contains(locks, lock) {
				locks = append(locks, lock)
			}
		}
	}
	var best *habit
	for _, lock := range locks {
		if !d.near(lock) {
			continue
		}
		h := &habit{lock: lock}
		for _, a := range d.uses {
			if slices.Contains(in.Around(a.at), lock) {
				h.with = append(h.with, a)
			}
		}
		if best == nil || len(h.with) > len(best.with) {
			best = h
		}
	}
	if best == nil {
		return nil
	}
	h := &habit{lock: best.lock}
	for _, a := range d.uses {
		// One who holds any lock that a writer holds may be following a rule that we don't know.
		gap := in.Missing(a.at, flow.Need{Lock: h.lockFor(a), For: &a.object, Inferred: true, Or: locks})
		switch {
		case gap != nil:
			h.without = append(h.without, slip{a, gap})
		case slices.Contains(in.Around(a.at), h.lock) && !in.Private(a.object, a.at):
			h.with = append(h.with, a)
			if a.use == write {
				h.writes = append(h.writes, a)
			}
		}
	}
	return h
}

// near reports whether lock is declared beside d: in its struct, in the struct around that, or likewise in the package.
func (d *datum) near(lock *types.Var) bool {
	return slices.ContainsFunc(d.uses, func(a access) bool {
		if lock.Kind() == types.PackageVar {
			return d.variable.Kind() == types.PackageVar || d.inside != nil && d.inside.Kind() == types.PackageVar
		}
		return a.owner != nil && a.object.Beside(lock)
	})
}

func (h *habit) lockFor(a access) flow.Place {
	switch {
	case !h.lock.IsField():
		return flow.Variable(h.lock)
	case a.owner != nil && hasField(a.owner, h.lock):
		return a.object.Select(h.lock)
	}
	return flow.Place{}.Select(h.lock)
}

// checkHabit reports the slips from h, if they are exceptions and can run beside a write.
func (in *inference) checkHabit(d *datum, h *habit) {
	keepers, slippers := map[*flow.Func]bool{}, map[*flow.Func]bool{}
	for _, a := range h.with {
		keepers[a.at.Func] = true
	}
	bareWrites := 0
	h.without = slices.DeleteFunc(h.without, func(s slip) bool {
		return !slices.ContainsFunc(h.writes, func(w access) bool { return s.conflicts(w, d.variable) })
	})
	for _, s := range h.without {
		slippers[s.at.Func] = true
		if s.use == write {
			bareWrites++
		}
	}
	reported := map[*flow.Func]bool{}
	for _, s := range h.without {
		i := slices.IndexFunc(h.writes, func(w access) bool { return s.conflicts(w, d.variable) && in.overlap(s, w) })
		if i < 0 || reported[s.at.Func] || in.Deliberate(s.at) && !s.gap.Goroutine {
			continue
		}
		if len(keepers) < len(slippers) {
			continue
		}
		reported[s.at.Func] = true
		lock := h.lock.Name()
		if s.owner != nil && hasField(s.owner, h.lock) {
			lock = h.lockFor(s.access).String()
		}
		diagnostic := analysis.Diagnostic{
			Pos: s.expr.Pos(),
			Message: fmt.Sprintf("%s is %s without %s, which %d of its %d uses hold; lock it first",
				types.ExprString(s.expr), s.use, lock, len(h.with), len(h.with)+len(h.without)),
			Related: []analysis.RelatedInformation{note(h.writes[i].expr.Pos(), "it is written under that lock here")},
		}
		if os.Getenv("DBG") != "" {
			nm := func(f *flow.Func) string {
				if f.Decl == nil {
					return "?"
				}
				return f.Decl.Name.Name
			}
			diagnostic.Message = fmt.Sprintf("%s %s %d/%d K%d S%d bw%d go=%v decl=%v in %s from %s; writer %s:%s", types.ExprString(s.expr), s.use, len(h.with), len(h.without), len(keepers), len(slippers), bareWrites, s.gap.Goroutine, h.declared, nm(s.at.Func), nm(s.gap.Start), nm(h.writes[i].at.Func), where(in.pass, h.writes[i].expr.Pos()))
		}
		if s.gap.Call.IsValid() {
			diagnostic.Related = append(diagnostic.Related, note(s.gap.Call, "this call doesn't hold it"))
		}
		emit(in.pass, diagnostic)
	}
}

// overlap reports whether s and the write w can be under way at once, on two goroutines.
func (in *inference) overlap(s slip, w access) bool {
	reader := s.gap.Start
	if w.at.Func.Initializes() || s.gap.Goroutine && in.HasWaited(w.at) {
		return false
	}
	// What starts a goroutine has set things up for it.
	var starters []*flow.Func
	for _, call := range reader.Calls() {
		if call.Async {
			starters = append(append(starters, call.Func), in.entriesOf(call.Func)...)
		}
	}
	if slices.Contains(starters, w.at.Func) {
		return false
	}
	return slices.ContainsFunc(in.entriesOf(w.at.Func), func(writer *flow.Func) bool {
		if slices.Contains(in.entriesOf(reader), writer) && len(in.entriesOf(reader)) == 1 {
			// A goroutine may read what only it writes. But a method that locks for its write expects company.
			return w.at.Func == s.at.Func && in.Public(writer) && !w.at.Loops()
		}
		return !slices.Contains(starters, writer) && !writer.Initializes()
	})
}

func (in *inference) entriesOf(f *flow.Func) []*flow.Func {
	entries, ok := in.entries[f]
	if !ok {
		entries = in.Entries(f)
		in.entries[f] = entries
	}
	return entries
}
