package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// This file decides whether a hold that only one branch takes can last until a second acquisition in another.

// RulesOut reports whether the branch that has the acquisition at taken may be an alternative to a way of calls, which are at
// those positions. It may if one of them is decided by, or is passed, something that the branch goes by or sets.
func (p *Package) RulesOut(taken token.Pos, way []token.Pos) bool {
	take, _ := p.Root.FindByPos(taken, taken+1)
	ties := p.testedAround(take)
	if len(ties) == 0 {
		return true
	}
	for n := range ast.Preorder(enclosingBlock(take)) {
		for target := range Assignments(n) {
			ties = append(ties, p.mentioned([]ast.Expr{target})...)
		}
	}
	tied := p.withOrigins(ties)
	return slices.ContainsFunc(way, func(pos token.Pos) bool {
		c, ok := p.Root.FindByPos(pos, pos+1)
		if !ok || pos == taken {
			return false // The same test can come out the same way again.
		}
		by := append(p.testedAround(c), p.testedBefore(c)...)
		for outer := range c.Enclosing((*ast.CallExpr)(nil), (*ast.FuncLit)(nil)) {
			call, ok := outer.Node().(*ast.CallExpr)
			if !ok {
				break
			}
			by = append(by, p.mentioned(call.Args)...)
		}
		for obj := range p.withOrigins(by) {
			if tied[obj] {
				return true
			}
		}
		return false
	})
}

// testedAround returns what the statements around c test.
func (p *Package) testedAround(c inspector.Cursor) (by []types.Object) {
	for outer := range c.Enclosing((*ast.IfStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.CaseClause)(nil)) {
		by = append(by, p.tested(outer.Node())...)
	}
	return by
}

// testedBefore returns what is tested by the earlier statements that jump away from c.
func (p *Package) testedBefore(c inspector.Cursor) (by []types.Object) {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		for stmt := range block.Children() {
			if guard, ok := stmt.Node().(*ast.IfStmt); ok && guard.End() < c.Node().Pos() && Leaves(guard.Body.List) {
				by = append(by, p.tested(guard)...)
			}
		}
	}
	return by
}

// withOrigins returns the set of objects, and of what the local variables and getters among them are worked out from.
func (p *Package) withOrigins(objects []types.Object) map[types.Object]bool {
	set := map[types.Object]bool{}
	for queue := objects; len(queue) > 0; queue = queue[1:] {
		obj := queue[0]
		if set[obj] {
			continue
		}
		set[obj] = true
		if f := p.byObject[obj]; f != nil {
			queue = append(queue, p.mentioned([]ast.Expr{f.SoleResult()})...)
		} else if v, ok := obj.(*types.Var); ok && v.Kind() == types.LocalVar {
			for _, b := range p.bindings[v] {
				queue = append(queue, p.mentioned([]ast.Expr{b.value})...)
			}
		}
	}
	return set
}
