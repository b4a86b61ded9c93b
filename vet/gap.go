package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
	"github.com/go-synchronized/synchronized/vet/internal/summary"
)

// This file finds wake-ups that can come after a waiter has made its test and before it sleeps, where the fault is not in a change.

// reportDropped reports each send once, however many receivers can miss it.
func reportDropped(pass *analysis.Pass, dropped []summary.Dropped) {
	reported := map[token.Pos]bool{}
	for _, d := range dropped {
		if !reported[d.Send] {
			reported[d.Send] = true
			emit(pass, analysis.Diagnostic{
				Pos:     d.Send,
				Message: "this send is dropped if the waiter has unlocked but is not yet receiving, and it then sleeps on; give the channel room for one value",
				Related: []analysis.RelatedInformation{note(d.Receive, "it receives here")},
			})
		}
	}
}

// checkContexts reports the signal that passes on the end of a context, if it is made without the lock.
// A context ends without that lock, so only the signal can make sure that a waiter is asleep.
func (u *wakeUps) checkContexts() {
	for _, s := range u.signals {
		i := slices.IndexFunc(u.waiters, func(w *waiter) bool { return w.cond == s.cond && w.context != nil })
		if i >= 0 && !u.prodded(u.waiters[i]) && u.followsContext(s) && !u.MayHaveLocked(s.Point) && len(u.Around(s.Point)) == 0 {
			emit(u.pass, analysis.Diagnostic{
				Pos:     s.Pos(),
				Message: "the end of a context is signalled without the lock, so a waiter that has just checked it can sleep on; signal under the lock",
				Related: []analysis.RelatedInformation{note(u.waiters[i].context.Pos(), "a waiter checks it here")},
			})
		}
	}
}

// checkDeafness reports a waiter whose loop can't hear of an end that its function otherwise heeds: it tests a flag
// only before the loop, though setting that signals, or it tests its caller's context, for which nothing signals.
func (u *wakeUps) checkDeafness(w *waiter) (analysis.Diagnostic, bool) {
	if w.loop == nil || len(w.tests) == 0 || w.at.Func.Literal() || u.prodded(w) {
		return analysis.Diagnostic{}, false
	}
	if w.context != nil && w.at.Func.Param(variableOf(u.pass.TypesInfo, w.context)) > 1 && !w.at.Func.Spawned() && ast.IsExported(nameOf(w.at.Func)) &&
		!slices.ContainsFunc(u.Funcs, func(f *flow.Func) bool { return u.signalsAlone(f, w) }) {
		return analysis.Diagnostic{
			Pos:     w.at.Pos(),
			Message: "nothing signals when the context ends, so this wait outlasts it; broadcast under the lock from a context.AfterFunc",
			Related: []analysis.RelatedInformation{note(w.context.Pos(), "it is checked here")},
		}, true
	}
	// One that takes nothing may be waiting for work to drain, which goes on after the end.
	takes := slices.ContainsFunc(w.tests, func(t test) bool {
		claims, _ := u.movesOf(w, t)
		return len(claims) > 0
	})
	if !takes {
		return analysis.Diagnostic{}, false
	}
	for _, c := range u.flagsBefore(w) {
		frees := slices.ContainsFunc(u.changes, func(other change) bool {
			return other.at.Func == c.at.Func && slices.ContainsFunc(w.tests, func(t test) bool { return t.variable == other.variable && other.mayFree(t) })
		})
		signals := slices.ContainsFunc(u.signals, func(s signal) bool { return s.Func == c.at.Func && s.cond == w.cond })
		if c.moves == up && c.at.Func.TearsDown() && c.at.Func != w.at.Func && signals && !frees {
			return analysis.Diagnostic{
				Pos:     w.at.Pos(),
				Message: types.ExprString(c.expr) + " is checked only before this loop, so the waiter that is woken for it sleeps again; check it in the loop",
				Related: []analysis.RelatedInformation{note(c.expr.Pos(), "it is set here")},
			}, true
		}
	}
	return analysis.Diagnostic{}, false
}

// signalsAlone reports whether f signals w for no caller of its own, as one does that watches a context.
func (u *wakeUps) signalsAlone(f *flow.Func, w *waiter) bool {
	return slices.ContainsFunc(u.minds[f], func(s signal) bool {
		if s.cond != w.cond {
			return s.cond == nil && f.Decl == w.at.Func.Decl || u.lent(w.cond) || s.cond != nil && s.cond.Kind() == types.ParamVar
		}
		return f.Spawned() || f.Literal() || u.followsContext(s)
	})
}

// flagsBefore returns the changes to the flags that w's function tests before its loop and returns for, if no waiter's loop tests them.
func (u *wakeUps) flagsBefore(w *waiter) []change {
	early := &waiter{}
	for _, stmt := range w.at.Func.Decl.Body.List {
		if guard, ok := stmt.(*ast.IfStmt); ok && guard.End() < w.loop.Pos() && exits(guard.Body.List) {
			early.tests = append(early.tests, u.asks(w, guard.Cond).tests...)
		}
	}
	early.tests = slices.DeleteFunc(early.tests, func(t test) bool {
		return !isBool(t.variable.Type()) || t.frees != up || slices.ContainsFunc(u.waiters, func(other *waiter) bool { return other.looksAt(t.variable) })
	})
	if len(early.tests) == 0 {
		return nil
	}
	return slices.Collect(changes(u.pass, u.Package, []*waiter{early}))
}

// followsContext reports whether s comes straight after the end of a context: after a wait for that, after a cancel, or in its AfterFunc.
func (u *wakeUps) followsContext(s signal) bool {
	info := u.pass.TypesInfo
	if call, ok := s.Func.Cursor.Parent().Node().(*ast.CallExpr); ok {
		if fn := typeutil.StaticCallee(info, call); fn != nil && fn.FullName() == "context.AfterFunc" {
			return true
		}
	}
	stmt, ok := statementAt(s.Point)
	if !ok {
		return false
	}
	if block := stmt.Parent(); block.ParentEdgeKind() == edge.IfStmt_Body && block.Parent().ParentEdgeKind() == edge.BlockStmt_List {
		stmt = block.Parent() // It may ask why the context has ended.
	}
	for before, ok := stmt.PrevSibling(); ok; before, ok = before.PrevSibling() {
		switch n := before.Node().(type) {
		case *ast.SelectStmt:
			return slices.ContainsFunc(n.Body.List, func(c ast.Stmt) bool {
				clause := c.(*ast.CommClause)
				return clause.Comm != nil && asksContext(info, clause.Comm) != nil && !exits(clause.Body)
			})
		case *ast.ExprStmt:
			call, ok := n.X.(*ast.CallExpr)
			if ok && info.TypeOf(call.Fun).String() == "context.CancelFunc" || !ok && asksContext(info, n) != nil {
				return true
			}
		}
	}
	return false
}

// checkGap reports w if it directly follows its function's only Lock, so that any test of its comes too early. An exported function
// that tests nothing may mean to wait for the next event, and is left alone.
func (u *wakeUps) checkGap(w *waiter) (analysis.Diagnostic, bool) {
	lock, ok := u.lockJustBefore(w.at)
	if !ok || len(u.Holds(w.at)) > 1 || len(w.tests) == 0 && ast.IsExported(nameOf(w.at.Func)) || u.ticks(w.cond) {
		return analysis.Diagnostic{}, false
	}
	d := analysis.Diagnostic{
		Pos:     w.at.Pos(),
		Message: "nothing is checked between the Lock and this Wait, so a signal that comes first is lost; first check a state that the lock guards",
		Related: []analysis.RelatedInformation{note(lock.Pos(), "the lock is taken here")},
	}
	if i := slices.IndexFunc(w.tests, func(t test) bool { return t.expr.Pos() < lock.Pos() }); i >= 0 {
		d.Message = types.ExprString(w.tests[i].expr) + " is checked before the lock is taken for this wait, so a signal that comes in between is lost; check it under the lock"
		d.Related = append(d.Related, note(w.tests[i].expr.Pos(), "it is checked here"))
	}
	return d, true
}

// checkProxy reports the Wait at at if a goroutine makes it with its starter's hold, and the
// starter's next statement unlocks, or is a select that signals. Either can come before the wait has begun.
func (u *wakeUps) checkProxy(at flow.Point) {
	f := at.Func
	if !f.Literal() || !f.Spawned() || f.Locks() {
		return
	}
	if next, ok := f.Cursor.Parent().Parent().NextSibling(); ok && (u.Does(next.Node(), flow.Unlock) || u.selectSignals(next.Node())) {
		report(u.pass, at.Pos(), "this goroutine waits with its starter's lock, but the starter can go on before the wait begins; wait in the holder, and broadcast under the lock to end that")
	}
}

// selectSignals reports whether stmt is a select, one of whose cases has a signal as a statement of its own.
func (u *wakeUps) selectSignals(stmt ast.Node) bool {
	choice, ok := stmt.(*ast.SelectStmt)
	return ok && slices.ContainsFunc(choice.Body.List, func(clause ast.Stmt) bool {
		return slices.ContainsFunc(clause.(*ast.CommClause).Body, func(stmt ast.Stmt) bool {
			expr, ok := stmt.(*ast.ExprStmt)
			if !ok {
				return false
			}
			call, ok := expr.X.(*ast.CallExpr)
			return ok && (u.SyncCall(call) == "Cond.Signal" || u.SyncCall(call) == "Cond.Broadcast")
		})
	})
}

// lockJustBefore returns the Lock that comes before at's statement with nothing but a defer in between, if there is one.
func (u *wakeUps) lockJustBefore(at flow.Point) (ast.Node, bool) {
	stmt, ok := statementAt(at)
	for ok {
		if stmt, ok = stmt.PrevSibling(); !ok {
			break
		}
		if _, deferred := stmt.Node().(*ast.DeferStmt); !deferred {
			return stmt.Node(), u.Does(stmt.Node(), flow.Lock)
		}
	}
	return nil, false
}

// ticks reports whether some loop keeps making a call by the clock that signals cond. Conds that are not fields may all be one.
func (u *wakeUps) ticks(cond *types.Var) bool {
	loose := func(v *types.Var) bool { return v == nil || !v.IsField() }
	for _, signals := range u.minds {
		if slices.ContainsFunc(signals, func(s signal) bool {
			return s.Func != nil && (s.cond == cond || loose(s.cond) && loose(cond)) && u.byTheClock(s)
		}) {
			return true
		}
	}
	return false
}
