package main

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"
)

var long = flag.Bool("long", false, "run the tests that compile more of the standard library")

func needLong(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
}

// A project is a user's, which has never heard of the library and is offline.
type project struct {
	t   *testing.T
	dir string
	env []string
}

func newProject(t *testing.T, files fs.FS) *project {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &project{t, filepath.Join(root, "my project"), []string{"GOPROXY=off", "GOFLAGS=-vet=off", "GOWORK=", "SYNCHRONIZED="}}
	if err := os.CopyFS(p.dir, files); err != nil {
		t.Fatal(err)
	}
	return p
}

// warm returns a function that has the standard library compiled under one overlay, once.
// Tests that began side by side on a cold cache would each compile it.
func warm(flags ...string) func() {
	return sync.OnceFunc(func() {
		cmd := exec.Command(binary, append([]string{"test", "-C", "../../examples/inversion", "-vet=off"}, flags...)...)
		_ = cmd.Run() // The tests will say what is wrong.
	})
}

var warmChecks, warmScheduler = warm(), warm("-sync.seed=1")

// unpack returns a project from testdata/projects.
func unpack(t *testing.T, name string) *project {
	defer warmChecks()
	return unpackCold(t, name)
}

func unpackCold(t *testing.T, name string) *project {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "projects", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	return newProject(t, files)
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	return cmd
}

// plainGo runs the go command, which must succeed, and returns its output.
func (p *project) plainGo(args ...string) string {
	p.t.Helper()
	got := finish(p.t, p.command("go", args...))
	if got.status != 0 {
		p.t.Fatalf("go %q: %+v", args, got)
	}
	return got.stdout
}

// run runs the built command, which must leave the project as it was, leave no
// temporary file, exit with status and end with the line last.
func (p *project) run(status int, last string, args ...string) outcome {
	p.t.Helper()
	before, temp := p.files(), p.t.TempDir()
	cmd := p.command(binary, args...)
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	got := finish(p.t, cmd)
	if got.status != status || !strings.HasSuffix("\n"+got.stderr, "\n"+last+"\n") {
		p.t.Fatalf("%q: want status %d after %q, got %d after\n%s%s", args, status, last, got.status, got.stdout, got.stderr)
	}
	if !maps.Equal(before, p.files()) {
		p.t.Errorf("%q changed the project's files", args)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		p.t.Errorf("%q left %v behind", args, left)
	}
	return got
}

// files returns the text of each file, by its path as reports give it.
func (p *project) files() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(p.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[filepath.ToSlash(path)] = string(text)
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return files
}

func (p *project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o666); err != nil {
		p.t.Fatal(err)
	}
}

// wantReported checks that output names each line that ends in "// reported".
func (p *project) wantReported(output string) {
	p.t.Helper()
	var places []string
	for path, text := range p.files() {
		for i, line := range strings.Split(text, "\n") {
			if strings.HasSuffix(line, "// reported") {
				places = append(places, fmt.Sprintf(" %s:%d\n", path, i+1))
			}
		}
	}
	if len(places) == 0 {
		p.t.Error("the project marks no line")
	}
	wantAll(p.t, output, places...)
}

func wantAll(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("no %q in\n%s", phrase, output)
		}
	}
}
