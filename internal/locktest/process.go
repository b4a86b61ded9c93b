package locktest

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const childVariable = "LOCKTEST_CHILD"

// InChild reports whether this process was started by [Rerun] for t.
func InChild(t testing.TB) bool { return os.Getenv(childVariable) == t.Name() }

// Rerun runs t again in a new process, with env added to its environment, and
// returns all that it printed. t must call [InChild] to tell the two apart.
func Rerun(t testing.TB, env ...string) (output string, err error) {
	t.Helper()
	return RunTests(t, "^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$",
		append(env, childVariable+"="+t.Name())...)
}

// RunTests runs the tests that match pattern in a new process.
func RunTests(t testing.TB, pattern string, env ...string) (output string, err error) {
	t.Helper()
	if runtime.GOARCH == "wasm" {
		t.Skip("wasm can't start a process")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "-test.run="+pattern, "-test.v", "-test.short", "-test.timeout=5m")
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "GOMAXPROCS="+strconv.Itoa(runtime.GOMAXPROCS(0)))
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if errors.Is(err, syscall.ENOEXEC) {
		t.Skip("the test binary runs under an emulator, and can't start itself")
	}
	return string(out), err
}

// Isolated calls f in a process of its own, for a test that changes or depends
// on the state of the whole process. The parent gets what that printed.
func Isolated(t *testing.T, f func(), env ...string) (output string, parent bool) {
	t.Helper()
	if InChild(t) {
		f()
		return "", false
	}
	output, err := Rerun(t, env...)
	switch {
	case err == nil && strings.Contains(output, "--- SKIP: "+t.Name()+" "):
		t.Skip(output)
	case err != nil || !strings.Contains(output, "--- PASS: "+t.Name()+" "):
		t.Fatalf("in a new process: %v\n%s", err, output)
	}
	return output, true
}
