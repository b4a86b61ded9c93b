package vet

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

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
		if i >= 0 && u.followsContext(s) && !u.MayHaveLocked(s.Point) && len(u.Around(s.Point)) == 0 {
			emit(u.pass, analysis.Diagnostic{
				Pos:     s.Pos(),
				Message: "the end of a context is signalled without the lock, so a waiter that has just checked it can sleep on; signal under the lock",
				Related: []analysis.RelatedInformation{note(u.waiters[i].context.Pos(), "a waiter checks it here")},
			})
		}
	}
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
