package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file is about waiters that take turns. Once one is free it claims what it has waited for, as by
// setting a flag or taking an item, and a return on the wrong side of that strands the others.

// checkTurn returns the finding, if there is one, about a return that spoils w's turn.
func (u *wakeUps) checkTurn(w *waiter) (analysis.Diagnostic, bool) {
	if w.loop == nil {
		return u.checkRetest(w)
	}
	if u.prodded(w) {
		return analysis.Diagnostic{}, false
	}
	for _, t := range w.tests {
		name := types.ExprString(t.expr)
		claims, frees := u.movesOf(w, t)
		if ret, claim := u.keepsClaim(w, t, claims, frees); ret != nil {
			return analysis.Diagnostic{
				Pos:     ret.Pos(),
				Message: fmt.Sprintf("returns with %s still set, and nothing else changes that, so the waiters of %s sleep for ever; defer the change and its signal", name, w.cond.Name()),
				Related: []analysis.RelatedInformation{note(claim.Pos(), "it is set here"), note(t.expr.Pos(), "a waiter checks it here")},
			}, true
		}
		if ret, s := u.dropsSignal(w, claims, frees); ret != nil {
			return analysis.Diagnostic{
				Pos:     ret.Pos(),
				Message: fmt.Sprintf("returns without using the turn that a Signal of %s gave it, so the other waiters for %s sleep on; use Broadcast", w.cond.Name(), name),
				Related: []analysis.RelatedInformation{note(s.Pos(), "this wakes just one"), note(w.at.Pos(), "they wait here")},
			}, true
		}
	}
	return analysis.Diagnostic{}, false
}

// checkRetest returns the finding, if there is one, about w, which tests only once and then claims what another may have taken.
func (u *wakeUps) checkRetest(w *waiter) (analysis.Diagnostic, bool) {
	for _, t := range w.tests {
		claims, _ := u.movesOf(w, t)
		if len(claims) == 0 || !u.several(w) || !w.at.Reaches(claims[0]) || u.testsBetween(w, t, claims[0]) || takesAll(u.pass.TypesInfo, claims[0]) {
			continue
		}
		return analysis.Diagnostic{
			Pos:     w.at.Pos(),
			Message: types.ExprString(t.expr) + " is not checked again after this wait, though another goroutine can get there first; wait in a loop",
			Related: []analysis.RelatedInformation{note(claims[0].Pos(), "it is taken here")},
		}, true
	}
	return analysis.Diagnostic{}, false
}

// takesAll reports whether claim empties a collection, which does no harm if that is empty already.
func takesAll(info *types.Info, claim flow.Point) bool {
	c, _ := claim.Func.Cursor.FindByPos(claim.Pos(), claim.Pos()+1)
	for assign := range c.Enclosing((*ast.AssignStmt)(nil)) {
		return slices.ContainsFunc(assign.Node().(*ast.AssignStmt).Rhs, func(value ast.Expr) bool {
			cut, ok := value.(*ast.SliceExpr)
			return ok && cut.Low == nil && isZero(info.Types[cut.High]) || info.Types[value].IsNil()
		})
	}
	return false
}

// testsBetween reports whether w's function branches between its wait and claim, by t's variable or by a helper.
func (u *wakeUps) testsBetween(w *waiter, t test, claim flow.Point) bool {
	for c := range w.at.Func.Cursor.Preorder((*ast.IfStmt)(nil), (*ast.ForStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.RangeStmt)(nil)) {
		if n := c.Node(); w.at.Pos() < n.Pos() && n.Pos() < claim.Pos() {
			stmt, ok := n.(*ast.IfStmt)
			if !ok || u.asks(w, stmt.Cond).looksAt(t.variable) {
				return true
			}
		}
	}
	return false
}

// asks returns a waiter like w whose only condition is cond.
func (u *wakeUps) asks(w *waiter, cond ast.Expr) *waiter {
	r := waiterReader{u.Package, u.pass.TypesInfo, &waiter{at: w.at}}
	r.read(cond, true, 0)
	return r.w
}

// movesOf returns the changes by which w's function makes t fail again after its loop, and all those that may make t pass.
func (u *wakeUps) movesOf(w *waiter, t test) (claims, frees []flow.Point) {
	for _, c := range u.changes {
		switch {
		case c.variable != t.variable || c.contents != t.contents:
		case c.mayFree(t):
			frees = append(frees, c.at)
		case c.at.Func == w.at.Func && c.at.Pos() > w.end():
			claims = append(claims, c.at)
		}
	}
	return claims, frees
}

// keepsClaim returns a return that comes between a claim and any change that frees w, if t is of a flag that only the claim's function changes back.
func (u *wakeUps) keepsClaim(w *waiter, t test, claims, frees []flow.Point) (*ast.ReturnStmt, flow.Point) {
	elsewhere := func(free flow.Point) bool { return free.Func != w.at.Func && !free.Func.SetsUp() }
	if len(claims) == 0 || !isBool(t.variable.Type()) || t.variable.Exported() || slices.ContainsFunc(frees, elsewhere) {
		return nil, flow.Point{}
	}
	var ends []flow.Point
	for _, other := range w.tests {
		_, frees := u.movesOf(w, other)
		ends = append(ends, frees...)
	}
	for _, claim := range claims {
		undone := slices.ContainsFunc(frees, func(free flow.Point) bool { return free.Func == claim.Func && claim.Reaches(free) })
		if returns := claim.ReturnsAvoiding(ends); undone && len(returns) > 0 {
			return returns[0], claim
		}
	}
	return nil, flow.Point{}
}

// dropsSignal returns a return that comes after w's loop and before any claim or signal, and the Signal that it wastes.
func (u *wakeUps) dropsSignal(w *waiter, claims, frees []flow.Point) (*ast.ReturnStmt, signal) {
	i := slices.IndexFunc(u.signals, func(s signal) bool {
		return s.one && s.cond == w.cond && slices.ContainsFunc(frees, func(free flow.Point) bool { return free.Func == s.Func })
	})
	if i < 0 || len(claims) == 0 || !u.several(w) {
		return nil, signal{}
	}
	stops := slices.Clone(claims)
	for _, s := range u.minds[w.at.Func] {
		if s.Func == nil || s.IsDeferred() && s.Pos() < w.at.Pos() {
			return nil, signal{}
		}
		stops = append(stops, s.Point)
	}
	for _, ret := range w.at.ReturnsAvoiding(stops) {
		if w.loop.End() < ret.Pos() && ret.Pos() < claims[0].Pos() && !u.followsTest(w, ret) {
			return ret, u.signals[i]
		}
	}
	return nil, signal{}
}

// followsTest reports whether ret is in a branch that goes by what w's loop tests, or by a context or an error. It then has its own reason to wake.
func (u *wakeUps) followsTest(w *waiter, ret *ast.ReturnStmt) bool {
	c, _ := w.at.Func.Cursor.FindNode(ret)
	for branch := range c.Enclosing((*ast.IfStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
		if asksContext(u.pass.TypesInfo, branch.Node()) != nil {
			return true
		}
		stmt, ok := branch.Node().(*ast.IfStmt)
		if !ok || (waiterReader{info: u.pass.TypesInfo}).testsError(stmt.Cond) {
			return true
		}
		if slices.ContainsFunc(u.asks(w, stmt.Cond).tests, func(t test) bool { return w.looksAt(t.variable) }) {
			return true
		}
	}
	return false
}
