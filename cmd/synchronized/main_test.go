package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// binary is the built command, which the end-to-end tests run.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "synchronized bin")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "synchronized.exe") // Windows needs the suffix, and others don't mind.
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		log.Panicf("building the command: %v\n%s", err, out)
	}
	m.Run()
}

// An outcome is what a finished process left behind.
type outcome struct {
	stdout, stderr string
	status         int
}

// finish runs cmd to its end.
func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// invoke runs the built command in dir.
func invoke(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	cmd := exec.Command(binary, args...)
	cmd.Dir = dir
	return finish(t, cmd)
}

func TestHelp(t *testing.T) {
	dir := t.TempDir()
	for _, flag := range []string{"-h", "--help", "help"} {
		list := invoke(t, dir, flag)
		if list.status != 0 || list.stderr != "" {
			t.Errorf("%s: %+v", flag, list)
		}
		for _, c := range commands {
			if !strings.Contains(list.stdout, "\n  "+c.name+" ") {
				t.Errorf("%s does not list %s:\n%s", flag, c.name, list.stdout)
			}
			args := []string{c.name, flag}
			if flag == "help" {
				args = []string{flag, c.name}
			}
			got := invoke(t, dir, args...)
			if got.status != 0 || got.stderr != "" || !strings.HasPrefix(got.stdout, "Usage: synchronized "+c.name) {
				t.Errorf("%q: %+v", args, got)
			}
		}
	}
}

func TestBadCommandLine(t *testing.T) {
	for args, want := range map[string]string{
		"":          "Usage: synchronized COMMAND",
		"lint":      `unknown command "lint"`,
		"help lint": `unknown command "lint"`,
	} {
		got := invoke(t, t.TempDir(), strings.Fields(args)...)
		if got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: got %+v, want status 2 and %q", args, got, want)
		}
	}
}
