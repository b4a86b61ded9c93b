package vet

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file weighs the signs that a use without the lock races with its witness. No one sign is proof, since
// code has phases and owners that no lock shows. The points are adjusted from the weights of a logistic
// regression over model-labelled findings and fixed races in public projects, at about six to one unit of log odds.

const (
	pointsToReport = 11 // for [MostlyGuarded]
	pointsToGuess  = 6  // for [MaybeGuarded]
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
	changesInUse := func(a access) bool { return a.use == write && !a.early(in.Package) && !in.Private(a.object, a.at) }
	return total(
		sign{+1, h.keepers >= 3*h.slippers},
		sign{+1, h.slippers == 1},
		// A flag is there to tell other goroutines something. Any other value that is set once is mostly read only after that.
		sign{+2, isBool(h.variable.Type())},
		sign{-2, h.fixed && !isBool(h.variable.Type())},
		sign{-2, !slices.ContainsFunc(h.uses, changesInUse)},
		// A lock that most functions pass over is there for one purpose, in an object that otherwise has one user.
		sign{-4, len(lock.keepers) < len(lock.slippers)},
		// A package's variable is often a registry that is filled before it is read.
		sign{-5, !h.variable.IsField() && h.keepers < 2*h.slippers},
		// An interface or a channel mostly changes only as its owner starts and stops.
		sign{-1, types.IsInterface(h.variable.Type()) || flow.IsChannel(h.variable.Type())},
		// An internal package has to be safe only for the uses that its own module makes.
		sign{-2, in.Internal()},
	)
}

// scoreSlip says how likely s is to be made while its object is shared.
func (in *inference) scoreSlip(h *habit, s slip) int {
	f, start, root := s.at.Func, s.gap.Start, s.object.Root()
	return total(
		// A function that locks for some of its uses knows that others write the datum, unless it is the only one that does.
		sign{+4, h.usedBy(f) && (!h.writtenBy(f) || h.writers > 1)},
		sign{+2, in.MayHaveLocked(s.at)},
		sign{+1, s.gap.Goroutine || start == f},
		sign{+1, in.Public(start)},
		sign{+2, in.Repeats(s.at)},
		// An object that is an argument, or that the function has looked up, may be in a phase of its own.
		sign{+2, root != nil && root.Kind() == types.RecvVar},
		// A file or a connection is often left unlocked on purpose, while something else keeps it from being replaced.
		sign{-3, s.use == calls && !s.elements},
		// Outside a goroutine, a bare write is mostly registration.
		sign{-5, s.use == write && !s.gap.Goroutine},
		sign{-4, !s.gap.Goroutine && in.startsUp(s)},
		sign{-3, !s.gap.Goroutine && start.TearsDown()},
		sign{-2, forDebugging.MatchString(nameOf(f)) || forDebugging.MatchString(nameOf(start))},
		sign{-7, !s.gap.Goroutine && !in.Reachable(start)},
		// The function around a literal often orders it with the other uses.
		sign{-2, start.Literal()},
		// A condition may rule out the one way to a helper that lacks the lock, above all if that way is long.
		sign{-1, slices.Contains(in.Around(s.at), h.lock)},
		sign{-3, s.gap.Depth >= 3},
	)
}

// scoreWitness says how well w shows that the datum is in use while its object is shared.
func (in *inference) scoreWitness(h *habit, w access) int {
	f := w.at.Func
	return total(
		// The nearer the lock is taken, the likelier it is there for the datum.
		sign{+5, f.Takes(h.lock)},
		sign{+2, !f.Takes(h.lock) && slices.ContainsFunc(f.Calls(), func(c flow.Call) bool { return c.Func.Takes(h.lock) })},
		sign{-3, in.tallies[h.lock].data[f] > 3},
		// The function is there for callers that can't be seen, or runs on a goroutine of the package's, or starts one itself.
		sign{+3, len(f.Calls()) == 0},
		sign{+2, slices.ContainsFunc(in.entriesOf(f), (*flow.Func).Spawned)},
		sign{+3, in.starters[f]},
		sign{+2, w.updates || h.writers > 1},
		// An option is mostly set, and a value filled in, before the object is in use. What is cleared at the end is mostly read only before.
		sign{-2, w.given},
		sign{-3, w.early(in.Package)},
		sign{-1, w.fills || w.clears && f.TearsDown()},
		sign{-1, f.SetsUp() || f.Makes() || configures.MatchString(nameOf(f))},
	)
}

// scorePair says what s and w show together.
func scorePair(h *habit, s slip, w access) int {
	return total(
		// Any use of a map during an update can crash the program.
		sign{+3, flow.IsMap(h.variable.Type()) && (w.updates || s.updates)},
		// A function that locks for one use has most likely overlooked the other.
		sign{+2, s.at.Func == w.at.Func && ast.IsExported(nameOf(w.at.Func))},
	)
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
