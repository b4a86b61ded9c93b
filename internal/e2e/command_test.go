package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstalledCommandNeedsNoSourceAndNoNetwork(t *testing.T) {
	p, bin := published(t), t.TempDir()
	p.env = append(p.env, "GOBIN="+bin)
	p.run("go", "install", module+"/cmd/synchronized@v0.1.0")
	p.run("go", "clean", "-modcache")

	if err := os.CopyFS(p.dir, os.DirFS("../../examples/inversion")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "synchronized"), "test")
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOMODCACHE="+t.TempDir(), "GOWORK=off", "SYNCHRONIZED=")
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the command ended with %v", cmd.ProcessState)
	}
	wantInOutput(t, string(out), "PASS\n", "/bank.go:18\n", "FAIL (1 lock order inversion, ")
}

func TestProgramsDoNotCarryTheLibrarysSource(t *testing.T) {
	p := user(t, "reflective")
	p.run("go", "build", "-o", "program")
	const text = "package synchronized\n"
	if !strings.Contains(checkout(t).read("mutex.go"), text) {
		t.Fatal("this test looks for the wrong text")
	}
	if strings.Contains(p.read("program"), text) {
		t.Error("the program has the library's source in it")
	}
}
