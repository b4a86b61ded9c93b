package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// This file decides whether an object is still private to the function that
// made it. It goes by the order of the source, not by the control flow.

// private reports whether obj is a copy, or is under construction, when at is reached.
func (p *Package) private(obj Place, at Point) bool {
	f := at.Func
	if call, ok := at.node.(*ast.CallExpr); ok && obj.root == nil {
		// The callee finds obj by itself, presumably in what it is given.
		operands := slices.Clone(call.Args)
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok {
			operands = append(operands, sel.X)
		}
		return slices.ContainsFunc(operands, func(e ast.Expr) bool {
			pl := p.PlaceOf(e)
			return p.constructs(e, 0) || pl.root != nil && pl.Indirect() && p.private(pl, at)
		})
	}
	made := token.NoPos
	if f.Declares(obj.root) && obj.inRoot() && !obj.Indirect() {
		made = obj.root.Pos()
	}
	for c := range f.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil)) {
		for target, value := range Assignments(c.Node()) {
			if value != nil && c.Node().End() <= at.node.Pos() && obj.hasPrefix(p.PlaceOf(target)) && p.constructs(value, 0) {
				made = target.Pos()
			}
		}
	}
	return made.IsValid() && !p.shared(obj.root, made, at)
}

var constructorName = regexp.MustCompile(`^(?i:must)?(?i:new|make|create|alloc|clone|copy)([A-Z0-9_]|$)`)

// constructs reports whether e is a value that nobody else has yet.
func (p *Package) constructs(e ast.Expr, depth int) bool {
	if assert, ok := ast.Unparen(e).(*ast.TypeAssertExpr); ok {
		e = assert.X
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if p.allocates(e) || !ok {
		return p.allocates(e)
	}
	if fn, ok := typeutil.Callee(p.info, call).(*types.Func); ok &&
		(constructorName.MatchString(fn.Name()) || fn.FullName() == "(*sync.Pool).Get") {
		return true
	}
	f := p.FuncOf(call.Fun)
	return f != nil && depth < 3 && len(f.exits) > 0 && !slices.ContainsFunc(f.exits, func(x exit) bool {
		return !p.returnsNew(f, x.stmt, depth+1)
	})
}

// returnsNew reports whether the first result of ret is nil or newly constructed.
func (p *Package) returnsNew(f *Func, ret *ast.ReturnStmt, depth int) bool {
	var v *types.Var
	switch {
	case len(ret.Results) > 0:
		if p.info.Types[ret.Results[0]].IsNil() || p.constructs(ret.Results[0], depth) {
			return true
		}
		if pl := p.PlaceOf(ret.Results[0]); len(pl.steps) == 0 {
			v = pl.root
		}
	case f.Sig.Results().Len() > 0:
		v = f.Sig.Results().At(0)
	}
	return f.Declares(v) && len(p.bindings[v]) > 0 && !slices.ContainsFunc(p.bindings[v], func(b binding) bool {
		return b.value != nil && (b.ranged || !p.constructs(b.value, depth))
	})
}

// shared reports whether v is given to another goroutine between since and at,
// with nothing afterwards that could wait for that goroutine to finish.
func (p *Package) shared(v *types.Var, since token.Pos, at Point) bool {
	shared, after := false, since
	for c := range at.Func.Cursor.Preorder() {
		n := c.Node()
		if n.Pos() < after || n.End() > at.node.Pos() {
			if loop, ok := n.(*ast.RangeStmt); !ok || n.Pos() < after || loop.X.End() > at.node.Pos() {
				continue
			}
		}
		gives := false
		switch n := n.(type) {
		case *ast.GoStmt, *ast.SendStmt:
			gives = true
		case *ast.CallExpr:
			gives = p.StartsGoroutine(n)
			if fn := typeutil.Callee(p.info, n); fn != nil && joinName.MatchString(fn.Name()) {
				shared = false
			}
		case *ast.UnaryExpr:
			shared = shared && n.Op != token.ARROW
		case *ast.RangeStmt:
			_, receives := p.info.TypeOf(n.X).Underlying().(*types.Chan)
			shared = shared && !receives
		}
		if gives && p.mentions(c, v) && precedes(c, at.node) {
			shared, after = true, n.End()
		}
	}
	return shared
}

var joinName = regexp.MustCompile(`(?i)wait|join|stop|close|shutdown`)

func (p *Package) mentions(c inspector.Cursor, v *types.Var) bool {
	for id := range c.Preorder((*ast.Ident)(nil)) {
		if p.info.Uses[id.Node().(*ast.Ident)] == v {
			return true
		}
	}
	return false
}

// precedes reports whether c is not in a branch or a function that later is outside of.
func precedes(c inspector.Cursor, later ast.Node) bool {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		if kind := block.ParentEdgeKind(); kind != edge.ForStmt_Body && kind != edge.RangeStmt_Body {
			return within(block.Node(), later)
		}
	}
	return false
}
