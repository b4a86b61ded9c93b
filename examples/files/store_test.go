package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func Example() {
	main()
	// Output:
	// <nil>
	// <nil>
	// "lock less" <nil>
	// remove ["drafts/plan.txt"]: file does not exist
	// 0 path locks left
}

// storeWith returns a store in which each of these files holds its own path.
func storeWith(t *testing.T, paths ...string) *store {
	s := new(store)
	for _, path := range paths {
		if err := s.write(t.Context(), path, []byte(path)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestAFailedOperationChangesNothing(t *testing.T) {
	ctx, s := t.Context(), storeWith(t, "a/f", "g")
	read := func(path string) error { _, err := s.read(ctx, path); return err }
	for i, c := range []struct{ got, want error }{
		{read("a"), errIsDir},
		{read("a/x"), fs.ErrNotExist},
		{read("g/x"), errNotDir},
		{s.write(ctx, "a", nil), errIsDir},
		{s.write(ctx, "g/x/y", nil), errNotDir},
		{s.rename(ctx, "x", "new/y"), fs.ErrNotExist},
		{s.rename(ctx, "a/f", "g"), fs.ErrExist},
		{s.rename(ctx, "a/f", "a"), fs.ErrExist},
		{s.rename(ctx, "a", "a/b"), fs.ErrInvalid},
		{s.rename(ctx, "a", "g/b"), errNotDir},
		{s.rename(ctx, "a", "../b"), fs.ErrInvalid},
		{s.remove(ctx, "new"), fs.ErrNotExist},
		{s.remove(ctx, ""), fs.ErrInvalid},
		{s.remove(ctx, "."), fs.ErrInvalid},
		{s.remove(ctx, "/a"), fs.ErrInvalid},
		{s.write(ctx, strings.Repeat("d/", maxDepth)+"f", nil), fs.ErrInvalid},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: %v, want %v", i, c.got, c.want)
		}
	}
	for _, path := range []string{"a/f", "g"} {
		if data, err := s.read(ctx, path); string(data) != path {
			t.Errorf("%s holds %q, %v", path, data, err)
		}
	}
	if err := s.remove(ctx, "a"); err != nil || !errors.Is(read("a/f"), fs.ErrNotExist) {
		t.Errorf("removing a directory: %v, and then its file: %v", err, read("a/f"))
	}
}

func TestAWriteHoldsUpOnlyItsFileAndTheDirectoriesAbove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storeWith(t, "a/b/busy", "a/b/idle")
		soon := func() context.Context {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			t.Cleanup(cancel)
			return ctx
		}
		finish := make(chan struct{})
		defer close(finish)
		go s.locked(t.Context(), "write", []string{"a/b/busy"}, nil, func() error { <-finish; return nil })
		synctest.Wait()

		if err := errors.Join(s.write(soon(), "a/b/new", nil), s.rename(soon(), "a/b/idle", "c")); err != nil {
			t.Error(err)
		}
		_, err := s.read(soon(), "a/b/busy")
		for i, err := range []error{err, s.rename(soon(), "a/b", "d"), s.remove(soon(), "a")} {
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("operation %d didn't wait: %v", i, err)
			}
		}
	})
}

// Without the locks above a path, each directory could be moved into the other, and
// both would be lost.
func TestCrossedRenamesLoseNothing(t *testing.T) {
	for range 200 {
		s := storeWith(t, "a/f", "b/g")
		var wg sync.WaitGroup
		var errs [2]error
		wg.Go(func() { errs[0] = s.rename(t.Context(), "a", "b/a") })
		wg.Go(func() { errs[1] = s.rename(t.Context(), "b", "a/b") })
		wg.Wait()
		var found []string
		for _, path := range []string{"a/b/a/f", "a/b/g", "b/a/b/g", "b/a/f"} {
			if data, err := s.read(t.Context(), path); err == nil {
				found = append(found, string(data))
			}
		}
		got := fmt.Sprint(found, errs, s.paths.Len())
		if got != "[a/f b/g] [<nil> <nil>] 0" && got != "[b/g a/f] [<nil> <nil>] 0" {
			t.Fatalf("files, errors and locks left: %s", got)
		}
	}
}
