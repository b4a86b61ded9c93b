package flow

import (
	"go/ast"
	"slices"
)

// This file follows a lock that a look-up leaves held in the object that it returns.

// A lockedResult is what a call of such a function does.
type lockedResult struct {
	locks    []*lock // the function's own names for the lock, which may differ between its returns
	way      []step  // from the object to the lock
	optional bool    // it may return nil instead
}

// findLockedResult returns nil unless every object that f returns comes with the same lock held.
func (p *Package) findLockedResult(f *Func) *lockedResult {
	if f.Sig.Results().Len() == 0 || !refers(f.Sig.Results().At(0).Type()) || len(f.changed) == 0 {
		return nil
	}
	var r lockedResult
	for _, e := range f.exits {
		if len(e.stmt.Results) != f.Sig.Results().Len() {
			return nil
		}
		first := e.stmt.Results[0]
		if p.info.Types[first].IsNil() {
			r.optional = true
			continue
		}
		object := p.PlaceOf(first)
		i := slices.IndexFunc(f.changed, func(l *lock) bool {
			return l.place.hasPrefix(object) && all(e.state.ways(l), func(w way) bool { return w.sure() && w.left() == 1 })
		})
		if i < 0 || !p.namesLocal(first) {
			return nil
		}
		l := f.changed[i]
		way := l.place.steps[len(object.steps):]
		if r.locks != nil && (!slices.Equal(way, r.way) || l.read != r.locks[0].read) {
			return nil
		}
		r.locks, r.way = append(r.locks, l), way
	}
	if r.locks == nil {
		return nil
	}
	return &r
}

// receive applies call, of f, if f returns a locked object and parent assigns it. It returns the locks of f that this accounts for.
func (w *walker) receive(f *Func, call *ast.CallExpr, parent ast.Node) []*lock {
	assign, ok := parent.(*ast.AssignStmt)
	r := f.result
	if !ok || r == nil || len(assign.Rhs) != 1 {
		return nil
	}
	object, like := w.PlaceOf(assign.Lhs[0]), r.locks[0]
	if object.root == nil {
		return nil
	}
	pl := Place{object.root, slices.Concat(object.steps, r.way), like.place.typ}
	l := w.lock(lock{place: pl, read: like.read, reentrant: like.reentrant, text: pl.String(), release: like.release})
	switch {
	case !r.optional:
		w.count(l, +1, false, call)
	case len(assign.Lhs) == 1:
		w.try(l, call, outcome{failure: 1}) // The result that tells is the object itself, and nil reads as success.
	default:
		w.try(l, call, outcome{success: 1})
	}
	return r.locks
}

// returnsLocked reports whether e is a call of a function that returns a locked object.
func (p *Package) returnsLocked(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	f := p.FuncOf(call.Fun)
	return f != nil && f.result != nil
}
