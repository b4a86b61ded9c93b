// Package e2e has the tests that build and run other programs with the go tool.
package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	// Importing the library ties cached results to its source.
	_ "github.com/go-synchronized/synchronized/sync"
)

const module = "github.com/go-synchronized/synchronized"

// A place is a directory and an environment to run commands in.
type place struct {
	t   *testing.T
	dir string
	env []string
}

// checkout returns the root of this module.
func checkout(t *testing.T) place {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go tool")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	p := place{t, root, []string{"GOWORK=off", "SYNCHRONIZED="}}
	if p.run("go", "env", "GOHOSTARCH") != runtime.GOARCH {
		t.Skip("the go tool would build programs for another machine")
	}
	return p
}

// user returns a new module that has the named directory of testdata in it,
// and takes the library from the checkout.
func user(t *testing.T, testdata string) place {
	root := checkout(t)
	p := place{t, t.TempDir(), append(root.env, "GOFLAGS=-mod=mod")}
	p.add(testdata, ".")
	p.write("go.sum", root.read("go.sum"))
	p.write("go.mod", root.read("go.mod"))
	p.run("go", "mod", "edit", "-module=user", "-require="+module+"@v0.0.0", "-replace="+module+"="+root.dir)
	return p
}

func (p place) run(name string, args ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p place) add(testdata, as string) {
	p.t.Helper()
	if err := os.CopyFS(filepath.Join(p.dir, as), os.DirFS(filepath.Join("testdata", testdata))); err != nil {
		p.t.Fatal(err)
	}
}

func (p place) read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

func (p place) write(name, text string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o666); err != nil {
		p.t.Fatal(err)
	}
}

func wantInOutput(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("no %q in\n%s", phrase, output)
		}
	}
}
