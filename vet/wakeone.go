package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file decides whether waking one waiter is enough.

// checkOne returns the finding, if there is one, about a Signal that should be a Broadcast.
func (u *wakeUps) checkOne(s signal) (analysis.Diagnostic, bool) {
	if !s.one {
		return analysis.Diagnostic{}, false
	}
	waiters := slices.DeleteFunc(slices.Clone(u.waiters), func(w *waiter) bool { return w.cond != s.cond || len(w.tests) == 0 || !u.several(w) })
	if notes := unlike(waiters); notes != nil {
		return analysis.Diagnostic{
			Pos:     s.Pos(),
			Message: "Signal wakes one waiter of " + s.cond.Name() + ", but they wait for different things, so the one that can go on may sleep; use Broadcast",
			Related: notes,
		}, true
	}
	for _, c := range u.changes {
		if c.at.Func != s.Func || !c.at.Reaches(s.Point) && !s.Reaches(c.at) {
			continue
		}
		for _, w := range waiters {
			passesOn := slices.ContainsFunc(u.signals, func(next signal) bool { return next.cond == s.cond && next.Func == w.at.Func })
			if t, ok := w.freedBy(c); ok && !passesOn && !u.usesUp(w, c.variable) {
				return analysis.Diagnostic{
					Pos:     s.Pos(),
					Message: fmt.Sprintf("Signal wakes one waiter of %s, but %s ends the wait of all, so the others sleep on; use Broadcast", s.cond.Name(), types.ExprString(c.expr)),
					Related: []analysis.RelatedInformation{note(t.expr.Pos(), "a waiter checks it here")},
				}, true
			}
		}
	}
	return analysis.Diagnostic{}, false
}

// unlike returns the notes that show waiters to wait for different things, or nil.
func unlike(waiters []*waiter) []analysis.RelatedInformation {
	for i, w := range waiters {
		switch {
		case w.own != nil:
			return []analysis.RelatedInformation{note(w.own.Pos(), "each waiter has its own %s", types.ExprString(w.own))}
		case i > 0 && opposed(waiters[i-1], w):
			return []analysis.RelatedInformation{note(waiters[i-1].at.Pos(), "some wait here"), note(w.at.Pos(), "and others here")}
		}
	}
	return nil
}

// freedBy returns the test of w that c satisfies.
func (w *waiter) freedBy(c change) (test, bool) {
	i := slices.IndexFunc(w.tests, func(t test) bool { return t.variable == c.variable && c.frees(t) })
	if i < 0 {
		return test{}, false
	}
	return w.tests[i], true
}

// usesUp reports whether w, once it is free, changes v back, so that the next waiter couldn't have gone on.
// An internal function may leave that to its callers, and a public one to its helpers.
func (u *wakeUps) usesUp(w *waiter, v *types.Var) bool {
	f := w.at.Func
	undoings := slices.DeleteFunc(slices.Clone(u.changes), func(c change) bool {
		_, frees := w.freedBy(c)
		return c.variable != v || frees || c.at.Func.SetsUp()
	})
	if slices.ContainsFunc(undoings, func(c change) bool { return c.at.Func == f && w.at.Reaches(c.at) }) {
		return w.sequel == nil // One that gives up after its loop has used the Signal for nothing.
	}
	return slices.ContainsFunc(undoings, func(c change) bool {
		return !u.Public(f) || slices.ContainsFunc(c.at.Func.Calls(), func(call flow.Call) bool { return call.Func == f || !u.Public(call.Func) })
	})
}

// streams reports whether f is a stream's Read or Write, which one goroutine calls at a time.
func streams(f *flow.Func) bool { return nameOf(f) == "Read" || nameOf(f) == "Write" }

// several reports whether more than one goroutine may be in w at once.
func (u *wakeUps) several(w *waiter) bool {
	return slices.ContainsFunc(u.Entries(w.at.Func), func(f *flow.Func) bool {
		if ast.IsExported(nameOf(f)) && (u.Public(f) || len(f.Calls()) == 0) {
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
