package codebase

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/toolchain"
)

func TestProjectIsListedOnlyForALockOfAnotherPackage(t *testing.T) {
	const source = `package a
import ("sync"; "example.com/b")
type Shelf struct { b.Stock; mu sync.Mutex }
func (s *Shelf) Own() { b.Run(func() { s.mu.Lock() }) }
func (s *Shelf) Imported() { s.Stock.Mu.Lock() }
`
	dir := t.TempDir()
	file := filepath.Join(dir, "a.go")
	if err := os.WriteFile(file, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	p := New(t.Context(), &toolchain.Go{}, nil)
	p.list = func() ([]*Package, error) { return nil, nil }
	p.SetRoots([]*Package{{ImportPath: "example.com/a", Dir: dir, GoFiles: []string{"a.go"}}})

	got := p.Declared(judge.Frame{File: filepath.ToSlash(file), Line: 4}, "Lock")
	if len(got) != 1 || got[0].Name != "Shelf.mu" || p.listed {
		t.Errorf("for its own lock: got %v, and listed is %t", got, p.listed)
	}
	p.Declared(judge.Frame{File: filepath.ToSlash(file), Line: 5}, "Lock")
	if !p.listed {
		t.Error("an imported lock was named without its package")
	}
}
