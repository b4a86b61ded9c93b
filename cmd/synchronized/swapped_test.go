package main

import (
	"bufio"
	"encoding/json"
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
	oneInversion = "synchronized test: FAIL (1 lock order inversion, locks swapped in 1 package)"
	oneRecursion = "synchronized run: FAIL (1 recursive read, locks swapped in 1 package)"
	cleanRun     = "synchronized run: ok (no lock reports, locks swapped in 1 package)"
)

func example(t *testing.T) *project { return newProject(t, os.DirFS("../../examples/inversion")) }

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

func TestRaceDetector(t *testing.T) {
	p := example(t)
	if strings.TrimSpace(p.plainGo("env", "CGO_ENABLED")) != "1" {
		t.Skip("the race detector needs cgo")
	}
	p.write("race_test.go", "//go:build race\n\npackage bank\n\nimport \"testing\"\n\nfunc TestOnlyUnderRace(*testing.T) {}\n")
	p.env = append(p.env, "GORACE=atexit_sleep_ms=0")
	got := p.run(1, oneInversion, "test", "-race", "-v")
	wantAll(t, got.stdout, "--- PASS: TestOnlyUnderRace")
	if strings.Contains(got.stdout, "synchronized: lock order") {
		t.Errorf("the report was printed twice:\n%s", got.stdout)
	}
}

func TestCoverageAndJSON(t *testing.T) {
	p := example(t)
	profile := filepath.Join(t.TempDir(), "cover.out")
	p.env = append(p.env, "GOFLAGS=-covermode=set")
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
	got := p.run(1, "synchronized test: FAIL (1 lock order inversion, 3 recursive reads, locks swapped in 1 package)",
		"test", "-tags", "explore")
	p.wantReported(got.stderr)
}

func TestPackagesThatHandLocksOverAreLeftAlone(t *testing.T) {
	p := unpack(t, "handover")
	got := p.run(1, "synchronized test: FAIL (2 recursive reads, locks swapped in 2 packages, 3 left alone)", "test")
	p.wantReported(got.stderr)
	wantAll(t, got.stderr,
		"leaving example.com/app/mutex alone: with the locks swapped, "+filepath.Join("mutex", "mutex.go")+":13:",
		"leaving example.com/app/helper alone: with the locks swapped, "+filepath.Join("mutex", "mutex.go")+":14:",
		"leaving the tests of example.com/app alone: ", "app_test.go:11:")
}

func TestErrorsOfTheUsersOwnLeaveNothingAlone(t *testing.T) {
	p := example(t)
	const failed = "synchronized test: FAIL (go test failed, no lock reports, locks swapped in 1 package)"
	p.write("bad.go", "package bank\n\nimport \"sync\"\n\nvar _ int = sync.Mutex{}\n")
	wantAll(t, p.run(1, failed, "test").stderr, "bad.go:5:13: cannot use")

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
		got := p.run(1, "synchronized run: FAIL (1 lock order inversion, locks swapped in 2 packages)", "run", "-C", "app", ".")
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

func TestProjectThatUsesTheLibrary(t *testing.T) {
	p := unpack(t, "user")
	const last = "synchronized run: FAIL (1 lock order inversion, locks swapped in 1 package)"
	got := p.run(1, last, "run", ".")
	p.wantReported(got.stderr)
	wantAll(t, got.stdout, "handled lock order\n")

	checkout, _ := filepath.Abs("../..")
	p.write("go.work", fmt.Sprintf("go 1.26.0\nuse .\nuse %q\n", checkout))
	p.run(1, last, "run", ".")
}

func TestStallIsReportedWhileTheTestHangs(t *testing.T) {
	p := unpack(t, "hangs")
	release := filepath.Join(t.TempDir(), "release")
	p.env = append(p.env, "SYNCHRONIZED=stall=50ms", "RELEASE="+release)
	cmd := p.command(binary, "test", "-run=TestStall", "-timeout=2m", "./...")
	pipe, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("can't start the command", err)
	}
	stderr := bufio.NewReader(pipe)
	first, _ := stderr.ReadString('\n')
	if err := os.WriteFile(release, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(stderr)
	if err := cmd.Wait(); err != nil || first != "synchronized: stall\n" {
		t.Errorf("%v after\n%s%s", err, first, rest)
	}
	wantAll(t, string(rest), "/hangs_test.go:15\n", "synchronized test: ok (1 stall, locks swapped in 1 package)\n")
}

func TestDeadlockEndsTheTest(t *testing.T) {
	p := unpack(t, "hangs")
	p.env = append(p.env, "SYNCHRONIZED=stall=50ms")
	got := finish(t, p.command(binary, "test", "-run=TestDeadlock", "-timeout=2m"))
	if got.status != 1 {
		t.Errorf("status %d", got.status)
	}
	p.wantReported(got.stderr)
	wantAll(t, got.stderr, "synchronized: deadlock\n", "FAIL (go test failed, 1 deadlock, ")
	wantAll(t, got.stdout, "ending this program, which has deadlocked")
}

func TestRun(t *testing.T) {
	p := unpack(t, "program")
	cmd := p.command(binary, "run", ".", "fine", "-h", "-tags", "x.go")
	cmd.Stdin = strings.NewReader("input")
	if got, want := finish(t, cmd), (outcome{"[fine -h -tags x.go]\ninput", cleanRun + "\n", 0}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	p.run(1, "synchronized run: FAIL (go run failed, no lock reports, locks swapped in 1 package)", "run", ".", "fail")

	if err := os.Remove(filepath.Join(p.dir, "go.mod")); err != nil {
		t.Fatal(err)
	}
	p.wantReported(p.run(1, oneRecursion, "run", "main.go", "bug").stderr)
	p.run(1, "synchronized test: there is no go.mod in this directory or above it; change to the module's directory, or name .go files", "test", "./...")

	p.env = append(p.env, "TMPDIR="+p.dir) // as after "cd /tmp"
	wantAll(t, finish(t, p.command(binary, "run", "main.go", "bug")).stderr, oneRecursion)
}

func TestUsersOwnOverlayAndModFile(t *testing.T) {
	p := unpack(t, "program")
	p.write("other.txt", strings.NewReplacer(`"bug"`, `"overlaid"`, "// reported", "").Replace(p.files()[filepath.ToSlash(p.dir)+"/main.go"]))
	p.write("overlay.json", `{"Replace": {"main.go": "other.txt"}}`)
	p.write("other.mod", "module example.com/other\n") // Under -mod=mod, go would add a go line.
	p.env = append(p.env, "GOFLAGS=-mod=mod -modfile=other.mod")
	p.wantReported(p.run(1, oneRecursion, "run", "-overlay", "overlay.json", "example.com/other", "overlaid").stderr)
}

func TestBuild(t *testing.T) {
	p := unpack(t, "program")
	program := filepath.Join(t.TempDir(), "program.exe")
	p.run(0, "synchronized build: ok (locks swapped in 1 package)", "build", "-o", program)
	got := finish(t, p.command(program, "bug"))
	wantAll(t, got.stderr, "synchronized: recursive read\n")
	p.wantReported(got.stderr)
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
	if errIn != nil || errOut != nil || cmd.Start() != nil {
		t.Fatal("can't start the command", errIn, errOut)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Error(err)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the command ended with %v", cmd.ProcessState)
	}
	if left, _ := filepath.Glob(filepath.Join(temp, "synchronized*")); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestSwappingRefuses(t *testing.T) {
	p := unpack(t, "program")
	checkout, _ := filepath.Abs("../..")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"build", "-nonsense"}, 2, "flag provided but not defined: -nonsense"},
		{[]string{"test", "-p", "many"}, 2, `invalid value "many" for flag -p`},
		{[]string{"test", "-C", "nowhere"}, 1, "nowhere"},
		{[]string{"test", "-C", checkout}, 1, "the library's own module"},
		{[]string{"test", "./nowhere"}, 1, "directory not found"},
		{[]string{"run", "example.com/tool@latest"}, 1, "example.com/tool@latest is outside the current module"},
		{[]string{"run", "./no@where"}, 1, "directory not found"},
		{[]string{"test", "-overlay=nothing.json"}, 1, "nothing.json"},
		{[]string{"test", "-sync.shake=0"}, 2, "want a number of runs"},
		{[]string{"test", "-sync.seed", "x"}, 2, "want the number that"},
		{[]string{"test", "-sync.strikt=1"}, 2, "not defined: -sync.strikt"},
		{[]string{"test", "-sync.report"}, 2, "needs an argument"},
		{[]string{"test", "-sync.report=no/where"}, 1, "-sync.report: open no/where"},
		{[]string{"test", "-sync.baseline=nothing"}, 1, "reading the baseline"},
		{[]string{"test", "-sync.baseline=main.go"}, 1, "main.go:1: invalid character"},
		{[]string{"test", "-sync.deps=example.com/none"}, 1, "matches no package"},
		{[]string{"run", "-sync.shake=2", "."}, 2, "only for synchronized test"},
		{[]string{"build", "-sync.strict"}, 2, "would do nothing"},
		{[]string{"test", "-cover", "-toolexec="}, 1, "-toolexec can't be used along with coverage"},
	} {
		if got := finish(t, p.command(binary, c.args...)); got.status != c.status || !strings.Contains(got.stderr, c.want) {
			t.Errorf("%q: got %+v, want status %d and %q", c.args, got, c.status, c.want)
		}
	}
}

func TestUnfitGoCommandIsNamed(t *testing.T) {
	p := unpack(t, "program")
	p.env = append(p.env, "GO111MODULE=off")
	p.run(1, "synchronized build: modules are turned off; unset GO111MODULE", "build")

	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	// The shell writes the script: a child of this process could still have it open when it is run.
	if got := finish(t, p.command("sh", "-c", `printf '#!/bin/sh\necho %s\n' "'$0'" >go && chmod +x go`, `{"GOVERSION": "go1.25.4"}`)); got.status != 0 {
		t.Fatalf("%+v", got)
	}
	p.env = append(p.env, "PATH="+p.dir)
	p.run(1, "synchronized test: the go command here is go1.25.4, and the library needs go1.26 or later; the project's go.mod can stay as it is", "test")
}
