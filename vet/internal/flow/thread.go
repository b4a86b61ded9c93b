package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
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

// Reachable reports whether f is a function that any module can call, or one that this package
// mentions, or a method that is in an interface of this package or of one that it imports.
func (p *Package) Reachable(f *Func) bool {
	if f.Literal() || len(f.Calls()) > 0 || f.opaque || p.Public(f) && !p.Internal() {
		return true
	}
	return f.Sig.Recv() != nil && slices.ContainsFunc(p.interfaceMethods()[f.Decl.Name.Name], func(m *types.Func) bool {
		return types.Identical(m.Type(), f.Sig)
	})
}

// Internal reports whether only its own module can import the package.
func (p *Package) Internal() bool { return strings.Contains("/"+p.pass.Pkg.Path()+"/", "/internal/") }

// findInterfaceMethods returns, by name, the methods of the interfaces of this package and of those that it imports.
func (p *Package) findInterfaceMethods() map[string][]*types.Func {
	methods := map[string][]*types.Func{}
	for _, pkg := range append([]*types.Package{p.pass.Pkg}, p.pass.Pkg.Imports()...) {
		for _, name := range pkg.Scope().Names() {
			if t, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Interface); ok {
				for m := range t.Methods() {
					methods[m.Name()] = append(methods[m.Name()], m)
				}
			}
		}
	}
	return methods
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

// RunsEarly reports whether f is named for making or setting up an object, or is called only by way of functions that are.
func (f *Func) RunsEarly() bool { return f.runsEarly(maxCallers) }

func (f *Func) runsEarly(depth int) bool {
	if f.Spawned() {
		return false
	}
	calls := f.Calls()
	return f.SetsUp() || f.Makes() || depth > 0 && len(calls) > 0 && !slices.ContainsFunc(calls, func(c Call) bool { return !c.Func.runsEarly(depth - 1) })
}

// Starters returns the functions that start a goroutine at a function of this package.
func (p *Package) Starters() map[*Func]bool {
	starters := map[*Func]bool{}
	for _, f := range p.Funcs {
		for _, s := range f.sites {
			if s.async {
				starters[s.Func] = true
			}
		}
	}
	return starters
}
