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
// conflicts with it, can be made after set-up, and can run beside it. score.go weighs each such pair.

// witness returns the use under h's lock that best shows s to race, and the points for that. ok is false
// unless they are enough for a guess. worth has the points of h and of each of h.with.
func (in *inference) witness(h *habit, s slip, worth []int) (best access, points int, ok bool) {
	if in.excused(h, s) || in.inPhase(h, s) {
		return access{}, 0, false
	}
	own := in.scoreSlip(h, s)
	points = pointsToGuess - 1
	for i, w := range h.with {
		if w.adopts || !h.clash(s.access, w) {
			continue
		}
		score := own + worth[i] + scorePair(h, s, w)
		if score > points && in.forbidsSharing(s.access, s.gap.Start, w.at.Func) {
			score = min(score, pointsToGuess)
		}
		if score > points && in.recurs(w) && in.overlap(s, w) && !s.follows(w) && !in.turnsAway(s, w) && in.unordered(h, s, w) {
			best, points, ok = w, score, true
		}
	}
	return best, points, ok
}

// follows reports whether s comes after its function's call of w's function, or of one that calls that.
func (s slip) follows(w access) bool {
	calls := func(f *flow.Func) bool {
		return slices.ContainsFunc(f.Calls(), func(c flow.Call) bool { return !c.Async && c.Func == s.at.Func && c.Pos() < s.expr.Pos() })
	}
	return calls(w.at.Func) || slices.ContainsFunc(w.at.Func.Calls(), func(c flow.Call) bool { return calls(c.Func) })
}

// turnsAway reports whether s is made in closing, after a section that has set something which w's function tests.
func (in *inference) turnsAway(s slip, w access) bool {
	return !s.gap.Goroutine && s.gap.Start.TearsDown() && in.MayHaveLocked(s.at) && len(in.Heeded(w.at.Func, s.at.Func)) > 0
}

// callbackName matches the methods that other code calls back, often under a lock that it was called with.
var callbackName = regexp.MustCompile(`^On[A-Z]`)

// excused reports whether the code or a comment shows that s needs no lock.
func (in *inference) excused(h *habit, s slip) bool {
	return in.HasJoined(s.at) || in.followsFilling(h, s) || testHelper.MatchString(nameOf(s.gap.Start)) || in.commentExcuses(s) || assertsPhase(s.at.Func) || in.leftToCallers(s, h)
}

// followsFilling reports whether h's datum is only ever filled in on first use, and s reads it after a section that has seen to that.
func (in *inference) followsFilling(h *habit, s slip) bool {
	return s.use != write && h.usedBy(s.at.Func) && in.MayHaveLocked(s.at) &&
		!slices.ContainsFunc(h.uses, func(a access) bool { return a.use == write && (!a.fills || a.updates) && !in.Private(a.object, a.at) })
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
	return builds || in.Deliberate(s.at) || start.SetsUp() || s.at.Func.SetsUp() && !h.usedBy(s.at.Func) || callbackName.MatchString(nameOf(start))
}

// recurs reports whether w can be made after its object has been set up.
func (in *inference) recurs(w access) bool {
	if w.at.Func.Acquires() || in.beforeUse[nameOf(w.at.Func)] || w.inOption() {
		return false
	}
	return w.restarts() || !w.setsUp() &&
		slices.ContainsFunc(in.entriesOf(w.at.Func), func(f *flow.Func) bool { return !f.SetsUp() || f.Spawned() || w.updates && f == w.at.Func })
}

// overlap reports whether s and w can be under way at once, on two goroutines.
func (in *inference) overlap(s slip, w access) bool {
	if s.gap.Goroutine && (in.HasWaitedForEnd(w.at) && !w.at.Loops() || in.HasStopped(w.at) && w.at.Func.TearsDown()) {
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
		return in.expectsCompany(w)
	}
	own := in.entriesOf(s.gap.Start)
	return slices.ContainsFunc(in.entriesOf(w.at.Func), func(other *flow.Func) bool {
		return (!other.SetsUp() || other.Spawned() || other == w.at.Func) && (len(own) > 1 || !slices.Contains(own, other))
	})
}

// dispatchedName matches the functions, other than callbacks, that one goroutine runs for their object.
var dispatchedName = regexp.MustCompile(`^(Run$|Serve$|Handle[A-Z])`)

// expectsCompany reports whether two goroutines may make w, a write, at once. If not, its function is free to read what only it writes.
func (in *inference) expectsCompany(w access) bool {
	f, name := w.at.Func, nameOf(w.at.Func)
	if w.at.Loops() || streams(f) {
		return false // One goroutine is at work on a loop or a stream.
	}
	if w.updates || w.constant {
		return ast.IsExported(name) || len(in.entriesOf(f)) > 1
	}
	if !ast.IsExported(name) || f.Spawned() || dispatchedName.MatchString(name) || callbackName.MatchString(name) {
		return false
	}
	runsOnce := slices.ContainsFunc(in.Heeded(f, f), func(field *types.Var) bool { return isBool(field.Type()) })
	return !runsOnce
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
	elsewhere := func(e *flow.Func) bool { return !slices.Contains(entries, e) }
	if !a.fills && slices.ContainsFunc(d.uses, func(other access) bool {
		_, readHeld := in.ReadHeld(other.at, other.object)
		return readHeld && slices.ContainsFunc(in.entriesOf(other.at.Func), elsewhere)
	}) {
		return true
	}
	if a.updates {
		return len(entries) > 1 || slices.ContainsFunc(entries, func(e *flow.Func) bool { return !e.Spawned() && !streams(e) })
	}
	if a.fills || !a.at.Func.Takes(h.Place.Class()) {
		return false
	}
	forAnyone := func(e *flow.Func) bool { return ast.IsExported(nameOf(e)) && !e.SetsUp() && !streams(e) }
	return slices.ContainsFunc(entries, forAnyone)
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
