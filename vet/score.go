package vet

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file weighs the signs that a use without the lock races with its witness. No one sign is proof, since
// code has phases and owners that no lock shows. The points are adjusted from the weights of a logistic
// regression over model-labelled findings and fixed races in public projects, at about five to one unit of log odds.

const (
	pointsToReport = 14 // for [MostlyGuarded]
	pointsToGuess  = 8  // for [MaybeGuarded]
)

// A sign is a fact about a datum, a slip or a witness, and what it adds to the score if it is so.
type sign struct {
	points int
	holds  bool
}

func total(signs ...sign) (points int) {
	for _, s := range signs {
		if s.holds {
			points += s.points
		}
	}
	return points
}

// scoreHabit says how firm the rule is that a slip from h breaks.
func (in *inference) scoreHabit(h *habit) int {
	lock := in.tallies[h.lock]
	return total(
		sign{+1, h.usual()},
		sign{+3, h.keepers >= 3*h.slippers},
		sign{+2, h.slippers == 1},
		// A flag is there to tell other goroutines something. Any other value that is set once is mostly read only after that.
		sign{+2, isBool(h.variable.Type())},
		sign{-2, h.fixed && !isBool(h.variable.Type())},
		// A lock that most functions pass over is there for one purpose, in an object that otherwise has one user.
		sign{-3, len(lock.keepers) < len(lock.slippers)},
		// An exported field is often an option, and a package's variable a registry that is filled before it is read.
		sign{-2, h.variable.Exported()},
		sign{-5, !h.variable.IsField() && !h.usual()},
		// An interface or a channel mostly changes only as its owner starts and stops.
		sign{-2, types.IsInterface(h.variable.Type()) || flow.IsChannel(h.variable.Type())},
	)
}

// scoreSlip says how likely s is to be made while its object is shared.
func (in *inference) scoreSlip(h *habit, s slip) int {
	f, start, root := s.at.Func, s.gap.Start, s.object.Root()
	c, _ := f.Cursor.FindNode(s.expr)
	assignsWhole := func(o slip) bool { return o.at.Func == f && o.use == write && !o.updates }
	return total(
		// A function that locks for some of its uses knows that others write the datum, unless it is the only one that does.
		sign{+4, h.usedBy(f) && (!h.writtenBy(f) || h.writers > 1)},
		sign{+1, s.gap.Goroutine || start == f},
		sign{+2, c.ParentEdgeKind() == edge.RangeStmt_X},
		// An exported accessor has no room for a protocol of its own.
		sign{+2, start == f && ast.IsExported(nameOf(f)) && in.lines(f) <= accessor && !f.Locks()},
		// An object that is an argument, or that the function has looked up, may be in a phase of its own.
		sign{+2, root != nil && root.Kind() == types.RecvVar},
		// A file or a connection is often left unlocked on purpose, while something else keeps it from being replaced.
		sign{-2, s.use == calls && !s.elements},
		// Outside a goroutine, a bare write is mostly registration. One that replaces the value mostly builds the object.
		sign{-4, s.use == write && !s.gap.Goroutine},
		sign{-2, slices.ContainsFunc(h.without, assignsWhole)},
		sign{-3, !s.gap.Goroutine && in.startsUp(s)},
		sign{-5, forDebugging.MatchString(nameOf(f)) || forDebugging.MatchString(nameOf(start))},
		sign{-4, !s.gap.Goroutine && !in.Reachable(start)},
		// A condition may rule out the one way to a helper that lacks the lock, or order the uses in a long function.
		sign{-3, slices.Contains(in.Around(s.at), h.lock)},
		sign{-4, in.lines(f) > longFunction},
	)
}

// scoreWitness says how well w shows that the datum is in use while its object is shared.
func (in *inference) scoreWitness(h *habit, w access) int {
	f := w.at.Func
	return total(
		// The nearer the lock is taken, the likelier it is there for the datum.
		sign{+6, f.Takes(h.lock)},
		sign{+3, !f.Takes(h.lock) && slices.ContainsFunc(f.Calls(), func(c flow.Call) bool { return c.Func.Takes(h.lock) })},
		sign{-1, in.tallies[h.lock].data[f] > 3},
		// The function invites callers, has several, or starts a goroutine itself.
		sign{+2, h.locksForAnyone(f)},
		sign{+2, len(in.entriesOf(f)) > 1},
		sign{+4, in.starters[f]},
		sign{+1, w.updates || h.writers > 1},
		// What is filled in on first use is mostly read only after that, and what is cleared at the end only before.
		sign{-3, w.fills || w.clears && f.TearsDown()},
		// A loop often fills a value in bulk, or is the one worker that owns it.
		sign{-2, w.at.Loops() || slices.ContainsFunc(f.Calls(), func(c flow.Call) bool { return in.Repeats(c.Point) })},
		sign{-2, f.SetsUp() || f.Makes() || configures.MatchString(nameOf(f))},
	)
}

// scorePair says what s and w show together.
func (in *inference) scorePair(h *habit, s slip, w access) int {
	elsewhere := func(e *flow.Func) bool { return e.Spawned() && !slices.Contains(in.entriesOf(s.at.Func), e) }
	return total(
		// The write is made by a goroutine that doesn't lead to s.
		sign{+3, w.use == write && slices.ContainsFunc(in.entriesOf(w.at.Func), elsewhere)},
		// Any use of a map during an update can crash the program.
		sign{+4, flow.IsMap(h.variable.Type()) && (w.updates || s.updates)},
	)
}

// These are distances from a function's first line to its last.
const (
	accessor     = 2
	longFunction = 50
)

func (in *inference) lines(f *flow.Func) int {
	n := f.Cursor.Node()
	return lineOf(in.pass, n.End()).number - lineOf(in.pass, n.Pos()).number
}

var (
	boots        = regexp.MustCompile(`^(?i:run|serve|main|boot|bootstrap|connect|dial|provision|register|mount|apply)([A-Z_]|$)`)
	configures   = regexp.MustCompile(`^(?i:provision|register|connect|dial|mount|use|with|handle|convert|reset|clear|restart|reload)([A-Z_]|$)`)
	forDebugging = regexp.MustCompile(`^((Go)?String$|Error$|(?i:dump|print|log|diagnose|debug)([A-Z_]|$))`)
)

// startsUp reports whether the names of the functions on the way to s suggest that its object is not yet in use.
func (in *inference) startsUp(s slip) bool {
	named := func(f *flow.Func) bool { return f.SetsUp() || f.Makes() || boots.MatchString(nameOf(f)) }
	entries := in.entriesOf(s.gap.Start)
	return named(s.at.Func) || named(s.gap.Start) ||
		len(entries) > 0 && !slices.ContainsFunc(entries, func(e *flow.Func) bool { return !e.SetsUp() || e.Spawned() })
}

// A tally counts the functions that do and don't hold one lock, over all the data that it guards.
type tally struct {
	keepers, slippers map[*ast.FuncDecl]bool
	data              map[*flow.Func]int // how many of those data a function uses under the lock
}

// tallyLocks returns a tally for the lock of each of habits.
func tallyLocks(habits []*habit) map[*types.Var]*tally {
	tallies := map[*types.Var]*tally{}
	for _, h := range habits {
		t := tallies[h.lock]
		if t == nil {
			t = &tally{map[*ast.FuncDecl]bool{}, map[*ast.FuncDecl]bool{}, map[*flow.Func]int{}}
			tallies[h.lock] = t
		}
		counted := map[*flow.Func]bool{}
		for _, a := range h.with {
			if f := a.at.Func; !counted[f] {
				counted[f], t.keepers[f.Decl] = true, true
				t.data[f]++
			}
		}
		if !h.fixed {
			for _, s := range h.without {
				t.slippers[s.at.Func.Decl] = true
			}
		}
	}
	return tallies
}
