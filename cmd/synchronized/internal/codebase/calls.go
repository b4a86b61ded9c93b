package codebase

import (
	"cmp"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// typing is what has been read of the source. Files are by their paths on the disk.
type typing struct {
	positions    *token.FileSet
	syntax       map[string]*ast.File
	declarations map[string]map[spot]declaration
	calls        map[string]*fileCalls
	rootCalls    map[string]*fileCalls // as far as they are known without the imports
}

// fileCalls is the calls of a file that take a lock.
type fileCalls struct {
	declarations map[callLine][]judge.Declaration
	untyped      map[callLine]bool // a call here has a receiver whose type is not known
}

// A callLine is the calls of one method on one line.
type callLine struct {
	line   int
	method string
}

func newTyping() typing {
	return typing{token.NewFileSet(), map[string]*ast.File{}, map[string]map[spot]declaration{}, map[string]*fileCalls{}, map[string]*fileCalls{}}
}

// Declared is a [judge.Namer].
func (p *Project) Declared(line judge.Frame, method string) []judge.Declaration {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, file := p.locate(line.File)
	at := callLine{line.Line, method}
	all, ok := p.declaredInRoot(file, at)
	if ok {
		return all
	}
	p.load()
	if p.calls[file] == nil {
		p.calls[file] = &fileCalls{}
		// The last package that has the file is the one with its tests.
		for _, pkg := range slices.Backward(p.packages) {
			if pkg.Dir == filepath.Dir(file) && slices.Contains(pkg.files(), file) {
				p.check(pkg)
				break
			}
		}
	}
	return p.calls[file].declarations[at]
}

// Table returns the declarations at all calls in the main modules, by [judge.CallKey].
func (p *Project) Table() (map[string][]judge.Declaration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.load()
	table := map[string][]judge.Declaration{}
	for _, pkg := range p.packages {
		if pkg.Standard || pkg.Module != nil && !pkg.Module.Main {
			continue
		}
		p.check(pkg)
		for _, file := range pkg.files() {
			for at, declarations := range p.calls[file].declarations {
				file := filepath.ToSlash(file)
				table[judge.CallKey(pkg.Path(), file, at.line, at.method)] = declarations
				if pkg.Name == "main" {
					table[judge.CallKey("main", file, at.line, at.method)] = declarations
				}
			}
		}
	}
	return table, p.err
}

func (p *Package) files() (paths []string) {
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		if !filepath.IsAbs(name) { // The main file of a test binary is in the build cache.
			paths = append(paths, filepath.Join(p.Dir, name))
		}
	}
	return paths
}

// parse returns as much of a file as can be read.
func (p *Project) parse(file string) *ast.File {
	if p.syntax[file] == nil {
		text, _ := os.ReadFile(cmp.Or(p.overlay[file], file))
		p.syntax[file], _ = parser.ParseFile(p.positions, file, string(text), parser.SkipObjectResolution)
	}
	return p.syntax[file]
}

// check notes the calls in a package.
func (p *Project) check(pkg *Package) {
	export := func(path string) (io.ReadCloser, error) {
		if imported := p.byPath[cmp.Or(pkg.ImportMap[path], path)]; imported != nil {
			return os.Open(imported.Export)
		}
		return nil, os.ErrNotExist
	}
	p.checkWith(pkg, importer.ForCompiler(p.positions, "gc", export), p.calls)
}

// checkWith adds the calls of a package to calls. Errors in it are for the compiler to report.
func (p *Project) checkWith(pkg *Package, imports types.Importer, calls map[string]*fileCalls) {
	var files []*ast.File
	for _, file := range pkg.files() {
		files = append(files, p.parse(file))
	}
	config := types.Config{Importer: imports, FakeImportC: true, Error: func(error) {}}
	c := checked{p, &types.Info{Uses: map[*ast.Ident]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}}}
	_, _ = config.Check(pkg.Path(), p.positions, files, c.info)
	for i, file := range pkg.files() {
		calls[file] = c.callsIn(files[i])
	}
}

// checked is a package whose types are known.
type checked struct {
	*Project
	info *types.Info
}

var takers = []string{"Lock", "RLock", "TryLock", "TryRLock", "Wait", "Do"}

func (c checked) callsIn(f *ast.File) *fileCalls {
	calls := &fileCalls{map[callLine][]judge.Declaration{}, map[callLine]bool{}}
	for n := range ast.Preorder(f) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if selector == nil || !slices.Contains(takers, selector.Sel.Name) {
			continue
		}
		at := callLine{c.positions.Position(call.Lparen).Line, selector.Sel.Name}
		switch selection := c.info.Selections[selector]; {
		case selection == nil:
			calls.untyped[at] = true
		case inSync(selection.Obj()):
			calls.declarations[at] = append(calls.declarations[at], c.receiver(selector, selection))
		}
	}
	return calls
}

func inSync(o types.Object) bool { return o.Pkg() != nil && o.Pkg().Path() == "sync" }

// receiver returns the declaration of the lock whose method is selected.
func (c checked) receiver(selector *ast.SelectorExpr, selection *types.Selection) judge.Declaration {
	d := c.declarationOf(selector.X)
	lock := selection.Recv()
	for _, i := range selection.Index()[:len(selection.Index())-1] { // These are embedded fields.
		outer := pointee(lock).Underlying().(*types.Struct)
		// A type that is nothing but a lock says less than the field that has that type.
		if !inSync(outer.Field(i)) && (d.Name == "" || outer.NumFields() > 1 || lock != pointee(lock)) {
			d = c.declared(outer.Field(i)).Declaration
		}
		lock = outer.Field(i).Type()
	}
	if selector.Sel.Name == "Wait" {
		return lockerOf(d)
	}
	return d
}

// lockerOf returns the declaration of a Cond's L.
func lockerOf(cond judge.Declaration) judge.Declaration {
	if cond.Name != "" {
		cond.Name += ".L"
	}
	return cond
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// declarationOf returns the field or variable that e is, or is an element of. A variable that
// a function was given is none.
func (c checked) declarationOf(e ast.Expr) judge.Declaration {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return c.declarationOf(e.X)
	case *ast.StarExpr:
		return c.declarationOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return c.declarationOf(e.X)
		}
	case *ast.SelectorExpr:
		if field := c.info.Uses[e.Sel]; field != nil && field.Name() == "L" && inSync(field) {
			return lockerOf(c.declarationOf(e.X))
		}
		return c.declarationOf(e.Sel)
	case *ast.Ident:
		if v, ok := c.info.Uses[e].(*types.Var); ok {
			if d := c.declared(v); !d.local || d.fresh || isOwnValue(v.Type()) {
				return d.Declaration
			}
		}
	}
	return judge.Declaration{}
}

func (c checked) declared(v *types.Var) declaration {
	at := c.positions.Position(v.Pos())
	pkg, file := c.locate(filepath.ToSlash(at.Filename))
	if c.declarations[file] == nil {
		c.declarations[file] = declarationsIn(pkg, c.parse(file), c.positions)
	}
	return c.declarations[file][spot{at.Line, v.Name()}]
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
