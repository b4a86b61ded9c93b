package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// A binding gives a variable a value.
type binding struct {
	value  ast.Expr // nil for the zero value, and when it has no expression of its own
	ranged bool     // the variable gets value's elements
	first  bool     // this is its declaration
}

func (p *Package) findBindings() {
	bind := func(target ast.Expr, b binding) {
		if id, ok := ast.Unparen(target).(*ast.Ident); ok {
			if v, ok := p.info.ObjectOf(id).(*types.Var); ok {
				b.first = p.info.Defs[id] != nil
				p.bindings[v] = append(p.bindings[v], b)
			}
		}
	}
	for c := range p.Root.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.RangeStmt)(nil), (*ast.IncDecStmt)(nil)) {
		if stmt, ok := c.Node().(*ast.IncDecStmt); ok {
			bind(stmt.X, binding{})
		}
		if loop, ok := c.Node().(*ast.RangeStmt); ok {
			bind(loop.Key, binding{value: loop.X, ranged: true})
			bind(loop.Value, binding{value: loop.X, ranged: true})
		}
		for target, value := range Assignments(c.Node()) {
			bind(target, binding{value: value})
		}
	}
}

// Assignments yields each target of an assignment or a declaration with its
// value. The targets of a call with several results each get that call.
func Assignments(n ast.Node) iter.Seq2[ast.Expr, ast.Expr] {
	var targets, values []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		targets, values = n.Lhs, n.Rhs
	case *ast.ValueSpec:
		for _, name := range n.Names {
			targets = append(targets, name)
		}
		values = n.Values
	}
	return func(yield func(ast.Expr, ast.Expr) bool) {
		for i, target := range targets {
			var value ast.Expr
			if len(values) > 0 {
				value = ast.Unparen(values[min(i, len(values)-1)])
			}
			if !yield(target, value) {
				return
			}
		}
	}
}

// Stable reports whether v keeps the value that it is declared with.
func (p *Package) Stable(v *types.Var) bool {
	b := p.bindings[v]
	return len(b) == 0 || len(b) == 1 && b[0].first
}

// AssignedBefore reports whether the source may give v a value above pos.
func (p *Package) AssignedBefore(v *types.Var, pos token.Pos) bool {
	return slices.ContainsFunc(p.bindings[v], func(b binding) bool { return b.value == nil || b.value.Pos() < pos })
}

// MayStayZero reports whether use is of a local variable that is declared with no value, and is
// given one only by the statement before use's own, an if with no else.
func (p *Package) MayStayZero(use *ast.Ident) bool {
	v, ok := p.info.Uses[use].(*types.Var)
	b := p.bindings[v]
	if !ok || v.Kind() != types.LocalVar || len(b) != 2 || b[0].value != nil || b[1].value == nil {
		return false
	}
	c, _ := p.Root.FindNode(b[1].value)
	for branch := range c.Enclosing((*ast.IfStmt)(nil)) {
		next, ok := branch.NextSibling()
		return ok && branch.Node().(*ast.IfStmt).Else == nil && within(next.Node(), use)
	}
	return false
}

// only returns the binding of a local variable that has just one.
func (p *Package) only(v *types.Var) (binding, bool) {
	if b := p.bindings[v]; len(b) == 1 && b[0].first && b[0].value != nil && v.Kind() == types.LocalVar {
		return b[0], true
	}
	return binding{}, false
}

// Definition returns the value of e, if e is a local variable that only ever has one.
func (p *Package) Definition(e ast.Expr) ast.Expr {
	id, _ := e.(*ast.Ident)
	if v, ok := p.info.Uses[id].(*types.Var); ok {
		if b, ok := p.only(v); ok && !b.ranged {
			return b.value
		}
	}
	return nil
}

// CopiedMap returns the field whose map e has, if e is a local variable that is given nothing else.
func (p *Package) CopiedMap(e ast.Expr) *ast.SelectorExpr {
	field, ok := p.Definition(e).(*ast.SelectorExpr)
	if !ok || p.info.Selections[field] == nil || !IsMap(p.info.TypeOf(field)) {
		return nil
	}
	return field
}

// resolve returns the Place that v is another name for, or else v's own.
func (p *Package) resolve(v *types.Var) Place {
	if b, ok := p.only(v); ok && refers(v.Type()) {
		if pl := p.PlaceOf(b.value); pl.root != nil && p.Stable(pl.root) {
			if b.ranged {
				return pl.then(step{text: "[" + v.Name() + "]"}, v.Type())
			}
			return pl
		}
	}
	return Variable(v)
}

// independent reports whether v's value is made from no other variable's.
func (p *Package) independent(v *types.Var) bool {
	if !refers(v.Type()) {
		return true
	}
	if b, ok := p.only(v); ok {
		return !b.ranged && p.allocates(b.value)
	}
	return p.Stable(v) && v.Kind() != types.LocalVar
}

// allocates reports whether e is a composite literal, the address of one, or a call of new or make.
func (p *Package) allocates(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.AND && p.allocates(e.X)
	case *ast.CallExpr:
		b, ok := typeutil.Callee(p.info, e).(*types.Builtin)
		return ok && (b.Name() == "new" || b.Name() == "make")
	}
	return false
}
