package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// LostSignal reports a way for a goroutine that waits on a Cond to miss its wake-up.
var LostSignal = &analysis.Analyzer{
	Name: "lostsignal",
	Doc: `report a way for a goroutine that waits on a Cond to miss its wake-up

That is a change to what the waiter's loop tests, with no signal or outside the
lock; a Signal where the waiters wait for different things, or are all freed;
a Wait that tests nothing; or a wake-up, by a Cond or a channel, that can come
between the test and the wait.`,
	Requires: []*analysis.Analyzer{ignores, flow.Analyzer, summary.Analyzer},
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
	bare    []*waiter // those with no loop and no test
	signals []signal
	changes []change
	locks   []flow.Point
	minds   map[*flow.Func][]signal    // where it signals, by itself or by a call
	copies  func() map[*types.Var]bool // findCopies, on first use
}

func runLostSignal(pass *analysis.Pass) (any, error) {
	u := &wakeUps{Package: pass.ResultOf[flow.Analyzer].(*flow.Package), pass: pass, minds: map[*flow.Func][]signal{}}
	u.copies = sync.OnceValue(u.findCopies)
	reportDropped(pass, pass.ResultOf[summary.Analyzer].(*summary.Package).Dropped)
	u.read()
	for _, w := range u.bare {
		if d, ok := u.checkGap(w); ok {
			emit(pass, d)
		}
	}
	if u.waiters == nil {
		return nil, nil
	}
	reported := map[token.Pos]bool{}
	u.changes = slices.Collect(changes(pass, u.Package, u.waiters))
	for _, c := range u.changes {
		if d, ok := u.check(c); ok && !reported[d.Pos] && !reported[c.at.Func.Cursor.Node().Pos()] {
			reported[d.Pos], reported[c.at.Func.Cursor.Node().Pos()] = true, true
			emit(pass, d)
		}
	}
	for _, w := range u.waiters {
		for _, check := range []func(*waiter) (analysis.Diagnostic, bool){u.checkGap, u.checkDeafness, u.checkTurn} {
			if d, ok := check(w); ok && !reported[d.Pos] {
				reported[d.Pos] = true
				emit(pass, d)
			}
		}
	}
	u.checkContexts()
	for _, s := range u.signals {
		if d, ok := u.checkOne(s); ok {
			emit(pass, d)
		}
	}
	return nil, nil
}

func (u *wakeUps) read() {
	stored := false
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
			call, _ := c.Parent().Node().(*ast.CallExpr)
			at, reached := u.At(call)
			signals := name == "Signal" || name == "Broadcast"
			if !reached || call.Fun != sel || at.Func != f && len(at.Func.Calls()) == 0 {
				if signals {
					u.mind(f, signal{}) // It is a method value, or is in a literal that is stored.
					stored = stored || call == nil
				}
				continue
			}
			if at.Func != f {
				continue
			}
			if signals && u.SyncCall(call) == "" {
				u.mind(f, signal{Point: at})
			}
			switch u.SyncCall(call) {
			case "Cond.Signal", "Cond.Broadcast":
				u.signals = append(u.signals, signal{at, u.Receiver(sel).Class(), name == "Signal"})
				u.mind(f, u.signals[len(u.signals)-1])
			case "Cond.Wait":
				u.checkProxy(at)
				w, tests := readWaiter(u.Package, u.pass.TypesInfo, c.Parent())
				if w == nil {
					continue
				}
				if w.cond = u.Receiver(sel).Class(); !tests {
					u.bare = append(u.bare, w)
				} else if w.cond != nil {
					u.waiters = append(u.waiters, w)
				}
			default:
				u.locks = append(u.locks, at)
			}
		}
	}
	if stored {
		u.mindValues()
	}
}

// mindValues takes each call of a variable or a field of type func() for a signal, since the package stores a signal as such a value.
func (u *wakeUps) mindValues() {
	for c := range u.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		v := variableOf(u.pass.TypesInfo, call.Fun)
		if at, reached := u.At(call); reached && v != nil && v.Type().Underlying().String() == "func()" {
			u.mind(at.Func, signal{Point: at})
		}
	}
}

// mind records that f makes s. It may do so at any time if s has no Point, and on any Cond if s has none.
func (u *wakeUps) mind(f *flow.Func, s signal) {
	known := slices.ContainsFunc(u.minds[f], func(old signal) bool { return old.cond == s.cond })
	u.minds[f] = append(u.minds[f], s)
	if known {
		return
	}
	for _, call := range f.Calls() {
		u.mind(call.Func, signal{Point: call.Point, cond: s.cond})
	}
}

// announces reports whether some path through at also signals cond, or goes on to wait, and so sees the change itself.
func (u *wakeUps) announces(at flow.Point, cond *types.Var) bool {
	signals := slices.DeleteFunc(slices.Clone(u.minds[at.Func]), func(s signal) bool { return !u.mayWake(s, cond) || s.Func != nil && s.Pos() == at.Pos() })
	if at.IsDeferred() {
		// The change comes last, when the function's waits and plain signals may be long past.
		return slices.ContainsFunc(signals, func(s signal) bool { return s.Func == nil || s.IsDeferred() })
	}
	// A signal may come first only in a section, which keeps the waiter from looking until the change is made.
	inSection := len(u.Around(at)) > 0 || u.MayHaveLocked(at)
	return slices.ContainsFunc(signals, func(s signal) bool { return s.Func == nil || at.Reaches(s.Point) || inSection && s.Reaches(at) }) ||
		slices.ContainsFunc(u.waiters, func(w *waiter) bool { return w.at.Func == at.Func && at.Reaches(w.at) })
}

// check returns the finding, if there is one, about a change that a waiter can miss.
func (u *wakeUps) check(c change) (analysis.Diagnostic, bool) {
	for _, w := range u.waiters {
		for _, t := range w.tests {
			if t.variable != c.variable || !c.mayFree(t) || u.prodded(w) {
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
			if c.frees(t) && (t.expr == w.sequel || !u.offset(c, w)) &&
				(u.neverSignalled(w.cond) && !c.at.Func.SetsUp() && !u.Public(c.at.Func) || u.unannounced(c.at, w.cond, u.PlaceOf(c.expr), 0)) {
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

// neverSignalled reports whether cond is a field that only this package can reach, and nothing here signals any Cond that could be it.
func (u *wakeUps) neverSignalled(cond *types.Var) bool {
	if !cond.IsField() || cond.Exported() || !u.Owns(cond) {
		return false
	}
	for _, signals := range u.minds {
		if slices.ContainsFunc(signals, func(s signal) bool { return u.mayWake(s, cond) }) {
			return false
		}
	}
	return true
}

// mayWake reports whether s may be a signal of cond. A Cond that has no waiters of its own may be cond by another name, and so may any if one of the two is lent.
func (u *wakeUps) mayWake(s signal, cond *types.Var) bool {
	return s.cond == cond || u.lent(cond) || u.lent(s.cond) || !slices.ContainsFunc(u.waiters, func(w *waiter) bool { return w.cond == s.cond })
}

// lent reports whether cond, which may be nil, is a parameter or is given another variable's Cond.
func (u *wakeUps) lent(cond *types.Var) bool {
	return cond != nil && (cond.Kind() == types.ParamVar || u.copies()[cond])
}

// findCopies returns the variables and fields that are given another's Cond.
func (u *wakeUps) findCopies() map[*types.Var]bool {
	info, copies := u.pass.TypesInfo, map[*types.Var]bool{}
	give := func(target, value ast.Expr) {
		if from := variableOf(info, value); from != nil && flow.SyncType(from.Type()) == "Cond" {
			copies[variableOf(info, target)] = true
		}
	}
	for c := range u.Root.Preorder((*ast.AssignStmt)(nil), (*ast.KeyValueExpr)(nil)) {
		if pair, ok := c.Node().(*ast.KeyValueExpr); ok {
			give(pair.Key, pair.Value)
		}
		for target, value := range flow.Assignments(c.Node()) {
			give(target, value)
		}
	}
	return copies
}

// prodded reports whether some loop keeps signalling w by the clock, which makes up for any signal that is lost.
func (u *wakeUps) prodded(w *waiter) bool {
	return slices.ContainsFunc(u.signals, func(s signal) bool { return s.cond == w.cond && u.byTheClock(s) })
}

// byTheClock reports whether s is in a loop, and in a block that waits for a time.
func (u *wakeUps) byTheClock(s signal) bool {
	stmt, ok := statementAt(s.Point)
	return ok && s.Loops() && u.keepsTime(stmt.Parent().Node())
}

// statementAt returns the expression statement that at is in, if there is one.
func statementAt(at flow.Point) (inspector.Cursor, bool) {
	c, _ := at.Func.Cursor.FindByPos(at.Pos(), at.Pos()+1)
	for stmt := range c.Enclosing((*ast.ExprStmt)(nil)) {
		return stmt, true
	}
	return inspector.Cursor{}, false
}

// keepsTime reports whether block sleeps, or is the case of a select for a timer.
func (u *wakeUps) keepsTime(block ast.Node) bool {
	for n := range ast.Preorder(block) {
		if pauses(u.pass.TypesInfo, n) {
			return true
		}
	}
	return false
}

// offset reports whether c's function also looks at or changes something else that w tests. It may know that w can't go on yet, or has been woken.
func (u *wakeUps) offset(c change, w *waiter) bool {
	if slices.ContainsFunc(u.waiters, func(own *waiter) bool { return own.cond == w.cond && own.looksAt(c.variable) && own.isOverAt(c) }) {
		return true // A waiter has just found that nobody need wait.
	}
	if c.at.Func.TearsDown() && isBool(c.variable.Type()) && slices.ContainsFunc(w.tests, func(t test) bool { return t.variable == c.variable && t.leaves }) {
		return false // The end frees that waiter, whatever else holds.
	}
	if c.at.Func.Decl == w.at.Func.Decl {
		// A waiter's function looks at all that it tests, so only its other changes count.
		return slices.ContainsFunc(u.changes, func(other change) bool {
			return other.at.Func == c.at.Func && other.variable != c.variable && (c.at.Reaches(other.at) || other.at.Reaches(c.at)) &&
				slices.ContainsFunc(w.tests, func(t test) bool { return t.variable == other.variable && !other.frees(t) })
		})
	}
	for use := range c.at.Func.Cursor.Preorder((*ast.SelectorExpr)(nil)) {
		v := sharedVariable(u.pass.TypesInfo, use.Node().(ast.Expr))
		// Tidying up at the end shows no such knowledge, and nor does refusing work after it.
		tidies := c.at.Func.TearsDown() && use.ParentEdgeKind() == edge.AssignStmt_Lhs
		refuses := v != nil && isBool(v.Type()) && !isBool(c.variable.Type()) && use.ParentEdgeKind() == edge.IfStmt_Cond
		if v != c.variable && !tidies && !refuses && slices.ContainsFunc(u.waiters, func(other *waiter) bool { return other.cond == w.cond && other.looksAt(v) }) {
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

// unannounced reports whether at changes data, which is shared, and on some way there neither its function nor a caller signals cond.
func (u *wakeUps) unannounced(at flow.Point, cond *types.Var, data flow.Place, depth int) bool {
	f := at.Func
	if u.announces(at, cond) || depth > maxAnnouncers || f.Initializes() || f.AlwaysAcquires() || u.Private(data.Owner(), at) {
		return false
	}
	calls := f.Calls()
	if len(calls) == 0 {
		return ast.IsExported(nameOf(f)) // Whoever calls an unexported function as a value may signal for it.
	}
	silent := func(call flow.Call) bool {
		return call.Async || u.unannounced(call.Point, cond, u.AtCall(data, f, call), depth+1)
	}
	return u.Public(f) || slices.ContainsFunc(calls, silent)
}
