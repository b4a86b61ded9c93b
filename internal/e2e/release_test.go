package e2e

import (
	"go/build"
	"path/filepath"
	"slices"
	"testing"
)

// The tuned path relies on the compiler's keeping plain stores in order, which no check
// at start-up can confirm. So it is built only for the releases that it was tested with.
func TestAnUnseenGoReleaseGetsThePortablePath(t *testing.T) {
	root := checkout(t)
	for release, tuned := range map[string]bool{"go1.27": true, "go1.28": false} {
		target := build.Context{GOOS: "linux", GOARCH: "amd64", Compiler: "gc", ReleaseTags: []string{"go1.26", "go1.27", release}}
		for _, dir := range []string{"internal/sys", "internal/lock"} {
			p, err := target.ImportDir(filepath.Join(root.dir, dir), 0)
			if err != nil {
				t.Fatal(err)
			}
			if len(p.SFiles) > 0 != tuned || slices.Contains(p.GoFiles, "portable.go") == tuned {
				t.Errorf("with %s, %s has %v and %v", release, dir, p.SFiles, p.GoFiles)
			}
		}
	}
}
