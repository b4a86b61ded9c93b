package codebase

// Listing a project with its export data costs as much as a short go test. But most questions
// are about a lock that the package under test has declared itself. This file answers those
// from that package's source alone.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// SetRoots tells of the packages that the command line names.
func (p *Project) SetRoots(roots []*Package) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pkg := range roots {
		if filepath.IsAbs(pkg.Dir) { // A package that can't be found has none.
			p.roots[pkg.Dir] = pkg
		}
	}
}

// declaredInRoot is Declared for a line of a root. It fails if the answer depends on an import.
func (p *Project) declaredInRoot(file string, at callLine) (all []judge.Declaration, ok bool) {
	root := p.roots[filepath.Dir(file)]
	if root == nil {
		return nil, false
	}
	for _, names := range [][]string{slices.Concat(root.GoFiles, root.CgoFiles, root.TestGoFiles), root.XTestGoFiles} {
		if p.rootCalls[file] == nil && slices.Contains(names, filepath.Base(file)) {
			alone := &Package{ImportPath: root.ImportPath, Dir: root.Dir, GoFiles: names}
			p.checkWith(alone, onlySync{}, p.rootCalls)
		}
	}
	calls := p.rootCalls[file]
	if calls == nil || calls.untyped[at] {
		return nil, false
	}
	return calls.declarations[at], true
}

// onlySync is an importer that has an outline of package sync, and no other package.
type onlySync struct{}

// outlinedSync is made once, since all files of a package must see the same types.
var outlinedSync = sync.OnceValues(func() (*types.Package, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", syncOutline, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return (&types.Config{IgnoreFuncBodies: true}).Check("sync", positions, []*ast.File{file}, nil)
})

const syncOutline = `package sync

type Locker interface { Lock(); Unlock() }
type Mutex struct{}
type RWMutex struct{}
type Once struct{}
type WaitGroup struct{}
type Cond struct{ L Locker }

func NewCond(Locker) *Cond
func (*Mutex) Lock()
func (*Mutex) TryLock() bool
func (*Mutex) Unlock()
func (*RWMutex) Lock()
func (*RWMutex) RLock()
func (*RWMutex) TryLock() bool
func (*RWMutex) TryRLock() bool
func (*RWMutex) Unlock()
func (*Once) Do(func())
func (*WaitGroup) Wait()
func (*Cond) Wait()
`

func (onlySync) Import(path string) (*types.Package, error) {
	if path != "sync" {
		return nil, os.ErrNotExist
	}
	return outlinedSync()
}
