// Package codebase finds the source of a checked program, and the declarations of its locks.
// It asks the go command only when a report needs it, since most runs have none.
package codebase

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/toolchain"
)

// A Package is what go list says of one.
type Package struct {
	ImportPath, Name, Dir, Export string
	Standard                      bool
	Module                        *struct{ Main bool }
	GoFiles, CgoFiles             []string
	TestGoFiles, XTestGoFiles     []string
	ImportMap                     map[string]string
}

// Path returns the import path, without the note that a package is compiled for a test.
func (p *Package) Path() string {
	path, _, _ := strings.Cut(p.ImportPath, " ")
	return path
}

// List runs go list with these arguments.
func List(ctx context.Context, g *toolchain.Go, args ...string) (packages []*Package, err error) {
	const fields = "ImportPath,Name,Dir,Standard,Module,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,ImportMap"
	first := []string{"list", "-e", "-json=" + fields}
	if slices.Contains(args, "-export") {
		first[2] += ",Export"
	}
	out, err := g.Output(ctx, append(first, args...)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil; {
		p := new(Package)
		err = decoder.Decode(p)
		if err == io.EOF {
			return packages, nil
		}
		packages = append(packages, p)
	}
	return nil, err
}

// A Project is some packages with all that they import. Its methods may be called at once.
type Project struct {
	goroot  string
	overlay map[string]string
	list    func() ([]*Package, error)

	mu       sync.Mutex
	roots    map[string]*Package // by directory
	listed   bool
	err      error
	packages []*Package
	byPath   map[string]*Package // by ImportPath
	dirs     map[string]string   // by import path
	paths    map[string]string   // by directory
	typing
}

// New returns the project that args, which are flags and packages for go list, describe.
// Files are read through the overlay.
func New(ctx context.Context, g *toolchain.Go, overlay map[string]string, args ...string) *Project {
	return &Project{goroot: g.GOROOT, overlay: overlay, roots: map[string]*Package{}, typing: newTyping(), list: func() ([]*Package, error) {
		return List(ctx, g, append([]string{"-deps", "-export"}, args...)...)
	}}
}

// Err returns the error with which the packages could not be listed.
func (p *Project) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *Project) load() {
	if p.listed {
		return
	}
	p.listed, p.byPath, p.dirs, p.paths = true, map[string]*Package{}, map[string]string{}, map[string]string{}
	p.packages, p.err = p.list()
	for _, pkg := range p.packages {
		p.byPath[pkg.ImportPath] = pkg
		// A package comes before its external tests and its test binary, which share its directory.
		if _, known := p.paths[pkg.Dir]; !known {
			p.dirs[pkg.Path()], p.paths[pkg.Dir] = pkg.Dir, pkg.Path()
			if strings.HasSuffix(pkg.Name, "_test") {
				plain := strings.TrimSuffix(pkg.Path(), "_test")
				p.dirs[plain], p.paths[pkg.Dir] = pkg.Dir, plain
			}
		}
	}
}

var moduleVersion = regexp.MustCompile(`@[^/]*`)

// Locate returns the package of a file, and its path on the disk, given its name in a stack
// trace, which -trimpath may have changed.
func (p *Project) Locate(file string) (pkg, onDisk string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.locate(file)
}

func (p *Project) locate(file string) (pkg, onDisk string) {
	if root := p.roots[filepath.Dir(file)]; root != nil {
		return root.ImportPath, filepath.FromSlash(file)
	}
	p.load()
	if rest, ok := strings.CutPrefix(file, "$GOROOT"); ok { // So export data has it.
		file = filepath.ToSlash(p.goroot) + rest
	}
	trimmed := moduleVersion.ReplaceAllString(path.Dir(file), "")
	if trimmed == "." {
		trimmed = "command-line-arguments"
	}
	if dir, ok := p.dirs[trimmed]; ok {
		return trimmed, filepath.Join(dir, path.Base(file))
	}
	file = filepath.FromSlash(file)
	return p.paths[filepath.Dir(file)], file
}
