package swap

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
)

// A typing works out the types in the packages that are to be rewritten. It
// ignores errors: the compiler will tell of them, and what has no type is left as it is.
type typing struct {
	*build
	positions    *token.FileSet
	packages     map[string]listed
	parsed       map[string]*file
	checked      map[string]*types.Package // by listed.ImportPath
	exports      map[string]string         // the compiler's files, for the packages that are not rewritten
	imported     map[string]*types.Package // from those
	declarations map[token.Pos]declaration
}

// A unit is a package as it is compiled, with those of its files that no earlier unit has.
type unit struct {
	listed
	*typing
	files []*file
	pkg   *types.Package
	info  *types.Info
}

func (b *build) newTyping(ctx context.Context, all []listed) (*typing, error) {
	s := &typing{
		build: b, positions: token.NewFileSet(), packages: map[string]listed{}, parsed: map[string]*file{},
		checked: map[string]*types.Package{}, exports: map[string]string{},
		imported: map[string]*types.Package{}, declarations: map[token.Pos]declaration{},
	}
	for _, l := range all {
		s.packages[l.ImportPath] = l
	}
	needed := map[string]bool{}
	for _, l := range all {
		if !b.checks(l) || len(l.files()) == 0 {
			continue
		}
		for _, path := range l.Imports {
			if imported, ok := s.packages[path]; ok && !b.checks(imported) && imported.Error == nil {
				needed[imported.path()] = true
			}
		}
	}
	if len(needed) == 0 {
		return s, nil
	}
	compiled, err := b.list(ctx, nil, slices.Sorted(maps.Keys(needed)), "-export", "-deps=false", "-test=false", "-json=Export")
	for _, l := range compiled {
		s.exports[l.ImportPath] = l.Export
	}
	return s, err
}

// unit checks l, and adds its files to seen.
func (s *typing) unit(l listed, seen map[string]bool) (*unit, error) {
	u := &unit{listed: l, typing: s, info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	for _, path := range l.files() {
		f, err := s.parse(l, path)
		if err != nil {
			return nil, err
		}
		if f != nil && !seen[path] {
			u.files = append(u.files, f)
		}
		seen[path] = true
	}
	u.pkg = s.check(l, u.info)
	return u, nil
}

// parse returns nil for a file that has a syntax error.
func (s *typing) parse(l listed, path string) (*file, error) {
	if f, ok := s.parsed[path]; ok {
		return f, nil
	}
	text, err := s.read(path)
	if err != nil {
		return nil, err
	}
	s.parsed[path] = nil
	if syntax, err := parser.ParseFile(s.positions, path, text, parser.SkipObjectResolution); err == nil {
		s.parsed[path] = &file{path: path, text: text, syntax: syntax, lines: s.positions.File(syntax.Package)}
		s.noteDeclarations(l.path(), syntax)
	}
	return s.parsed[path], nil
}

// check looks into functions only if there is info to fill. The files have been parsed.
func (s *typing) check(l listed, info *types.Info) *types.Package {
	var files []*ast.File
	for _, path := range l.files() {
		if f := s.parsed[path]; f != nil {
			files = append(files, f.syntax)
		}
	}
	config := types.Config{
		IgnoreFuncBodies: info == nil, FakeImportC: true, Error: func(error) {},
		Importer: importer(func(path string) (*types.Package, error) { return s.load(cmp.Or(l.ImportMap[path], path)) }),
	}
	s.checked[l.ImportPath] = nil // in case of an import cycle
	s.checked[l.ImportPath], _ = config.Check(l.path(), s.positions, files, info)
	return s.checked[l.ImportPath]
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

func (s *typing) load(importPath string) (*types.Package, error) {
	l := s.packages[importPath]
	switch pkg, begun := s.checked[importPath]; {
	case importPath == "unsafe":
		return types.Unsafe, nil
	case pkg != nil:
		return pkg, nil
	case begun:
		return nil, fmt.Errorf("%s imports itself", importPath)
	case s.checks(l):
		return s.check(l, nil), nil
	}
	f, err := os.Open(s.exports[l.path()])
	if err != nil {
		return nil, err
	}
	defer f.Close()
	//lint:ignore SA1019 Go 1.26 and 1.27 give an archive.
	data, err := gcexportdata.NewReader(f)
	if err != nil {
		return nil, err
	}
	pkg, err := gcexportdata.Read(data, s.positions, s.imported, l.path())
	if err == nil {
		s.checked[importPath] = pkg
	}
	return pkg, err
}

// isType reports whether t, or what it points to, is a standard package's type of one of these names.
func isType(t types.Type, pkg string, names ...string) bool {
	named, ok := types.Unalias(pointee(t)).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == pkg && slices.Contains(names, named.Obj().Name())
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if t != nil {
		if p, ok := t.Underlying().(*types.Pointer); ok {
			return p.Elem()
		}
	}
	return t
}

// method returns the selection if call is one of a method of that standard package.
func (u *unit) method(call *ast.CallExpr, pkg string) (*ast.SelectorExpr, *types.Selection) {
	selector, _ := call.Fun.(*ast.SelectorExpr)
	if s := u.info.Selections[selector]; s != nil && s.Kind() == types.MethodVal && s.Obj().Pkg() != nil && s.Obj().Pkg().Path() == pkg {
		return selector, s
	}
	return nil, nil
}
