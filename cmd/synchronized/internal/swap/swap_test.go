package swap

import (
	"path/filepath"
	"testing"
)

func TestLocateKnowsTrimmedPaths(t *testing.T) {
	dir := t.TempDir()
	p, want := Plan{dirs: map[string]string{"example.com/m/a": dir}}, filepath.Join(dir, "a.go")
	for _, file := range []string{filepath.ToSlash(want), "example.com/m/a/a.go", "example.com/m@v1.2.3/a/a.go"} {
		if pkg, got := p.Locate(file); pkg != "example.com/m/a" || filepath.Clean(got) != want {
			t.Errorf("%s is %s in %q", file, got, pkg)
		}
	}
}
