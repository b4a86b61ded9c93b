package vet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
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
	Requires: []*analysis.Analyzer{ignores, annotations, flow.Analyzer},
	Run:      runMostlyGuarded,
}

type inference struct {
	*flow.Package
	pass    *analysis.Pass
	writers map[*flow.Func]bool
	entries map[*flow.Func][]*flow.Func
	found   map[token.Pos][]analysis.Diagnostic // by where one hold would mend them: a function, or a call of a helper
}

func runMostlyGuarded(pass *analysis.Pass) (any, error) {
	in := &inference{pass.ResultOf[flow.Analyzer].(*flow.Package), pass, map[*flow.Func]bool{}, map[*flow.Func][]*flow.Func{}, map[token.Pos][]analysis.Diagnostic{}}
	guards := pass.ResultOf[annotations].(*guards)
	told := map[*types.Var]bool{} // the guarded check speaks for these
	for _, l := range lapses(pass, in.Package, guards) {
		told[l.field] = told[l.field] || l.sure
	}
	data := findData(pass, in.Package)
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

// habitOf returns nil if d is never used under a lock, or doesn't change.
func (in *inference) habitOf(d *datum) *habit {
	locks := d.locks(in.Package, write)
	if locks == nil && slices.ContainsFunc(d.uses, func(a access) bool { return a.use == write }) {
		locks = d.locks(in.Package, read)
	}
	h := &habit{lock: d.usualLock(in.Package, locks)}
	if h.lock == nil || d.fixed(in.Package) {
		return nil
	}
	locks = slices.DeleteFunc(locks, func(lock *types.Var) bool { return lock == h.lock })
	for _, a := range d.uses {
		lock, _ := h.lockFor(a)
		// One who holds any lock that a writer holds may be following a rule that we don't know.
		gap := in.Missing(a.at, flow.Need{Lock: lock, For: &a.object, Inferred: true, Or: locks})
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

// lockFor returns h's lock for a. It is in an unknown object if a doesn't come by way of one that has it.
func (h *habit) lockFor(a access) (lock flow.Place, known bool) {
	if !h.lock.IsField() {
		return flow.Variable(h.lock), true
	}
	if lock, _, ok := a.object.LockOnTheWay(h.lock); ok {
		return lock, true
	}
	return flow.Place{}.Select(h.lock), false
}

// nameFor returns h's lock as the code at a would write it, or "" if a doesn't come by way of an object that has it.
func (h *habit) nameFor(a access) string {
	lock, known := h.lockFor(a)
	if sel, ok := a.expr.(*ast.SelectorExpr); ok && a.owner != nil && hasField(a.owner, h.lock) {
		return types.ExprString(sel.X) + "." + h.lock.Name()
	}
	if !known {
		return ""
	}
	return lock.String()
}

// checkHabit notes the slips from h, if they are exceptions and can run beside a write.
func (in *inference) checkHabit(d *datum, h *habit) {
	writes := slices.DeleteFunc(h.writes, func(w access) bool {
		return w.setsUp() || !slices.ContainsFunc(in.entriesOf(w.at.Func), func(f *flow.Func) bool { return !f.SetsUp() || f.Spawned() })
	})
	slips := slices.DeleteFunc(h.without, func(s slip) bool {
		return !slices.ContainsFunc(writes, func(w access) bool { return s.conflicts(w, d.variable) })
	})
	keepers, slippers := map[*flow.Func]bool{}, map[*flow.Func]bool{}
	for _, a := range h.with {
		keepers[a.at.Func] = true
	}
	for _, s := range slips {
		slippers[s.at.Func] = true
	}
	for _, s := range slips {
		i := slices.IndexFunc(writes, func(w access) bool { return s.conflicts(w, d.variable) && in.overlap(s, w) })
		lock := h.nameFor(s.access)
		if i < 0 || lock == "" || in.excused(s) {
			continue
		}
		// A value that is updated again and again is shared state, however few functions use it.
		updated := slices.ContainsFunc(writes, func(w access) bool { return w.updates })
		_, basic := d.variable.Type().Underlying().(*types.Basic)
		needed := 2 * len(slippers)
		switch {
		case !d.beside(h.lock):
			needed = 3 * len(slippers)
		case len(slippers) <= maxBesideSetter && slices.ContainsFunc(writes, func(w access) bool { return in.locksToSet(w, h) }):
			needed = 1
		case h.declared, updated, basic && len(slippers) == 1 && s.use == read && in.Public(s.at.Func):
			needed = len(slippers)
		}
		if len(keepers) < needed || !updated && in.justTested(s, h) {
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

func nameOf(f *flow.Func) string {
	if f.Literal() {
		return ""
	}
	return f.Decl.Name.Name
}

// maxBesideSetter is how many functions can pass over the lock that a setter takes before that looks like the rule.
const maxBesideSetter = 3

// locksToSet reports whether w is in a public setter that takes h's lock, and so is meant for an object that is in use.
func (in *inference) locksToSet(w access, h *habit) bool {
	return in.Public(w.at.Func) && setter.MatchString(nameOf(w.at.Func)) && w.at.Func.Takes(h.lock)
}

// checkBareWrites notes the writes to d, none of which holds the lock, if its readers all do.
// A setter may be meant for use before the object is shared, so it counts only
// if most of its type's methods lock.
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
		if s.use != write || s.setsUp() || i < 0 || lock == "" || s.clears || in.excused(s) || !in.Public(s.at.Func) || !in.mostlyLocks(s.at.Func, h.lock) {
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

var (
	aboutSharing = regexp.MustCompile(`(?i)lock|mutex|\brac[ey]|safe|immutable|goroutine|thread|synchroni|concurren`)
	forSetUp     = regexp.MustCompile(`(?i)\b(called|set|used) (only )?(before|prior to)\b`)
)

// excused reports whether the code around s shows that it is meant to hold nothing.
func (in *inference) excused(s slip) bool {
	if !s.gap.Goroutine && (in.Deliberate(s.at) || s.gap.Start.SetsUp() || s.at.Func.TearsDown() && in.HasStopped(s.at)) {
		return true
	}
	own := lineOf(in.pass, s.expr.Pos())
	for file := range s.at.Func.Cursor.Enclosing((*ast.File)(nil)) {
		for _, group := range file.Node().(*ast.File).Comments {
			distance := own.number - lineOf(in.pass, group.End()).number
			if (distance < 0 || distance > 2) && (s.at.Func.Decl == nil || group != s.at.Func.Decl.Doc) {
				continue
			}
			text := strings.Join(strings.Fields(group.Text()), " ")
			if needsNoLock.MatchString(text) && aboutSharing.MatchString(text) || forSetUp.MatchString(text) {
				return true
			}
		}
	}
	return false
}

// justTested reports whether s is in a branch that has found, under the lock, that the value has been set.
func (in *inference) justTested(s slip, h *habit) bool {
	c, _ := s.at.Func.Cursor.FindNode(s.expr)
	for branch := range c.Enclosing((*ast.IfStmt)(nil)) {
		cond := branch.Node().(*ast.IfStmt).Cond
		if s.use != write && slices.ContainsFunc(h.with, func(a access) bool { return cond.Pos() <= a.expr.Pos() && a.expr.End() <= cond.End() }) {
			return true
		}
	}
	return false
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

// overlap reports whether s and the write w can be under way at once, on two goroutines.
func (in *inference) overlap(s slip, w access) bool {
	reader := s.gap.Start
	if in.HasWaited(w.at) && s.gap.Goroutine || in.HasStopped(w.at) && w.at.Func.TearsDown() && s.gap.Goroutine {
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
			return w.at.Func == s.at.Func && in.Public(writer) && !w.at.Loops() && !streams(writer)
		}
		return !slices.Contains(starters, writer)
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
