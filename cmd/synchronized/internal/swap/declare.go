package swap

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash/fnv"
	"slices"
)

// A declaration is a field or a variable, which may be a lock.
type declaration struct {
	name string // such as "Stream.stateLock"
	id   uint64
	// local says that it is a function's variable, and fresh that it starts as a new value.
	local, fresh bool
}

// noteDeclarations names each field and variable of f after what it is declared in.
func (s *typing) noteDeclarations(pkg string, f *ast.File) {
	var walk func(root ast.Node, owner string, local bool)
	note := func(at token.Pos, owner, name string, local bool, value ast.Expr) string {
		d := declaration{name: owner + "." + name, local: local, fresh: isFresh(value)}
		hash := fnv.New64a()
		fmt.Fprint(hash, pkg, " ", d.name)
		if local { // A function may use a name twice.
			fmt.Fprint(hash, s.positions.Position(at).Offset)
		}
		d.id = hash.Sum64() | 1
		s.declarations[at] = d
		return d.name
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

// nameLocks turns x.mu.Lock() into hook.Lock(&x.mu, "T.mu", id), wherever the
// lock is a declaration's and not just one that a function was given.
func (u *unit) nameLocks(f *file) {
	for n := range ast.Preorder(f.syntax) {
		call, ok := n.(*ast.CallExpr)
		if !ok || len(call.Args) > 0 {
			continue
		}
		selector, selection := u.method(call, "sync")
		if selector == nil || !slices.Contains([]string{"Lock", "RLock", "TryLock", "TryRLock"}, selector.Sel.Name) {
			continue
		}
		d, ok := u.declarationOf(selector.X)
		lock, path := selection.Recv(), ""
		for _, i := range selection.Index()[:len(selection.Index())-1] { // embedded fields
			outer := pointee(lock).Underlying().(*types.Struct)
			field := outer.Field(i)
			if !field.Exported() && field.Pkg() != u.pkg {
				ok = false
				break
			}
			// A type that is nothing but a lock says less than the field that has that type.
			if !ok || outer.NumFields() > 1 || lock != pointee(lock) {
				d, ok = u.declarations[field.Pos()]
			}
			lock, path = field.Type(), path+"."+field.Name()
		}
		if !ok {
			continue
		}
		address := "&"
		if lock != pointee(lock) || types.IsInterface(lock) {
			address = ""
		}
		f.insert(selector.X.Pos(), f.use(hookPackage, selector.Sel.Name)+"("+address)
		f.replace(selector.X.End(), call.Rparen, fmt.Sprintf("%s, %q, %#x,", path, d.name, d.id))
	}
}

// declarationOf returns the field or variable that e is, or is an element of.
func (u *unit) declarationOf(e ast.Expr) (d declaration, ok bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return u.declarationOf(e.X)
	case *ast.StarExpr:
		return u.declarationOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return u.declarationOf(e.X)
		}
	case *ast.SelectorExpr:
		if e.Sel.Name == "L" && isType(u.info.TypeOf(e.X), "sync", "Cond") {
			d, ok = u.declarationOf(e.X)
			d.name += ".L"
			return d, ok
		}
		return u.declarationOf(e.Sel)
	case *ast.Ident:
		if v, isVar := u.info.Uses[e].(*types.Var); isVar {
			d, ok = u.declarations[v.Pos()]
			return d, ok && (!d.local || d.fresh || isOwnValue(v.Type()))
		}
	}
	return d, false
}

func isOwnValue(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return isOwnValue(t.Elem())
	case *types.Struct:
		return true
	}
	return false
}
