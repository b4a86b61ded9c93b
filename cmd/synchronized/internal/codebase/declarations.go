package codebase

import (
	"fmt"
	"go/ast"
	"go/token"
	"hash/fnv"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// A declaration is a field or a variable, which may be a lock.
type declaration struct {
	judge.Declaration
	// local says that it is a function's variable, and fresh that it starts as a new value.
	local, fresh bool
}

// A spot is where a name is declared in its file. Export data has no columns.
type spot struct {
	line int
	name string
}

// declarationsIn names each field and variable of f after what it is declared in.
func declarationsIn(pkg string, f *ast.File, positions *token.FileSet) map[spot]declaration {
	all := map[spot]declaration{}
	var walk func(root ast.Node, owner string, local bool)
	note := func(at token.Pos, owner, name string, local bool, value ast.Expr) string {
		d := declaration{Declaration: judge.Declaration{Name: owner + "." + name}, local: local, fresh: isFresh(value)}
		hash := fnv.New64a()
		fmt.Fprint(hash, pkg, " ", d.Name)
		if local { // A function may use a name twice.
			fmt.Fprint(hash, positions.Position(at).Offset)
		}
		d.ID = hash.Sum64() | 1
		all[spot{positions.Position(at).Line, name}] = d
		return d.Name
	}
	define := func(names []*ast.Ident, typ ast.Expr, values []ast.Expr, owner string, local bool) {
		for i, id := range names {
			var value ast.Expr
			if len(values) == len(names) {
				value = values[i]
			}
			name := note(id.Pos(), owner, id.Name, local, value)
			if value != nil {
				if _, isFunc := value.(*ast.FuncLit); isFunc && local {
					name = owner
				}
				walk(value, name, local)
			}
			if typ != nil && i == 0 {
				walk(typ, name, local)
			}
		}
		if len(values) == 1 && len(names) > 1 {
			walk(values[0], owner, local)
		}
	}
	walk = func(root ast.Node, owner string, local bool) {
		ast.Inspect(root, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				name := n.Name.Name
				if n.Recv != nil && len(n.Recv.List) == 1 {
					name = typeName(n.Recv.List[0].Type).Name + "." + name
				}
				if n.Body != nil {
					walk(n.Body, name, true)
				}
			case *ast.FuncLit:
				walk(n.Body, owner, true)
			case *ast.TypeSpec:
				walk(n.Type, n.Name.Name, local)
			case *ast.StructType:
				for _, field := range n.Fields.List {
					names := field.Names
					if names == nil {
						names = []*ast.Ident{typeName(field.Type)}
					}
					define(names, field.Type, nil, owner, false)
				}
			case *ast.ValueSpec:
				define(n.Names, n.Type, n.Values, owner, local)
			case *ast.AssignStmt:
				if n.Tok != token.DEFINE {
					return true
				}
				var names []*ast.Ident
				for _, lhs := range n.Lhs {
					names = append(names, typeName(lhs))
				}
				define(names, nil, n.Rhs, owner, local)
			default:
				return true
			}
			return false
		})
	}
	walk(f, f.Name.Name, false)
	return all
}

// typeName returns T, given *p.T[K] or a part of that.
func typeName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return typeName(e.X)
	case *ast.IndexListExpr:
		return typeName(e.X)
	}
	return ast.NewIdent("_")
}

// isFresh reports whether a variable with this initial value, or with none, refers to no other's lock.
func isFresh(value ast.Expr) bool {
	switch v := value.(type) {
	case *ast.CompositeLit:
		return len(v.Elts) == 0
	case *ast.UnaryExpr:
		return v.Op == token.AND && isFresh(v.X)
	case *ast.CallExpr:
		return typeName(v.Fun).Name == "new" || typeName(v.Fun).Name == "NewCond"
	}
	return false
}
