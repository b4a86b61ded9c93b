package flow

import (
	"go/ast"
	"slices"
)

// This file says on which goroutines a function can run.

// A Call is a place from which a function of this package is run.
type Call struct {
	Point
	Async bool // on a goroutine of its own
	Fun   ast.Expr
}

// Calls returns the calls of f that the package shows, other than its tests'.
func (f *Func) Calls() []Call {
	var calls []Call
	for _, s := range f.sites {
		if !s.Func.InTest || f.InTest {
			calls = append(calls, Call{s.Point, s.async, s.fun})
		}
	}
	return calls
}

// AtCall restates pl, a Place inside f, for one of f's Calls.
func (p *Package) AtCall(pl Place, f *Func, c Call) Place {
	return p.rebase(pl, f, c.node.(*ast.CallExpr), c.Fun)
}

// maxEntries bounds the search for a function's Entries. One that has so many runs anywhere.
const maxEntries = 8

// Entries returns the functions at which a goroutine can set out to reach f: those
// that are started as goroutines, and those that unseen code may call.
func (p *Package) Entries(f *Func) []*Func {
	var entries []*Func
	seen := map[*Func]bool{f: true}
	for queue := []*Func{f}; len(queue) > 0 && len(entries) < maxEntries; queue = queue[1:] {
		g := queue[0]
		calls := g.Calls()
		if g.opaque || p.Public(g) || len(calls) == 0 && !g.Literal() && g.Decl.Name.IsExported() ||
			slices.ContainsFunc(calls, func(c Call) bool { return c.Async }) {
			entries = append(entries, g)
		}
		for _, c := range calls {
			if !c.Async && !seen[c.Func] {
				seen[c.Func], queue = true, append(queue, c.Func)
			}
		}
	}
	return entries
}
