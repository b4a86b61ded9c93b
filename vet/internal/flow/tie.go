package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// This file decides whether paths that disagree about a lock can all happen. They can't if two branches
// go by one thing, as in "if locked { mu.Unlock() }". With no such tie, the disagreement is the fault.

// tied reports whether a branch with one of f's operations on l is tied to another test of f.
func (p *Package) tied(f *Func, l *lock) bool {
	if !p.fixed(f, l) {
		return true // Which lock it is depends on a variable, as the paths do.
	}
	return p.tiedByBranch(f, l)
}

// tiedByBranch is tied for one turn of a loop, in which l is one and the same lock.
func (p *Package) tiedByBranch(f *Func, l *lock) bool {
	tests := map[types.Object]int{}
	for c := range l.scope(f).Preorder((*ast.IfStmt)(nil), (*ast.ForStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.CaseClause)(nil)) {
		for _, obj := range p.tested(c.Node()) {
			// An else goes on with the same test.
			if c.ParentEdgeKind() != edge.IfStmt_Else || !slices.Contains(p.tested(c.Parent().Node()), obj) {
				tests[obj]++
			}
		}
	}
	for _, pos := range slices.Concat(l.takes, l.releases) {
		c, _ := f.Cursor.FindByPos(pos, pos+1)
		if p.tiedAt(f, c, l, tests) {
			return true
		}
	}
	return false
}

// scope returns the innermost case of a select that has all of f's operations on l, or else f. Tests in other cases are for other events.
func (l *lock) scope(f *Func) inspector.Cursor {
	ops := slices.Concat(l.takes, l.releases)
	if len(ops) == 0 {
		return f.Cursor
	}
	first, _ := f.Cursor.FindByPos(slices.Min(ops), slices.Min(ops)+1)
	for clause := range first.Enclosing((*ast.CommClause)(nil)) {
		if f.Cursor.Contains(clause) && Spans(clause.Node(), slices.Max(ops)) {
			return clause
		}
	}
	return f.Cursor
}

// tiedAt reports whether the operation at c is in a branch that is tied to another test. tests counts f's tests of each object.
// The branch may go by an object that is tested twice or by a flag, or may set a variable that is tested. Only the last counts if it jumps away.
func (p *Package) tiedAt(f *Func, c inspector.Cursor, l *lock, tests map[types.Object]int) bool {
	for ; c != f.Cursor; c = c.Parent() {
		branch, by := c.Node(), p.tested(c.Parent().Node())
		switch c.ParentEdgeKind() {
		case edge.IfStmt_Body, edge.IfStmt_Else:
		case edge.CaseClause_Body, edge.CommClause_Body:
			branch = c.Parent().Node()
			by = append(by, p.tested(c.Parent().Parent().Parent().Node())...)
		case edge.ForStmt_Body, edge.RangeStmt_Body:
			// A loop that only takes or only releases may be matched by the count of another's turns.
			if anyWithin(branch, l.takes) != anyWithin(branch, l.releases) && !isEndless(c.Parent().Node()) || p.endsByFlag(c.Parent()) {
				return true
			}
			continue
		default:
			continue
		}
		switch lastStatement(branch).(type) {
		case *ast.ReturnStmt:
			return false
		case *ast.BranchStmt:
			return p.setsTested(branch, tests)
		}
		if p.setsTested(branch, tests) || slices.ContainsFunc(by, func(obj types.Object) bool {
			v, ok := obj.(*types.Var)
			// A field that only decides whether to release, and doesn't record that, says nothing about who else will.
			return tests[obj] > 1 || ok && v.Type() == types.Typ[types.Bool] && (v.Kind() != types.LocalVar || !p.Stable(v)) &&
				(!v.IsField() || anyWithin(branch, l.takes) || p.setsField(f.Cursor.Node(), v))
		}) {
			return true
		}
	}
	return false
}

// setsTested reports whether branch assigns to an outer variable that is among tests, other than an error.
func (p *Package) setsTested(branch ast.Node, tests map[types.Object]int) bool {
	for n := range ast.Preorder(branch) {
		for target := range Assignments(n) {
			id, _ := target.(*ast.Ident)
			if v := p.info.Uses[id]; tests[v] > 0 && !within(branch, v) && !IsError(v.Type()) {
				return true
			}
		}
	}
	return false
}

// setsField reports whether n has an assignment to field.
func (p *Package) setsField(n ast.Node, field *types.Var) bool {
	for n := range ast.Preorder(n) {
		for target := range Assignments(n) {
			if sel, ok := target.(*ast.SelectorExpr); ok && p.info.Uses[sel.Sel] == field {
				return true
			}
		}
	}
	return false
}

// Heeded returns the fields that setter assigns to, and that an if statement of f tests.
func (p *Package) Heeded(f, setter *Func) (fields []*types.Var) {
	for c := range f.Cursor.Preorder((*ast.IfStmt)(nil)) {
		for _, obj := range p.tested(c.Node()) {
			if v, ok := obj.(*types.Var); ok && v.IsField() && !slices.Contains(fields, v) {
				fields = append(fields, v)
			}
		}
	}
	return slices.DeleteFunc(fields, func(field *types.Var) bool { return !p.setsField(setter.Cursor.Node(), field) })
}

// tested returns the variables, fields and functions that n, if it is a statement or a case, decides by.
func (p *Package) tested(n ast.Node) []types.Object {
	var tests []ast.Expr
	switch n := n.(type) {
	case *ast.IfStmt:
		tests = []ast.Expr{n.Cond}
	case *ast.ForStmt:
		tests = []ast.Expr{n.Cond}
	case *ast.SwitchStmt:
		tests = []ast.Expr{n.Tag}
	case *ast.CaseClause:
		tests = n.List
	}
	return p.mentioned(tests)
}

// mentioned returns the variables, fields and functions that the values of tests depend on. Any of those may be nil.
func (p *Package) mentioned(tests []ast.Expr) []types.Object {
	var found []types.Object
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			visit(n.Sel) // The object that has the field is in most tests.
			return false
		case *ast.Ident:
			switch obj := p.info.Uses[n].(type) {
			case *types.Var, *types.Func:
				if slices.Contains(found, obj) {
					break
				}
				found = append(found, obj)
				// A flag stands for what it was worked out from.
				if value := p.Definition(n); value != nil && types.Identical(obj.Type(), types.Typ[types.Bool]) {
					ast.Inspect(value, visit)
				}
			}
		}
		return true
	}
	for _, e := range tests {
		if e != nil {
			ast.Inspect(e, visit)
		}
	}
	return found
}

// fixed reports whether l is the same lock throughout a call of f.
func (p *Package) fixed(f *Func, l *lock) bool {
	root := l.place.root
	if root == nil || !p.Stable(root) && !l.place.global() || l.place.varies() {
		return false
	}
	if root.Kind() != types.LocalVar || !f.Declares(root) {
		return true
	}
	c, _ := f.Cursor.FindByPos(root.Pos(), root.Pos()+1)
	for loop := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return !within(f.Cursor.Node(), loop.Node())
	}
	return true
}

func anyWithin(n ast.Node, positions []token.Pos) bool {
	return slices.ContainsFunc(positions, func(pos token.Pos) bool { return Spans(n, pos) })
}

// lastStatement returns the last statement of a block or a case, or nil.
func lastStatement(n ast.Node) ast.Stmt {
	var list []ast.Stmt
	switch n := n.(type) {
	case *ast.BlockStmt:
		list = n.List
	case *ast.CaseClause:
		list = n.Body
	case *ast.CommClause:
		list = n.Body
	}
	if len(list) == 0 {
		return nil
	}
	return list[len(list)-1]
}

// Leaves reports whether block ends by jumping elsewhere.
func Leaves(block []ast.Stmt) bool {
	if len(block) == 0 {
		return false
	}
	switch block[len(block)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
