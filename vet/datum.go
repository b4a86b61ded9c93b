package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A datum is a field or a package-level variable, with its uses outside tests. A
// field of a struct that is held by value is a datum for each field that holds one.
type datum struct {
	variable, inside *types.Var
	uses             []access
}

// An access is one use of a datum.
type access struct {
	expr     ast.Expr
	at       flow.Point
	use      use
	elements bool       // it reaches the elements of a map or a slice, and only reads the variable itself
	object   flow.Place // what has the datum in its own memory
	owner    types.Type // the struct that declares a field
}

// conflicts reports whether a races with w, a write, if nothing keeps them apart.
func (a access) conflicts(w access, variable *types.Var) bool {
	_, isMap := variable.Type().Underlying().(*types.Map)
	return !w.elements || a.elements && isMap || a.use == write && !a.elements
}

// findData returns the data that the package declares, in the order of their first use.
func findData(pass *analysis.Pass, p *flow.Package) []*datum {
	var data []*datum
	index := map[[2]*types.Var]*datum{}
	for file := range p.Root.Children() {
		if p.InTest(file.Node().Pos()) || ast.IsGenerated(file.Node().(*ast.File)) {
			continue
		}
		for c := range file.Preorder((*ast.SelectorExpr)(nil), (*ast.Ident)(nil)) {
			e := c.Node().(ast.Expr)
			v := sharedVariable(pass.TypesInfo, e)
			at, reached := p.At(e)
			if v == nil || !reached || v.Pkg() != pass.Pkg || synchronizesItself(v.Type()) || passesThrough(pass.TypesInfo, c) {
				continue
			}
			a := access{expr: e, at: at, use: useOf(pass.TypesInfo, c), elements: reachesElements(pass.TypesInfo, c), object: flow.Variable(v)}
			if a.use == noUse {
				continue
			}
			var inside *types.Var
			if sel, ok := e.(*ast.SelectorExpr); ok {
				a.object, a.owner = p.Receiver(sel), declarer(pass.TypesInfo.Selections[sel])
				if !a.object.Indirect() {
					inside = a.object.Holder()
				}
			}
			d := index[[2]*types.Var{v, inside}]
			if d == nil {
				d = &datum{variable: v, inside: inside}
				index[[2]*types.Var{v, inside}], data = d, append(data, d)
			}
			d.uses = append(d.uses, a)
		}
	}
	return data
}

// passesThrough reports whether c is a struct that is named only on the way to one of its fields or methods.
func passesThrough(info *types.Info, c inspector.Cursor) bool {
	_, isStruct := info.TypeOf(c.Node().(ast.Expr)).Underlying().(*types.Struct)
	if !isStruct || c.ParentEdgeKind() != edge.SelectorExpr_X {
		return false
	}
	method, ok := info.Uses[c.Parent().Node().(*ast.SelectorExpr).Sel].(*types.Func)
	return !ok || isPointer(method.Signature().Recv().Type())
}

func reachesElements(info *types.Info, c inspector.Cursor) bool {
	_, isMap := info.TypeOf(c.Node().(ast.Expr)).Underlying().(*types.Map)
	switch c.ParentEdgeKind() {
	case edge.IndexExpr_X, edge.RangeStmt_X:
		return true
	case edge.CallExpr_Args:
		id, ok := c.Parent().Node().(*ast.CallExpr).Fun.(*ast.Ident)
		return ok && info.Types[id].IsBuiltin() && (isMap || slices.Contains([]string{"copy", "clear"}, id.Name))
	}
	return false
}
