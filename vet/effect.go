package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// This file says what a call does to a collection that it is lent: a map, or a struct with no
// synchronization of its own. That is how c.cache.add(k) is known to be a write to c.cache.

// effects has what each function does to the contents of each of its parameters.
type effects struct {
	*flow.Package
	info *types.Info
	of   map[*types.Var]use
}

// at returns what is done to the contents of the value at c, if that is lent to a function of this package.
func (e *effects) at(c inspector.Cursor) use {
	if !isCollection(e.info.TypeOf(c.Node().(ast.Expr))) {
		return noUse
	}
	switch c.ParentEdgeKind() {
	case edge.SelectorExpr_X:
		if f := e.FuncOf(c.Parent().Node().(ast.Expr)); f != nil && c.Parent().ParentEdgeKind() == edge.CallExpr_Fun {
			return e.on(f, f.Sig.Recv())
		}
	case edge.CallExpr_Args:
		if f := e.FuncOf(c.Parent().Node().(*ast.CallExpr).Fun); f != nil && !f.Sig.Variadic() && c.Parent().ParentEdgeKind() != edge.GoStmt_Call {
			return e.on(f, f.Sig.Params().At(c.ParentEdgeIndex()))
		}
	}
	return noUse
}

// on returns what f does to the contents of param. A function that locks is left to answer for itself.
func (e *effects) on(f *flow.Func, param *types.Var) use {
	found, known := e.of[param]
	if known || f.Locks() || !isPointer(param.Type()) && !flow.IsMap(param.Type()) {
		return found
	}
	e.of[param] = noUse // A recursive call adds nothing.
	for c := range f.Cursor.Preorder((*ast.Ident)(nil)) {
		if e.info.Uses[c.Node().(*ast.Ident)] != param || found == write {
			continue
		}
		if field, ok := c.Parent().Node().(*ast.SelectorExpr); ok && sharedVariable(e.info, field) != nil {
			c = c.Parent()
		} else if e.at(c) == noUse && !reachesElements(e.info, c) {
			continue
		}
		switch direct := useOf(e.info, c); {
		case direct == write || e.at(c) == write:
			found = write
		case reachesElements(e.info, c) || e.at(c) == read:
			found = read
		}
	}
	e.of[param] = found
	return found
}

// isCollection reports whether t is a map, or a struct of maps, slices and plain values, or a pointer to such a struct.
func isCollection(t types.Type) bool {
	s, ok := flow.Deref(t).Underlying().(*types.Struct)
	if !ok {
		return flow.IsMap(t)
	}
	fields := slices.Collect(s.Fields())
	return !slices.ContainsFunc(fields, func(f *types.Var) bool { return synchronizesItself(flow.Deref(f.Type())) || flow.IsChannel(f.Type()) }) &&
		slices.ContainsFunc(fields, func(f *types.Var) bool {
			return flow.IsMap(f.Type()) || isList(f.Type()) || unsharedTypes.MatchString(f.Type().String())
		})
}
