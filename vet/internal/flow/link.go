package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// A Link is what a pointer field says about the two objects that it joins.
type Link int

const (
	Across Link = iota // nothing is known
	Up                 // it goes from a part to the object that made it
	Down               // it goes from an object to a part that it made
	Back               // it is its object's only pointer to another type, and so leads back to whichever of that type has the object
)

// findLinks goes by the values that the package gives each field.
func (p *Package) findLinks() {
	p.links = map[*types.Var]Link{}
	give := func(name, value ast.Expr, c inspector.Cursor) {
		adopted := false
		if sel, ok := name.(*ast.SelectorExpr); ok {
			name, adopted = sel.Sel, p.adopts(sel.X, value)
		}
		id, _ := name.(*ast.Ident)
		switch v, ok := p.info.Uses[id].(*types.Var); {
		case !ok || !v.IsField() || !refers(v.Type()):
		case adopted || p.constructs(value):
			p.links[v.Origin()] = Down
		case p.links[v.Origin()] == Across && p.isMaker(p.PlaceOf(value), c, 0):
			p.links[v.Origin()] = Up
		}
	}
	for c := range p.Root.Preorder((*ast.AssignStmt)(nil), (*ast.KeyValueExpr)(nil)) {
		if pair, ok := c.Node().(*ast.KeyValueExpr); ok {
			give(pair.Key, pair.Value, c)
		}
		for target, value := range Assignments(c.Node()) {
			give(target, value, c)
		}
	}
}

// onlyWay reports whether field points to a struct of another type than owner, and no other field of owner has such a struct.
func onlyWay(owner types.Type, field *types.Var) bool {
	to := Deref(field.Type())
	if _, ok := to.Underlying().(*types.Struct); !ok || sameKind(owner, to) {
		return false
	}
	s, ok := owner.Underlying().(*types.Struct)
	return ok && !slices.ContainsFunc(slices.Collect(s.Fields()), func(other *types.Var) bool {
		t := other.Type()
		if collection, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
			t = collection.Elem()
		}
		return other != field && types.Identical(Deref(t), to)
	})
}

// adopts reports whether owner is a method's receiver, and value a variable with an object that the method has made.
func (p *Package) adopts(owner, value ast.Expr) bool {
	id, _ := value.(*ast.Ident)
	part, ok := p.info.Uses[id].(*types.Var)
	if !ok || part.Kind() != types.LocalVar || !p.AlwaysNew(part) {
		return false
	}
	root := p.PlaceOf(owner).root
	return root != nil && root.Kind() == types.RecvVar
}

// isMaker reports whether pl, at c, is the object that the code works for: the
// receiver, an object under construction, or a parameter that is given either.
func (p *Package) isMaker(pl Place, c inspector.Cursor, depth int) bool {
	v := pl.root
	if v == nil || len(pl.steps) > 0 {
		return false
	}
	if b, ok := p.only(v); v.Kind() != types.ParamVar {
		return v.Kind() == types.RecvVar || ok && p.constructs(b.value)
	}
	for decl := range c.Enclosing((*ast.FuncDecl)(nil)) {
		f := p.bySyntax[decl.Node()]
		return f != nil && depth < 2 && slices.ContainsFunc(f.sites, func(s site) bool {
			arg, ok := p.argument(v, f, s.call(), s.fun)
			return ok && p.isMaker(arg, s.Func.Cursor, depth+1)
		})
	}
	return false
}
