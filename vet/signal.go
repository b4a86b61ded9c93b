package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// LostSignal reports a way for a goroutine that waits on a Cond to miss its wake-up.
var LostSignal = &analysis.Analyzer{
	Name: "lostsignal",
	Doc: `report a way for a goroutine that waits on a Cond to miss its wake-up

That is a change to what the waiter's loop tests, with no signal or outside the
lock, or a Signal where the waiters wait for different things.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer},
	Run:      runLostSignal,
}

// A signal is a call of Signal or Broadcast.
type signal struct {
	flow.Point
	cond *types.Var
	one  bool
}

// wakeUps has a package's uses of Conds.
type wakeUps struct {
	*flow.Package
	pass    *analysis.Pass
	waiters []*waiter
	signals []signal
	changes []change
	locks   []flow.Point
	minds   map[*flow.Func]bool // it, or something that it calls, signals or waits
}

func runLostSignal(pass *analysis.Pass) (any, error) {
	u := &wakeUps{Package: pass.ResultOf[flow.Analyzer].(*flow.Package), pass: pass, minds: map[*flow.Func]bool{}}
	u.read()
	if u.waiters == nil {
		return nil, nil
	}
	reported := map[token.Pos]bool{}
	u.changes = slices.Collect(changes(pass, u.Package))
	for _, c := range u.changes {
		if d, ok := u.check(c); ok && !reported[d.Pos] && !reported[c.at.Func.Cursor.Node().Pos()] {
			reported[d.Pos], reported[c.at.Func.Cursor.Node().Pos()] = true, true
			emit(pass, d)
		}
	}
	for _, s := range u.signals {
		if s.one {
			u.checkAlike(s)
			u.checkFinal(s)
		}
	}
	return nil, nil
}

func (u *wakeUps) read() {
	for _, f := range u.Funcs {
		if f.InTest {
			continue
		}
		for c := range f.Cursor.Preorder((*ast.SelectorExpr)(nil)) {
			sel := c.Node().(*ast.SelectorExpr)
			name := sel.Sel.Name
			if !slices.Contains([]string{"Signal", "Broadcast", "Wait", "WaitContext", "Lock", "RLock"}, name) {
				continue
			}
			if name == "Signal" || name == "Broadcast" {
				u.mind(f) // It may be a method value, or be in a literal that is stored.
			}
			call, _ := c.Parent().Node().(*ast.CallExpr)
			at, reached := u.At(call)
			if !reached || at.Func != f || call.Fun != sel {
				continue
			}
			switch u.SyncCall(call) {
			case "Cond.Signal", "Cond.Broadcast":
				u.signals = append(u.signals, signal{at, u.Receiver(sel).Class(), name == "Signal"})
			case "Cond.Wait":
				u.mind(f)
				if w, ok := readWaiter(u.Package, u.pass.TypesInfo, c.Parent()); ok && u.Receiver(sel).Class() != nil {
					w.cond = u.Receiver(sel).Class()
					u.waiters = append(u.waiters, w)
				}
			default:
				u.locks = append(u.locks, at)
			}
		}
	}
}

func (u *wakeUps) mind(f *flow.Func) {
	if u.minds[f] {
		return
	}
	u.minds[f] = true
	for _, call := range f.Calls() {
		u.mind(call.Func)
	}
}

// check returns the finding, if there is one, about a change that a waiter can miss.
func (u *wakeUps) check(c change) (analysis.Diagnostic, bool) {
	for _, w := range u.waiters {
		for _, t := range w.tests {
			if t.variable != c.variable || !c.mayFree(t) {
				continue
			}
			name := types.ExprString(c.expr)
			tested := note(t.expr.Pos(), "a waiter checks it here")
			if s, ok := u.unlockedSignalAbove(c.at, w); ok {
				return analysis.Diagnostic{
					Pos:     s.Pos(),
					Message: name + " is changed without the lock before this signal, so a waiter that has just checked it can sleep on; change it under the lock",
					Related: []analysis.RelatedInformation{note(c.expr.Pos(), "it is changed here"), tested},
				}, true
			}
			if c.frees(t) && !u.offset(c, w) && u.unannounced(c.at, u.PlaceOf(c.expr), 0) {
				return analysis.Diagnostic{
					Pos:     c.expr.Pos(),
					Message: fmt.Sprintf("%s is changed with no Signal or Broadcast, so a goroutine that waits for that sleeps on; wake the waiters of %s", name, w.cond.Name()),
					Related: []analysis.RelatedInformation{tested},
				}, true
			}
		}
	}
	return analysis.Diagnostic{}, false
}

// offset reports whether c's function also looks at or changes something else that w tests. It may know that w can't go on yet, or has been woken.
func (u *wakeUps) offset(c change, w *waiter) bool {
	for use := range c.at.Func.Cursor.Preorder((*ast.SelectorExpr)(nil)) {
		v := sharedVariable(u.pass.TypesInfo, use.Node().(ast.Expr))
		if v != c.variable && slices.ContainsFunc(w.tests, func(t test) bool { return t.variable == v }) {
			return true
		}
	}
	return false
}

// unlockedSignalAbove is unlockedSignal, but also for the callers of a helper that takes no lock to make the change.
func (u *wakeUps) unlockedSignalAbove(changed flow.Point, w *waiter) (signal, bool) {
	points := []flow.Point{changed}
	for _, call := range changed.Func.Calls() {
		if !call.Async && !u.MayHaveLocked(changed) {
			points = append(points, call.Point)
		}
	}
	for _, at := range points {
		if s, ok := u.unlockedSignal(at, w); ok {
			return s, true
		}
	}
	return signal{}, false
}

// unlockedSignal returns a signal to w that follows a change, if no lock is held for either or taken in between.
func (u *wakeUps) unlockedSignal(changed flow.Point, w *waiter) (signal, bool) {
	for _, s := range u.signals {
		if s.Func != changed.Func || s.cond != w.cond || !changed.Reaches(s.Point) {
			continue
		}
		passes := slices.ContainsFunc(u.locks, func(l flow.Point) bool { return l.Func == s.Func && changed.Reaches(l) && l.Reaches(s.Point) })
		if !passes && u.Missing(changed, flow.Need{}) != nil && u.Missing(s.Point, flow.Need{}) != nil {
			return s, true
		}
	}
	return signal{}, false
}

// maxAnnouncers is how many callers above a change may be the one to signal.
const maxAnnouncers = 3

// unannounced reports whether at changes data, which is shared, and neither its function nor any caller signals.
func (u *wakeUps) unannounced(at flow.Point, data flow.Place, depth int) bool {
	f := at.Func
	if u.minds[f] || depth > maxAnnouncers || f.Initializes() || u.Private(data.Owner(), at) {
		return false
	}
	calls := f.Calls()
	if len(calls) == 0 {
		return !f.Literal() && f.Decl.Name.IsExported()
	}
	return !slices.ContainsFunc(calls, func(call flow.Call) bool {
		return !call.Async && !u.unannounced(call.Point, u.AtCall(data, f, call), depth+1)
	})
}

// checkAlike reports s, a Signal, if the one waiter that it wakes may not be the one that can go on.
func (u *wakeUps) checkAlike(s signal) {
	var first *waiter
	for _, w := range u.waiters {
		if w.cond != s.cond || len(w.tests) == 0 || !u.several(w) {
			continue
		}
		d := analysis.Diagnostic{Pos: s.Pos(), Message: "Signal wakes one waiter of " + s.cond.Name() +
			", but they wait for different things, so the one that can go on may sleep; use Broadcast"}
		switch {
		case w.own != nil:
			d.Related = []analysis.RelatedInformation{note(w.own.Pos(), "each waiter has its own %s", types.ExprString(w.own))}
		case first != nil && opposed(first, w):
			d.Related = []analysis.RelatedInformation{note(first.at.Pos(), "some wait here"), note(w.at.Pos(), "and others here")}
		default:
			first = w
			continue
		}
		emit(u.pass, d)
		return
	}
}

// checkFinal reports s, a Signal, if it announces a flag that stays set, and so frees every waiter.
func (u *wakeUps) checkFinal(s signal) {
	for _, c := range u.changes {
		if c.at.Func != s.Func || !isBool(c.variable.Type()) || c.moves != up || !c.at.Reaches(s.Point) ||
			slices.ContainsFunc(u.changes, func(other change) bool {
				return other.variable == c.variable && other.moves != up && !other.at.Func.SetsUp()
			}) {
			continue
		}
		for _, w := range u.waiters {
			i := slices.IndexFunc(w.tests, func(t test) bool { return t.variable == c.variable && c.frees(t) })
			passesOn := slices.ContainsFunc(u.signals, func(next signal) bool { return next.cond == s.cond && next.Func == w.at.Func })
			if i >= 0 && w.cond == s.cond && u.several(w) && !passesOn {
				emit(u.pass, analysis.Diagnostic{
					Pos:     s.Pos(),
					Message: fmt.Sprintf("Signal wakes one waiter of %s, but %s ends the wait of all, so the others sleep on; use Broadcast", s.cond.Name(), types.ExprString(c.expr)),
					Related: []analysis.RelatedInformation{note(w.tests[i].expr.Pos(), "a waiter checks it here")},
				})
				return
			}
		}
	}
}

// streams reports whether f is a stream's Read or Write, which one goroutine calls at a time.
func streams(f *flow.Func) bool { return nameOf(f) == "Read" || nameOf(f) == "Write" }

// several reports whether more than one goroutine may be in w at once.
func (u *wakeUps) several(w *waiter) bool {
	return slices.ContainsFunc(u.Entries(w.at.Func), func(f *flow.Func) bool {
		if u.Public(f) {
			return !streams(f)
		}
		return slices.ContainsFunc(f.Calls(), func(c flow.Call) bool { return c.Async && c.Loops() })
	})
}

// opposed reports whether a and b wait for one variable to move in opposite ways.
func opposed(a, b *waiter) bool {
	return slices.ContainsFunc(a.tests, func(x test) bool {
		return slices.ContainsFunc(b.tests, func(y test) bool { return x.variable == y.variable && x.frees != 0 && x.frees == y.frees.reversed() })
	})
}
