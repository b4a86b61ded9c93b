package overlay

import (
	"bytes"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPatchesMoveNoLine(t *testing.T) {
	files, err := Make(build.Default.GOROOT, true)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range append(checkPatches, schedulerPatches...) {
		before, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", p.file))
		if after := files[p.file]; err != nil || after == nil || bytes.Count(after, []byte("\n")) != bytes.Count(before, []byte("\n")) {
			t.Errorf("%s is not patched, or has another number of lines (%v)", p.file, err)
		}
	}
}

func TestPatchThatDoesNotFitIsAnError(t *testing.T) {
	for want, p := range map[string]patch{"there is no g": {names: "g"}, `f has no "b()"`: {names: "f", old: "b()"}} {
		if _, err := applyAll([]patch{p}, []byte("package p\nfunc f() { a() }\nfunc h() { b() }")); err == nil || err.Error() != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUnknownWayOfHashingIsRefused(t *testing.T) {
	for _, line := range []string{"hash := wyhash(key, m.seed)", "hash = memHash128(key)", "h := t.Hasher(key, seed)"} {
		if _, err := hashByTag([]byte(line)); err == nil || !strings.Contains(err.Error(), line) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
