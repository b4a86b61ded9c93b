package swap

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash/fnv"
	"path/filepath"
)

// addPoints lets the schedule be disturbed before each statement of f in which
// goroutines meet, and on both sides of each go statement.
func (u *unit) addPoints(f *file) {
	point := func(at token.Pos) string {
		hash := fnv.New32a() // The same in every checkout, so that a seed travels.
		fmt.Fprint(hash, u.path(), filepath.Base(f.path), f.lines.Offset(at))
		return fmt.Sprintf("%s(%d)", f.use(hookPackage, "Point"), hash.Sum32())
	}
	var points []edit
	add := func(at token.Pos, text string) { points = append(points, edit{at, at, text}) }
	for n := range ast.Preorder(f.syntax) {
		var list []ast.Stmt
		switch n := n.(type) {
		case *ast.BlockStmt:
			list = n.List
		case *ast.CaseClause:
			list = n.Body
		case *ast.CommClause:
			list = n.Body
		case *ast.RangeStmt:
			if u.isChannel(n.X) {
				add(n.Body.Lbrace+1, point(n.Body.Lbrace)+";")
			}
		case *ast.GoStmt:
			if body, ok := n.Call.Fun.(*ast.FuncLit); ok {
				add(body.Body.Lbrace+1, point(body.Body.Lbrace)+";")
			}
		}
		for _, stmt := range list {
			switch stmt := stmt.(type) {
			case *ast.CaseClause, *ast.CommClause:
			case *ast.GoStmt:
				add(stmt.Pos(), point(stmt.Pos())+";")
				add(stmt.End(), ";"+point(stmt.End()))
			case *ast.DeferStmt: // What is deferred later runs sooner.
				if u.meets(stmt.Call) {
					add(stmt.End(), "; defer "+point(stmt.End()))
				}
			default:
				if u.meets(stmt) {
					add(stmt.Pos(), point(stmt.Pos())+";")
				}
				if u.sleeps(stmt) {
					add(stmt.End(), ";"+f.use(hookPackage, "CatchUp")+"()")
				}
			}
		}
	}
	f.edits = append(points, f.edits...) // A point comes before an edit that starts the same statement.
}

// meets reports whether root, apart from the blocks in it, uses a channel, a
// type of package sync, or a context's cancel function.
func (u *unit) meets(root ast.Node) (found bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			return false
		case *ast.SendStmt, *ast.SelectStmt:
			found = true
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.RangeStmt:
			found = found || u.isChannel(n.X)
		case *ast.CallExpr:
			selector, selection := u.method(n, "sync")
			id, _ := n.Fun.(*ast.Ident)
			found = found || selector != nil && !isType(selection.Recv(), "sync", "Pool") ||
				id != nil && u.info.Uses[id] == types.Universe.Lookup("close") ||
				isType(u.info.TypeOf(n.Fun), "context", "CancelFunc", "CancelCauseFunc")
		}
		return !found
	})
	return found
}

// sleeps reports whether stmt is a call of time.Sleep.
func (u *unit) sleeps(stmt ast.Stmt) bool {
	if stmt, ok := stmt.(*ast.ExprStmt); ok {
		if call, ok := stmt.X.(*ast.CallExpr); ok {
			callee, ok := u.info.Uses[typeName(call.Fun)].(*types.Func)
			return ok && callee.FullName() == "time.Sleep"
		}
	}
	return false
}

func (u *unit) isChannel(e ast.Expr) bool {
	t := u.info.TypeOf(e)
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Chan)
	return ok
}
