package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const (
	oneInversion = "synchronized test: FAIL (1 lock order inversion)"
	oneRecursion = "synchronized run: FAIL (1 recursive read)"
	cleanRun     = "synchronized run: ok (no lock reports)"
)

func example(t *testing.T) *project {
	defer warmChecks()
	return newProject(t, os.DirFS("../../examples/inversion"))
}

func TestInversionFailsPassingAndCachedTests(t *testing.T) {
	p := example(t)
	p.plainGo("test", "./...")
	wantAll(t, p.plainGo("test", "./..."), "(cached)")
	for range 2 {
		got := p.run(1, oneInversion, "test", "./...")
		wantAll(t, got.stdout, "ok  \texample.com/bank")
		wantAll(t, got.stderr, "synchronized: lock order\n", filepath.ToSlash(p.dir)+"/bank.go:18\n", "/bank_test.go:8\n")
	}
}

func TestTemporaryFolderInsideTheModule(t *testing.T) {
	p := example(t)
	temp := filepath.Join(p.dir, "tmp")
	if err := os.Mkdir(temp, 0o777); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "TMPDIR="+temp)
	wantAll(t, finish(t, p.command(binary, "test", "./...")).stderr, oneInversion)
}

func TestCoverageAndJSON(t *testing.T) {
	p := example(t)
	profile := filepath.Join(t.TempDir(), "cover.out")
	p.env = append(p.env, "GOFLAGS=-covermode=set -vet=off")
	got := p.run(1, oneInversion, "test", ".", "-json", "-coverprofile", profile)
	wantAll(t, got.stderr, filepath.ToSlash(p.dir)+"/bank.go:18\n")
	for line := range strings.Lines(got.stdout) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %q", line)
		}
	}
	text, _ := os.ReadFile(profile)
	// From Go 1.27 a block runs from its first statement, not from its brace.
	if !regexp.MustCompile(`\nexample\.com/bank/bank\.go:(15\.46,22\.2|16\.2,22\.1) 6 1\n`).Match(text) {
		t.Errorf("the profile doesn't have Transfer's block:\n%s", text)
	}
}

func TestOldModuleWithEveryKindOfImport(t *testing.T) {
	p := unpack(t, "old")
	got := p.run(1, "synchronized test: FAIL (1 lock order inversion, 3 recursive reads)",
		"test", "-tags", "explore")
	p.wantReported(got.stderr)
}

func TestErrorsOfTheUsersOwnAreGos(t *testing.T) {
	p := example(t)
	const failed = "synchronized test: FAIL (go test failed, no lock reports)"
	p.write("bad.go", "package bank\n\nimport \"sync\"\n\nvar _ int = sync.Mutex{}\n")
	wantAll(t, p.run(1, failed, "test").stderr, "bad.go:5:13: cannot use")

	needLong(t) // go vet reads all of the patched library first.
	p.env = append(p.env, "GOFLAGS=")
	p.write("bad.go", "package bank\n\nimport (\"fmt\"; \"sync\")\n\nfunc _(*sync.Mutex) { fmt.Printf(\"%d\") }\n")
	wantAll(t, p.run(1, failed, "test").stderr, "\n."+string(filepath.Separator)+"bad.go:5:")
}

func TestVendorFolder(t *testing.T) {
	p := unpack(t, "vendored")
	got := p.run(1, oneRecursion, "run", ".")
	p.wantReported(got.stderr)
	wantAll(t, got.stdout, "true <nil>\n")
}

func TestWorkspace(t *testing.T) {
	p := unpack(t, "workspace")
	check := func() {
		t.Helper()
		got := p.run(1, "synchronized run: FAIL (1 lock order inversion)", "run", "-C", "app", ".")
		p.wantReported(got.stderr)
		wantAll(t, got.stdout, "true <nil>\n")
	}
	check()
	p.plainGo("work", "vendor")
	if err := os.RemoveAll(filepath.Join(p.dir, "dep")); err != nil {
		t.Fatal(err)
	}
	check()
}

func (p *project) useTheLibrary() {
	checkout, _ := filepath.Abs("../..")
	p.write("go.work", fmt.Sprintf("go 1.26.0\nuse .\nuse %q\n", checkout))
}

func TestProjectThatUsesTheLibrary(t *testing.T) {
	p := unpack(t, "user")
	p.useTheLibrary()
	got := p.run(1, "synchronized test: FAIL (1 deadlock, 2 lock order inversions)", "test")
	p.wantReported(got.stderr)
	wantAll(t, got.stdout, "handled lock order\n")
	wantReport(t, got.stderr, "in TestMixed ", "TestMixed.mu (Mutex ", "Monitor 0x")
	wantReport(t, got.stderr, "in TestKeys ", `key "north"`)
	wantReport(t, got.stderr, "2 goroutines wait in a circle", "in TestMixedDeadlock ")
}

func TestLibraryThatTellsNothingFailsTheRun(t *testing.T) {
	p := unpack(t, "outdated")
	wantAll(t, p.run(1, "synchronized run: FAIL (not checked in full)", "run", ".").stderr, "upgrade it: go get")
}

func TestStandardLibrarysLocks(t *testing.T) {
	p := unpack(t, "standard")
	for _, flag := range []string{"-v", "-gcflags=-N -l"} {
		got := p.run(1, "synchronized test: FAIL (1 deadlock, 1 lock order inversion)", "test", flag)
		p.wantReported(got.stderr)
		wantReport(t, got.stderr, "in TestLoggerCallsBack ", "Logger.outMu (Mutex ", "sink.mu (Mutex ")
		wantReport(t, got.stderr, "in TestOnceEnteredAgain ", "A Once is entered again", "standard.once (Once ")
	}
}

// releaseAfter runs a test that hangs until a report has begun with this line, and must then pass.
// It returns the rest of standard error.
func releaseAfter(t *testing.T, test, line string) string {
	t.Helper()
	p := unpack(t, "hangs")
	release := filepath.Join(t.TempDir(), "release")
	p.env = append(p.env, "SYNCHRONIZED=stall=50ms", "RELEASE="+release)
	cmd := p.command(binary, "test", "-run="+test, "-timeout=2m", "./...")
	pipe, err := cmd.StderrPipe()
	err = errors.Join(err, cmd.Start())
	if err != nil {
		t.Fatal("can't start the command:", err)
	}
	stderr := bufio.NewReader(pipe)
	first, _ := stderr.ReadString('\n')
	if err := os.WriteFile(release, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(stderr)
	if err := cmd.Wait(); err != nil || first != line {
		t.Errorf("%v after\n%s%s", err, first, rest)
	}
	return string(rest)
}

func TestStallIsReportedWhileTheTestHangs(t *testing.T) {
	wantAll(t, releaseAfter(t, "TestStall", "synchronized: stall\n"), "/hangs_test.go:19\n", "synchronized test: ok (1 stall)\n")
}

func TestMutexAsASlowSignalFailsNothing(t *testing.T) {
	wantAll(t, releaseAfter(t, "TestSignal", "synchronized: deadlock\n"), "is withdrawn", "synchronized test: ok (no lock reports)\n")
}

func TestSignalThatCannotComeEndsTheTest(t *testing.T) {
	p := unpack(t, "hangs")
	p.env = append(p.env, "SYNCHRONIZED=stall=50ms")
	got := p.run(1, "synchronized test: FAIL (go test failed, 1 deadlock)", "test", "-run=TestUnsignalled", "-timeout=2m")
	wantAll(t, got.stdout, "ending this program, which has a test that can never finish")
}

func TestSlowTestsAreLeftToFinish(t *testing.T) {
	p := unpack(t, "hangs")
	p.env = append(p.env, "SYNCHRONIZED=stall=50ms")
	p.run(0, "synchronized test: ok (no lock reports)", "test", "-run=Slow")
}

func TestDeadlockEndsTheTest(t *testing.T) {
	p := unpack(t, "hangs")
	p.env = append(p.env, "SYNCHRONIZED=stall=50ms")
	got := finish(t, p.command(binary, "test", "-run=TestDeadlock", "-timeout=2m"))
	if got.status != 1 {
		t.Errorf("status %d", got.status)
	}
	p.wantReported(got.stderr)
	wantAll(t, got.stderr, "synchronized: deadlock\n", "FAIL (go test failed, 1 deadlock)")
	wantAll(t, got.stdout, "ending this program, which has deadlocked")
}

func TestDeadlockIsTheReasonThoughTheProofOfAHangComesFirst(t *testing.T) {
	p := unpack(t, "hangs")
	p.env = append(p.env, "SYNCHRONIZED=stall=400ms")
	got := p.run(1, "synchronized test: FAIL (go test failed, 1 deadlock)", "test", "-run=TestLateDeadlock", "-timeout=2m")
	wantAll(t, got.stdout, "ending this program, which has deadlocked")
}

func TestRun(t *testing.T) {
	p := unpack(t, "program")
	cmd := p.command(binary, "run", ".", "fine", "-h", "-tags", "x.go")
	cmd.Stdin = strings.NewReader("input")
	if got, want := finish(t, cmd), (outcome{"[fine -h -tags x.go]\ninput", cleanRun + "\n", 0}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	p.run(1, "synchronized run: FAIL (go run failed, no lock reports)", "run", ".", "fail")
	wantAll(t, p.run(1, "synchronized run: FAIL (go run failed, 1 deadlock)", "run", ".", "stuck").stderr, "all goroutines are asleep")

	if err := os.Remove(filepath.Join(p.dir, "go.mod")); err != nil {
		t.Fatal(err)
	}
	p.wantReported(p.run(1, oneRecursion, "run", "main.go", "bug").stderr)

	p.env = append(p.env, "TMPDIR="+p.dir) // as after "cd /tmp"
	wantAll(t, finish(t, p.command(binary, "run", "main.go", "bug")).stderr, oneRecursion)
}

func TestUsersOwnOverlayAndModFile(t *testing.T) {
	p := unpack(t, "program")
	p.write("other.txt", strings.NewReplacer(`"bug"`, `"overlaid"`, "// reported", "").Replace(p.files()[filepath.ToSlash(p.dir)+"/main.go"]))
	p.write("overlay.json", `{"Replace": {"main.go": "other.txt"}}`)
	p.write("other.mod", "module example.com/other\n\ngo 1.26\n")
	p.env = append(p.env, "GOFLAGS=-mod=mod -modfile=other.mod")
	p.wantReported(p.run(1, oneRecursion, "run", "-overlay", "overlay.json", "example.com/other", "overlaid").stderr)
}

func TestBuild(t *testing.T) {
	p := unpack(t, "program")
	program := filepath.Join(t.TempDir(), "program.exe")
	p.run(0, "synchronized build: ok (built with the checks)", "build", "-o", program)
	got := finish(t, p.command(program, "bug"))
	wantAll(t, got.stderr, "synchronized: recursive read\n", "main.mu (RWMutex ")
	p.wantReported(got.stderr)
	got = finish(t, p.command(program, "stuck"))
	wantAll(t, got.stderr, "synchronized: deadlock\n", "all goroutines are asleep")
	wantAll(t, finish(t, p.command(program, "panic")).stderr, "panic: on the way out")
}

func TestSignalEndsTheRunCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	p, temp := unpack(t, "program"), t.TempDir()
	p.env = append(p.env, "TMPDIR="+temp)
	cmd := p.command(binary, "run", ".", "wait")
	_, errIn := cmd.StdinPipe() // The program lasts until Wait closes this.
	stdout, errOut := cmd.StdoutPipe()
	err := errors.Join(errIn, errOut, cmd.Start())
	if err != nil {
		t.Fatal("can't start the command:", err)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Error(err)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait() // The status is checked next.
	if cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the command ended with %v", cmd.ProcessState)
	}
	if left, _ := filepath.Glob(filepath.Join(temp, "_synchronized*")); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestRefusals(t *testing.T) {
	p := unpack(t, "program")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"build", "-nonsense"}, 2, "flag provided but not defined: -nonsense"},
		{[]string{"test", "-p", "many"}, 2, `invalid value "many" for flag -p`},
		{[]string{"test", "-C", "nowhere"}, 1, "nowhere"},
		{[]string{"test", "./nowhere"}, 1, "directory not found"},
		{[]string{"run", "example.com/tool@latest"}, 1, "example.com/tool@latest is outside the current module"},
		{[]string{"run", "./no@where"}, 1, "directory not found"},
		{[]string{"test", "-overlay=nothing.json"}, 1, "nothing.json"},
		{[]string{"test", "-sync.shake=0"}, 2, "want a number of schedules"},
		{[]string{"test", "-sync.seed", "x"}, 2, "want the number that"},
		{[]string{"test", "-sync.strikt=1"}, 2, "not defined: -sync.strikt"},
		{[]string{"test", "-sync.report"}, 2, "needs an argument"},
		{[]string{"test", "-sync.report=no/where"}, 1, "-sync.report: open no/where"},
		{[]string{"test", "-sync.baseline=nothing"}, 1, "reading the baseline"},
		{[]string{"test", "-sync.baseline=main.go"}, 1, "main.go:1: invalid character"},
		{[]string{"test", "-sync.deps=all"}, 2, "every dependency is checked now"},
		{[]string{"test", "-sync.lag=1ms"}, 2, "needs -sync.shake"},
		{[]string{"test", "-sync.shake=2", "-sync.lag=1"}, 2, "want a time with its unit"},
		{[]string{"test", "-sync.shake=2", "-bench=."}, 2, "need the real clock"},
		{[]string{"test", "-sync.shake=2", "-o", "kept"}, 2, "crypto/rand is predictable"},
		{[]string{"test", "-sync.seed=2", "-memprofile=m"}, 2, "crypto/rand is predictable"},
		{[]string{"test", "-sync.seed=2", "-c"}, 2, "would do nothing"},
		{[]string{"run", "-sync.shake=2", "."}, 2, "only for synchronized test"},
		{[]string{"build", "-sync.strict"}, 2, "would do nothing"},
		{[]string{"test", "-coverpkg=all", "-toolexec="}, 1, "-toolexec can't be used with"},
	} {
		if got := finish(t, p.command(binary, c.args...)); got.status != c.status || !strings.Contains(got.stderr, c.want) {
			t.Errorf("%q: got %+v, want status %d and %q", c.args, got, c.status, c.want)
		}
	}
}

func TestUnfitGoCommandIsNamed(t *testing.T) {
	p := unpack(t, "program")
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	// The shell writes the script: a child of this process could still have it open when it is run.
	if got := finish(t, p.command("sh", "-c", `printf '#!/bin/sh\necho %s\n' "$0" >go && chmod +x go`, `'{"GOVERSION": "'$VERSION'"}'`)); got.status != 0 {
		t.Fatalf("%+v", got)
	}
	for version, want := range map[string]string{
		"go1.25.4":        "this command needs go1.26 or later",
		"go1.99.0":        "build it again with that Go",
		runtime.Version(): "is not as this command expects",
	} {
		cmd := p.command(binary, "test")
		cmd.Env = append(cmd.Env, "PATH="+p.dir, "VERSION="+version)
		if got := finish(t, cmd); got.status != 1 || !strings.Contains(got.stderr, want) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("with %s: got %+v, want one line with %q", version, got, want)
		}
	}
}
