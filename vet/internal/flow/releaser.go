package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// This file follows a helper that takes a lock and returns the function which releases it, as in "defer s.lock()()".

// findReleaser returns that lock, if f is such a helper and does nothing else to its locks.
func (p *Package) findReleaser(f *Func) *lock {
	if f.Literal() || f.SoleResult() == nil || !returnsFunc(f.Sig) {
		return nil
	}
	taken := slices.DeleteFunc(slices.Clone(f.locks), func(l *lock) bool { return !l.taken.IsValid() })
	if len(taken) != 1 {
		return nil
	}
	l, e := taken[0], f.exits[0]
	if len(l.takes) != 1 || len(l.releases) > 0 || !all(e.state.ways(l), func(w way) bool { return w.left() == 1 && w.try == nil }) {
		return nil
	}
	switch result := f.SoleResult().(type) {
	case *ast.SelectorExpr:
		if result.Sel.Name == l.release && p.info.Selections[result] != nil && p.Receiver(result).equal(l.place) {
			return l
		}
	case *ast.FuncLit:
		if g := p.bySyntax[result]; len(g.changed) == 1 && g.changed[0].read == l.read && g.changed[0].place.equal(l.place) {
			if n, sure := g.effect(g.changed[0]); sure && n == -1 {
				return l
			}
		}
	}
	return nil
}

// lentBy returns the lock that call takes, if it is a call of such a helper.
func (p *Package) lentBy(call *ast.CallExpr) (Target, bool) {
	f := p.FuncOf(call.Fun)
	if f == nil || f.releaser == nil {
		return Target{}, false
	}
	l := f.releaser
	pl := p.rebase(l.place, f, call, call.Fun)
	return Target{Place: pl, Text: pl.String(), Read: l.read, Reentrant: l.reentrant, release: itsFunction}, pl.root != nil
}

// borrow applies call, and reports true, if it is of such a helper and parent calls the result or keeps it in a variable of its own.
func (w *walker) borrow(call *ast.CallExpr, parent ast.Node) bool {
	t, ok := w.lentBy(call)
	if !ok {
		return false
	}
	outer, called := parent.(*ast.CallExpr)
	followed := called && ast.Unparen(outer.Fun) == call
	for target, value := range Assignments(parent) {
		id, _ := target.(*ast.Ident)
		if v, declared := w.info.Defs[id].(*types.Var); declared && value == call {
			followed = w.onlyCalled(v)
		}
	}
	if followed {
		w.count(w.lock(lock{place: t.Place, read: t.Read, reentrant: t.Reentrant, text: t.Text, release: t.release}), +1, false, call)
	}
	return followed
}

// onlyCalled reports whether v keeps its first value, and is only ever called.
func (w *walker) onlyCalled(v *types.Var) bool {
	for c := range w.f.Cursor.Preorder((*ast.Ident)(nil)) {
		if w.info.Uses[c.Node().(*ast.Ident)] == v && c.ParentEdgeKind() != edge.CallExpr_Fun {
			return false
		}
	}
	return true
}

// dropsRelease returns the lock that the call at c takes, if it is of such a helper and is deferred itself, in place of the function that it returns.
func (p *Package) dropsRelease(c inspector.Cursor) (Target, bool) {
	if c.ParentEdgeKind() != edge.DeferStmt_Call {
		return Target{}, false
	}
	return p.lentBy(c.Node().(*ast.CallExpr))
}
