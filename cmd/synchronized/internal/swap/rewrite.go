package swap

import (
	"go/ast"
	"slices"
	"strconv"
)

// swapImports makes f import our package in the place of sync, and reports
// whether it did. It leaves a file that names no lock as it is.
func (f *file) swapImports() (swapped bool) {
	if !namesLock(f.syntax) {
		return false
	}
	for _, spec := range f.syntax.Imports {
		if imported, _ := strconv.Unquote(spec.Path.Value); imported == "sync" {
			f.replace(spec.Path.Pos(), spec.Path.End(), strconv.Quote(syncPackage))
			swapped = true
		}
	}
	return swapped
}

func isLock(id *ast.Ident) bool {
	return id.Name == "Mutex" || id.Name == "RWMutex" || id.Name == "Cond" || id.Name == "NewCond"
}

func namesLock(f *ast.File) bool {
	for n := range ast.Preorder(f) {
		if id, ok := n.(*ast.Ident); ok && isLock(id) {
			return true
		}
	}
	return false
}

// exposesLock looks for a lock outside function bodies and unexported names. It
// is a guess, and decides only which packages are suspected first.
func exposesLock(f ast.Node) (found bool) {
	ast.Inspect(f, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			found = found || isLock(n)
		case *ast.BlockStmt:
			return false
		case *ast.FuncDecl:
			return n.Name.IsExported()
		case *ast.ValueSpec:
			return slices.ContainsFunc(n.Names, (*ast.Ident).IsExported)
		case *ast.StructType:
			for _, field := range n.Fields.List {
				if len(field.Names) == 0 || slices.ContainsFunc(field.Names, (*ast.Ident).IsExported) {
					found = found || exposesLock(field.Type)
				}
			}
			return false
		}
		return true
	})
	return found
}
