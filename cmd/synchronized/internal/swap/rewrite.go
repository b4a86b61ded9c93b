package swap

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
)

// rewrite returns a file with its imports of sync swapped, or nil if it names no
// lock of that package. Every line stays where it was. exposes says that other
// packages may see one of the locks.
func rewrite(path string, text []byte) (swapped []byte, exposes bool) {
	files := token.NewFileSet()
	f, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil || !namesLock(f) { // The compiler will tell of the error.
		return nil, false
	}
	for _, spec := range slices.Backward(f.Imports) {
		if imported, _ := strconv.Unquote(spec.Path.Value); imported == "sync" {
			start := files.File(f.Package).Offset(spec.Path.Pos())
			text = slices.Concat(text[:start], []byte(strconv.Quote(module+"/sync")), text[start+len(spec.Path.Value):])
			swapped = text
		}
	}
	if swapped == nil {
		return nil, false
	}
	// Without this, vet and cover would name the temporary file.
	at := files.Position(f.Package)
	directive := fmt.Appendf(nil, "/*line %s:%d:%d*/", at.Filename, at.Line, max(at.Column, 1))
	return slices.Insert(swapped, at.Offset, directive...), exposesLock(f)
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
func exposesLock(f *ast.File) (found bool) {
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
			n.Fields.List = slices.DeleteFunc(n.Fields.List, func(field *ast.Field) bool {
				return len(field.Names) > 0 && !slices.ContainsFunc(field.Names, (*ast.Ident).IsExported)
			})
		}
		return true
	})
	return found
}
