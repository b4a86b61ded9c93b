//go:build explore

// Package planted checks the explorer, by planting bugs in the engine that its
// scenarios must find. It is a package of its own so as to run beside them.
package planted

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A bug replaces old with new, and makes scenario fail. old must occur once in
// file, within a function if that is Go. Its spacing doesn't matter.
type bug struct {
	name, scenario string
	file, old, new string
	symptom        string // a regular expression
}

func TestPlantedBugsAreCaught(t *testing.T) {
	binary := build(t)
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			caught, schedule := b.fail(t, binary, "-scenario=^"+b.scenario+"$"), ""
			if _, schedule, _ = strings.Cut(caught, " -replay "); schedule == "" {
				t.Fatalf("no schedule to replay:\n%s", caught)
			}
			schedule = strings.Fields(schedule)[0]
			b.fail(t, binary, "-replay="+schedule)
			t.Log("caught by", schedule)
		})
	}
	// Only the bugs may be to blame, and not the way in which they are planted.
	if out, err := exec.Command(binary, "-test.run=Scenarios", "-scenario=.", "-limit=10", "-random=10").CombinedOutput(); err != nil {
		t.Errorf("with no bug chosen: %v\n%s", err, out)
	}
}

// fail runs scenarios that must show b's symptom, and returns what they print.
func (b bug) fail(t *testing.T, binary, flag string) string {
	cmd := exec.Command(binary, "-test.run=Scenarios", "-random=0", flag)
	cmd.Env = append(cmd.Environ(), "PLANTED_BUG="+b.name)
	out, err := cmd.CombinedOutput()
	if cause, _, _ := strings.Cut(string(out), "replay: "); err == nil || !regexp.MustCompile(b.symptom).MatchString(cause) {
		t.Fatalf("%s: want a failure that matches %q; got %v\n%s", flag, b.symptom, err, out)
	}
	return string(out)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// build compiles the scenarios once, against an engine that has every bug behind
// a test of the environment variable PLANTED_BUG.
func build(t *testing.T) (binary string) {
	root, dir := must(filepath.Abs(filepath.Join("..", "..", ".."))), t.TempDir()
	sources, added := map[string]string{}, map[string]string{}
	for _, b := range bugs {
		file := filepath.Join(root, b.file)
		if sources[file] == "" {
			sources[file] = string(must(os.ReadFile(file)))
		}
		chooser := filepath.Join(filepath.Dir(file), "planted.go")
		if added[chooser] == "" {
			added[chooser] = fmt.Sprintf("package %s\nimport \"os\"\nvar plantedBug = os.Getenv(\"PLANTED_BUG\")\n", filepath.Base(filepath.Dir(file)))
		}
		if filepath.Ext(file) == ".s" {
			from, to := b.find(t, sources[file])
			added[chooser] += fmt.Sprintf("func init() { if plantedBug == %q { assemblySource = %q } }\n",
				b.name, sources[file][:from]+b.new+sources[file][to:])
		}
	}
	for file, source := range sources {
		if filepath.Ext(file) == ".go" {
			added[file] = plant(t, source, slices.DeleteFunc(slices.Clone(bugs), func(b bug) bool { return filepath.Join(root, b.file) != file }))
		}
	}
	replace := map[string]string{}
	write := func(name, text string) string {
		name = filepath.Join(dir, name)
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	for file, text := range added {
		replace[file] = write(fmt.Sprint(len(replace), ".go"), text)
	}
	overlay := write("overlay.json", string(must(json.Marshal(map[string]map[string]string{"Replace": replace}))))
	binary = filepath.Join(dir, "scenarios.exe")
	if out, err := exec.Command("go", "test", "-c", "-tags=explore", "-vet=off", "-ldflags=-s", "-overlay", overlay, "-o", binary, "..").CombinedOutput(); err != nil {
		t.Fatalf("the engine doesn't compile with the bugs in it: %v\n%s", err, out)
	}
	return binary
}

// find returns where b.old is in source.
func (b bug) find(t *testing.T, source string) (from, to int) {
	found := regexp.MustCompile(strings.Join(strings.Fields(regexp.QuoteMeta(b.old)), `\s+`)).FindAllStringIndex(source, -1)
	if len(found) != 1 {
		t.Fatalf("%s has %q %d times, not once; move the bug %q to where that code is now", b.file, b.old, len(found), b.name)
	}
	return found[0][0], found[0][1]
}

// plant gives each function that has bugs a further body for each.
func plant(t *testing.T, source string, bugs []bug) string {
	file, planted := must(parser.ParseFile(token.NewFileSet(), "", source, 0)), 0
	result := source
	for _, d := range slices.Backward(file.Decls) {
		f, ok := d.(*ast.FuncDecl)
		if !ok || f.Body == nil {
			continue
		}
		start, end := int(f.Body.Pos()-file.FileStart), int(f.Body.End()-file.FileStart)
		body := source[start:end]
		for _, b := range bugs {
			if from, to := b.find(t, source); start < from && to <= end {
				body = fmt.Sprintf("{ if plantedBug == %q %s else %s }", b.name, source[start:from]+b.new+source[to:end], body)
				planted++
			}
		}
		result = result[:start] + body + result[end:]
	}
	if planted != len(bugs) {
		t.Fatalf("a bug in %s is not within a function", bugs[0].file)
	}
	return result
}
