package sync_test

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	std "sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/sync"
)

// exports returns the exported names at the top level of a package.
func exports(t *testing.T, path string) map[string]bool {
	pkg, err := build.Import(path, ".", 0)
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]bool{}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for name := range file.Scope.Objects {
			if ast.IsExported(name) {
				names[name] = true
			}
		}
	}
	return names
}

func TestHasEveryNameOfTheStandardPackage(t *testing.T) {
	ours, theirs := exports(t, "."), exports(t, "sync")
	if !theirs["Mutex"] || !theirs["OnceFunc"] {
		t.Fatalf("found only %v in the standard package", theirs)
	}
	for name := range theirs {
		if !ours[name] {
			t.Errorf("sync.%s is missing", name)
		}
	}
}

func TestReplacedTypesHaveTheSameMethodsAndFields(t *testing.T) {
	for theirs, ours := range map[any]any{
		new(std.Mutex): new(sync.Mutex), new(std.RWMutex): new(sync.RWMutex), new(std.Cond): new(sync.Cond),
	} {
		theirs, ours := reflect.ValueOf(theirs), reflect.ValueOf(ours)
		if theirs.Type() == ours.Type() {
			t.Errorf("%v is not replaced", theirs.Type())
		}
		if ours.NumMethod() != theirs.NumMethod() {
			t.Errorf("%v has %d methods, want %d", ours.Type(), ours.NumMethod(), theirs.NumMethod())
		}
		for method, want := range theirs.Methods() {
			if got := ours.MethodByName(method.Name); !got.IsValid() || got.Type() != want.Type() {
				t.Errorf("%v lacks %s of type %v", ours.Type(), method.Name, want.Type())
			}
		}
		for want := range theirs.Type().Elem().Fields() {
			if got, _ := ours.Type().Elem().FieldByName(want.Name); want.IsExported() && got.Type != want.Type {
				t.Errorf("%v lacks the field %s %v", ours.Type(), want.Name, want.Type)
			}
		}
	}
}

// A converted file can still pass these to one that isn't.
var (
	_ *std.Locker    = new(sync.Locker)
	_ *std.Map       = new(sync.Map)
	_ *std.Once      = new(sync.Once)
	_ *std.Pool      = new(sync.Pool)
	_ *std.WaitGroup = new(sync.WaitGroup)
)

func TestOnceFunctionsCallOnce(t *testing.T) {
	calls := 0
	call := func() int { calls++; return calls }
	f, value, values := sync.OnceFunc(func() { call() }), sync.OnceValue(call), sync.OnceValues(func() (int, bool) { return call(), true })
	for range 2 {
		f()
		first := value()
		if second, ok := values(); first != 2 || second != 3 || !ok || calls != 3 {
			t.Errorf("got %d, %d and %t after %d calls", first, second, ok, calls)
		}
	}
}

func TestDoAllAndInspectReachTheRealLocks(t *testing.T) {
	var m sync.Mutex
	var written, read sync.RWMutex
	err := synchronized.DoAll(t.Context(), []any{&m, &written, read.RLocker()}, func() error {
		if m.TryLock() || written.TryRLock() || read.TryLock() {
			t.Error("a lock is free inside DoAll")
		}
		if holds := synchronized.Inspect(&m).Holds; holds != 1 {
			t.Errorf("Inspect finds %d holds", holds)
		}
		return nil
	})
	if err != nil || !m.TryLock() || !written.TryLock() || !read.TryLock() {
		t.Errorf("DoAll returned %v, or left a lock held", err)
	}
}
