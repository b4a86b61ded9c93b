package golangci

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
)

var version = flag.String("golangci", "", "build this version of golangci-lint with the plugin, and test that")

func checksFor(t *testing.T, raw any) map[string]*analysis.Analyzer {
	t.Helper()
	p, err := newPlugin(raw)
	if err != nil {
		t.Fatal(err)
	}
	analyzers, err := p.BuildAnalyzers()
	if err != nil {
		t.Fatal(err)
	}
	checks := map[string]*analysis.Analyzer{}
	for _, a := range analyzers {
		checks[a.Name] = a
	}
	return checks
}

func TestSettings(t *testing.T) {
	if checks := checksFor(t, nil); checks["relock"] == nil || checks["heldcall"] != nil {
		t.Errorf("by default: %v", checks)
	}
	checks := checksFor(t, map[string]any{"enable": []string{" HeldCall"}, "disable": []string{"relock"}})
	if checks["relock"] != nil || checks["heldcall"] == nil || checks["lockorder"] == nil {
		t.Errorf("with settings: %v", checks)
	}
	for cause, raw := range map[string]map[string]any{`"relok"`: {"disable": []string{"relok"}}, `"only"`: {"only": true}} {
		if _, err := newPlugin(raw); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v", raw, err)
		}
	}
}

func TestRelatedLinesAreInTheMessage(t *testing.T) {
	results := analysistest.Run(t, analysistest.TestData(), checksFor(t, nil)["relock"], "./door")
	for _, r := range results {
		if slices.ContainsFunc(r.Diagnostics, func(d analysis.Diagnostic) bool { return d.Related != nil }) {
			t.Errorf("related lines are left: %v", r.Diagnostics)
		}
	}
}

// The program is what "golangci-lint custom" builds, but from the module and not from a clone.
const program = `package main

import (
	"fmt"
	"os"

	_ "github.com/go-synchronized/synchronized/golangci"
	"github.com/golangci/golangci-lint/v2/pkg/commands"
)

func main() {
	if err := commands.Execute(commands.BuildInfo{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}
`

func TestWithGolangciLint(t *testing.T) {
	if *version == "" {
		t.Skip("it takes minutes to build; run make test-golangci")
	}
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	module := fmt.Sprintf("module custom\nrequire github.com/golangci/golangci-lint/v2 %s\nreplace %s => %q\nreplace %[2]s/golangci => %[4]q\n",
		*version, "github.com/go-synchronized/synchronized", filepath.Dir(here), here)
	for name, text := range map[string]string{"main.go": program, "go.mod": module} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"mod", "tidy"}, {"build", "-o", "custom.exe"}} {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, out)
		}
	}
	cmd := exec.Command(filepath.Join(dir, "custom.exe"), "run", "--show-stats=false", "--output.text.print-issued-lines=false", "./...")
	cmd.Dir, cmd.Env = analysistest.TestData(), append(os.Environ(), "GOLANGCI_LINT_CACHE="+t.TempDir())
	out, _ := cmd.CombinedOutput()
	// One finding needs the facts of another package, and the one with //nolint must leave nothing behind.
	want := []string{
		"door/door.go:16:2: relock: d.Mu is locked again while it is held, by Open -> d.Mu.Lock; that deadlocks" +
			" [door.go:14: d.Mu is locked here] [door.go:8: Open calls d.Mu.Lock] (synchronized)",
		"hall/hall.go:8:2: relock: d.Mu is locked again while it is held, by Open -> d.Mu.Lock; that deadlocks" +
			" [hall.go:6: d.Mu is locked here] [hall.go:8: Open calls d.Mu.Lock at door/door.go:8] (synchronized)",
	}
	if got := strings.Split(strings.TrimSpace(string(out)), "\n"); cmd.ProcessState.ExitCode() != 1 || !slices.Equal(got, want) {
		t.Errorf("%v\n%s", cmd.ProcessState, out)
	}
}
