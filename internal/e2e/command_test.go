package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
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
	wantInOutput(t, string(out), "PASS\n", "/bank.go:18\n", "FAIL (1 lock order inversion)")
}

func TestVendoringOneMutexTakesUnderAMegabyte(t *testing.T) {
	p := user(t, "hello")
	p.run("go", "mod", "vendor")
	var size int64
	err := filepath.WalkDir(filepath.Join(p.dir, "vendor"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	if err != nil || size == 0 || size >= 1e6 {
		t.Errorf("the vendor folder has %d bytes (%v)", size, err)
	}
}
