package vet

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file decides whether a use without the lock is shown to race. Code often has phases and
// owners that no lock reveals, so a use is reported only with a witness: a use under the lock that
// conflicts with it, is of a kind that is made while the object is shared, and can run beside it.

// witness returns a use under h's lock that s races with, and one that leaves no doubt if there is any. sure says which it is.
func (in *inference) witness(h *habit, s slip) (found access, sure, ok bool) {
	if in.excused(h, s) {
		return access{}, false, false
	}
	phased := in.inPhase(h, s)
	for _, w := range h.with {
		// Closing is often what stops the updates, so it can't count on their being over.
		outlasts := w.updates && h.usual() && s.gap.Start.TearsDown()
		if phased && !outlasts || !in.recurs(w) || !in.unordered(h, s, w) || !in.overlap(s, w) {
			continue
		}
		busy, shown := h.busy(s, w), !phased && in.shows(h, s, w)
		if (busy || shown && h.convicts(s, w)) && in.credible(h, s, w) {
			return w, true, true
		}
		if !ok && (busy || shown) {
			found, ok = w, true
		}
	}
	return found, false, ok
}

// busy reports whether w shows that h's datum keeps changing while it is shared, so that no phase or owner
// is likely to cover s. Most functions must hold the lock, and w's must take it in order to write.
func (h *habit) busy(s slip, w access) bool {
	switch {
	case w.use != write || w.adopts || !h.beside || h.keepers < h.slippers || !w.at.Func.Takes(h.lock) && !h.crashes(w):
		return false
	case s.use == write && !(s.updates && w.updates && h.usual()):
		return false // A bare write beside few locked ones is mostly registration, or its owner's.
	case h.fixed && !isBool(h.variable.Type()):
		return h.usedBy(s.at.Func) && h.usual()
	case h.usedBy(s.at.Func):
		return true
	case s.follows(w):
		return false // s reads what its own call has written.
	case w.updates:
		// A package-level collection is often a registry, which is filled before anything reads it.
		return h.variable.IsField() || h.usual()
	}
	// A helper that reads an assigned value is often on the one goroutine that assigns it.
	return (s.gap.Goroutine || s.gap.Start == s.at.Func) && (h.writers > 1 || h.lopsided() || h.usual() && w.constant && isBool(h.variable.Type()))
}

// crashes reports whether w updates a map that is usually locked. Whatever is done to it meanwhile can crash the program.
func (h *habit) crashes(w access) bool {
	return w.updates && flow.IsMap(h.variable.Type()) && h.usual()
}

// convicts reports whether s and its witness w need no guess about who calls what when. Either s is in a goroutine,
// or both are in functions that anyone may call, of which only w's locks for the datum. A helper's callers, and a
// function that locks for some uses and not for others, often know of an owner or a phase that the code doesn't show.
func (h *habit) convicts(s slip, w access) bool {
	// If nobody locks just to read the value, then what locks to write it may be only for set-up, as a registry's Register is.
	read := slices.ContainsFunc(h.with, func(a access) bool { return a.use != write && !h.writtenBy(a.at.Func) })
	if isHandle(h.variable.Type()) || !read && !(w.updates && (s.gap.Goroutine || h.usual())) {
		return false
	}
	return s.gap.Goroutine || s.gap.Start == s.at.Func && !h.usedBy(s.at.Func) &&
		(h.locksForAnyone(w.at.Func) || slices.ContainsFunc(w.at.Func.Calls(), func(c flow.Call) bool { return h.locksForAnyone(c.Func) }))
}

// credible reports whether nothing suggests that s and w are kept apart, or that s is never reached.
func (in *inference) credible(h *habit, s slip, w access) bool {
	// An object that is an argument, or that the function has looked up, may have been handed over or be in a phase of its own.
	if root := s.object.Root(); root == nil || root.Kind() != types.RecvVar && root.Kind() != types.PackageVar && !in.AlwaysNew(root) {
		return false
	}
	// What replaces the whole value, with no lock, is mostly building or recycling its object.
	replaces := func(o slip) bool { return o.at.Func == s.at.Func && o.use == write && !o.updates }
	if w.use == write && !s.gap.Goroutine && slices.ContainsFunc(h.without, replaces) {
		return false
	}
	// What is cleared at the end is not to be used after that.
	if w.clears && w.at.Func.TearsDown() {
		return false
	}
	return (s.gap.Goroutine || in.Reachable(s.gap.Start) || h.crashes(w)) && !in.forbidsSharing(s.access, s.gap.Start, w.at.Func)
}

// isHandle reports whether t is an interface or a channel. Such a value mostly changes only as its owner starts and stops.
func isHandle(t types.Type) bool { return flow.IsChannel(t) || types.IsInterface(t) }

// shows reports whether w is of a kind that shows s to need the lock.
func (in *inference) shows(h *habit, s slip, w access) bool {
	switch {
	case h.outvotes(s, w):
		return true
	case h.fixed && !isBool(h.variable.Type()):
		return false // Of what is set only once, only a flag can have a witness.
	case w.use != write:
		return in.readerShows(h, s, w)
	case s.use == write && !s.updates && !h.forgets(s):
		return false // A plain assignment is often set-up that no name gives away.
	case w.updates && h.beside:
		// A number that only internal code updates often has one owner, who locks for other readers.
		return h.locksForAnyone(w.at.Func) || h.usedBy(s.at.Func) || h.usual() && (!isBasic(h.variable.Type()) || ast.IsExported(nameOf(s.at.Func)))
	case justTested(s, h):
		return false
	case w.constant && isBool(h.variable.Type()) && h.beside:
		return h.locksForAnyone(w.at.Func) || h.usual()
	}
	return !h.fixed && h.assignmentShows(s, w)
}

// outvotes reports whether the count of the functions that hold the lock is enough to show that s needs it.
// That is so for a read in an exported method, whose callers can't hold the lock, unless it follows the method's own call of w's function.
func (h *habit) outvotes(s slip, w access) bool {
	return h.usual() && h.beside && w.use == write && !w.fills && !w.adopts && s.use != write && !s.follows(w) &&
		s.gap.Start == s.at.Func && ast.IsExported(nameOf(s.at.Func)) && s.at.Func.Param(s.object.Root()) == 1 && !h.usedBy(s.at.Func)
}

// follows reports whether s comes after its function's call of w's function, or of one that calls that.
func (s slip) follows(w access) bool {
	calls := func(f *flow.Func) bool {
		return slices.ContainsFunc(f.Calls(), func(c flow.Call) bool { return !c.Async && c.Func == s.at.Func && c.Pos() < s.expr.Pos() })
	}
	return calls(w.at.Func) || slices.ContainsFunc(w.at.Func.Calls(), func(c flow.Call) bool { return calls(c.Func) })
}

// assignmentShows is shows for a w that assigns a new value, which may be only the first.
func (h *habit) assignmentShows(s slip, w access) bool {
	invites := h.locksForAnyone(w.at.Func)
	switch {
	case h.beside && invites && w.sets() && (setter.MatchString(nameOf(w.at.Func)) || !h.testedBefore(w)):
		return !s.at.HoldsAny() || h.usual() // Code that takes another lock has given some thought to locking.
	case h.writtenBy(s.at.Func):
		return false
	case h.beside && h.namedForDatum() && h.keepers >= h.slippers:
		return true
	}
	return h.lopsided() && (h.forgets(s) || invites && s.gap.Start == s.at.Func)
}

// readerShows is shows for a write and a w that only reads. The lock must be there for that
// reader's sake, and the write a goroutine's, or a setter's that has just let go of the lock.
func (in *inference) readerShows(h *habit, s slip, w access) bool {
	inGoroutine := s.gap.Goroutine && s.at.Func.Param(s.object.Root()) == 1 && h.locksForAnyone(w.at.Func)
	tooLate := s.given && h.locksForAnyone(s.at.Func) && in.MayHaveLocked(s.at) && w.at.Func.Takes(h.lock)
	return (inGoroutine || tooLate) && (h.keepers >= h.slippers || h.writtenBy(s.at.Func)) && h.beside && !h.fixed
}

// callbackName matches the methods that other code calls back, often under a lock that it was called with.
var callbackName = regexp.MustCompile(`^On[A-Z]`)

// excused reports whether the code or a comment shows that s needs no lock.
func (in *inference) excused(h *habit, s slip) bool {
	return in.HasJoined(s.at) || in.commentExcuses(s) || assertsPhase(s.at.Func) || in.leftToCallers(s, h)
}

// inPhase reports whether s seems to be reached only at some point of its object's life.
func (in *inference) inPhase(h *habit, s slip) bool {
	if s.gap.Goroutine {
		return false
	}
	start := s.gap.Start
	// A function that assigns the whole afresh is building it, unless it is a map, which is also how one is emptied.
	builds := !flow.IsMap(h.variable.Type()) && slices.ContainsFunc(h.without, func(o slip) bool {
		return o.at.Func == s.at.Func && o.use == write && !o.updates && !o.gap.Call.IsValid() && !o.at.Func.Takes(h.lock)
	})
	return builds || in.Deliberate(s.at) || start.SetsUp() || s.at.Func.SetsUp() && !h.usedBy(s.at.Func) || start.TearsDown() || callbackName.MatchString(nameOf(start))
}

// recurs reports whether w can be made after its object has been set up.
func (in *inference) recurs(w access) bool {
	return !w.setsUp() && !w.at.Func.Acquires() && !in.beforeUse[nameOf(w.at.Func)] &&
		slices.ContainsFunc(in.entriesOf(w.at.Func), func(f *flow.Func) bool { return !f.SetsUp() || f.Spawned() || w.updates && f == w.at.Func })
}

// overlap reports whether s and w can be under way at once, on two goroutines.
func (in *inference) overlap(s slip, w access) bool {
	if s.gap.Goroutine && (in.HasWaited(w.at) && !w.at.Loops() || in.HasStopped(w.at) && w.at.Func.TearsDown()) {
		return false
	}
	// What starts a goroutine has set things up for it.
	var starters []*flow.Func
	for _, call := range s.gap.Start.Calls() {
		if call.Async {
			starters = append(append(starters, call.Func), in.entriesOf(call.Func)...)
		}
	}
	if slices.Contains(starters, w.at.Func) {
		return false
	}
	if w.at.Func == s.at.Func {
		// A function may read what only it writes. But one that locks to update a value, and that anyone may call, expects company.
		return (w.updates || w.constant) && !w.at.Loops() && !streams(w.at.Func) && (ast.IsExported(nameOf(w.at.Func)) || len(in.entriesOf(w.at.Func)) > 1)
	}
	own := in.entriesOf(s.gap.Start)
	return slices.ContainsFunc(in.entriesOf(w.at.Func), func(other *flow.Func) bool {
		return !slices.Contains(starters, other) && (!other.SetsUp() || other.Spawned() || other == w.at.Func) && (len(own) > 1 || !slices.Contains(own, other))
	})
}

// justTested reports whether s is in a branch that has found, under the lock, that the value has been set.
func justTested(s slip, h *habit) bool {
	c, _ := s.at.Func.Cursor.FindNode(s.expr)
	for branch := range c.Enclosing((*ast.IfStmt)(nil)) {
		cond := branch.Node().(*ast.IfStmt).Cond
		if s.use != write && slices.ContainsFunc(h.with, func(a access) bool { return cond.Pos() <= a.expr.Pos() && a.expr.End() <= cond.End() }) {
			return true
		}
	}
	return false
}

// assertsPhase reports whether f starts by panicking unless a flag of its object is as it should be.
func assertsPhase(f *flow.Func) bool {
	if f.Literal() || len(f.Decl.Body.List) == 0 {
		return false
	}
	first, ok := f.Decl.Body.List[0].(*ast.IfStmt)
	if !ok || len(first.Body.List) != 1 {
		return false
	}
	flag := first.Cond
	if not, ok := flag.(*ast.UnaryExpr); ok {
		flag = not.X
	}
	_, isField := flag.(*ast.SelectorExpr)
	only, ok := first.Body.List[0].(*ast.ExprStmt)
	return isField && ok && strings.HasPrefix(types.ExprString(only.X), "panic(")
}

// leftToCallers reports whether s is reached from a method of a type that exports h's lock and never takes it itself.
func (in *inference) leftToCallers(s slip, h *habit) bool {
	recv := s.gap.Start.Sig.Recv()
	return h.lock.Exported() && declares(recv, h.lock) &&
		!slices.ContainsFunc(in.Funcs, func(f *flow.Func) bool { return declares(f.Sig.Recv(), h.lock) && f.Takes(h.lock) })
}

// sharesReadHold reports whether two goroutines are shown to make a, a write under the read hold h, at once.
// One goroutine alone may write what no other reader looks at.
func (in *inference) sharesReadHold(d *datum, a access, h flow.Hold) bool {
	// A pointer to a lock that nothing here takes for writing is another object's, lent to an iterator or the like.
	if lock := h.Place.Class(); lock != nil && isPointer(lock.Type()) &&
		!slices.ContainsFunc(in.Funcs, func(f *flow.Func) bool { return f.TakesForWriting(lock) }) {
		return false
	}
	entries := in.entriesOf(a.at.Func)
	if a.updates {
		return len(entries) > 1 || slices.ContainsFunc(entries, func(e *flow.Func) bool { return !e.Spawned() && !streams(e) })
	}
	if a.fills || !a.at.Func.Takes(h.Place.Class()) {
		return false
	}
	forAnyone := func(e *flow.Func) bool { return ast.IsExported(nameOf(e)) && !e.SetsUp() && !streams(e) }
	return slices.ContainsFunc(entries, forAnyone) || slices.ContainsFunc(d.uses, func(other access) bool {
		_, readHeld := in.ReadHeld(other.at, other.object)
		return readHeld && slices.ContainsFunc(in.entriesOf(other.at.Func), forAnyone)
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

func nameOf(f *flow.Func) string {
	if f.Literal() {
		return ""
	}
	return f.Decl.Name.Name
}
