package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// vetModule writes a module that has never heard of this library.
func vetModule(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a project")
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod": "module example.com/shop\n\ngo 1.18\n",
		"stock/stock.go": `package stock

import "sync"

type Stock struct {
	Mu sync.Mutex
	N  int // guarded by Mu
}
`,
		"till/till.go": `package till

import "example.com/shop/stock"

func Peek(s *stock.Stock) int { return s.N }

func Sell(s *stock.Stock) bool {
	s.Mu.Lock()
	if s.N == 0 {
		return false
	}
	s.N--
	s.Mu.Unlock()
	return true
}

func Guess(s *stock.Stock) int { return s.N } //synchronized:ignore a stale count will do
`,
		"stock/count.go": `package stock

func (s *Stock) Count() int {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.N
}
`,
		"order/order.go": `package order

import "example.com/shop/stock"

func empty(s *stock.Stock) bool { return s.Count() == 0 }

func Place(s *stock.Stock, placed chan bool) {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	ok := !empty(s)
	placed <- ok
}
`,
		"stock/audit.go":   "//go:build audit\r\n\r\npackage stock\r\n\r\nfunc Audit(s *Stock) { s.N = 0 }\r\n",
		"broken/broken.go": "package broken\n\nvar n int = missing\n",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// positions returns the file and line of each message in stderr.
func positions(stderr string) []string {
	var found []string
	for _, m := range regexp.MustCompile(`(\w+\.go:\d+):\d+: `).FindAllStringSubmatch(stderr, -1) {
		found = append(found, m[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestVet(t *testing.T) {
	dir := vetModule(t)
	for _, test := range []struct {
		args      string
		status    int
		positions []string
		says      string
	}{
		{"./stock", 0, nil, ""},
		{"./stock ./till", 1, []string{"till.go:10", "till.go:5"}, "s.N is read without s.Mu, which guards it; lock it first (guarded)"},
		{"./stock ./till", 1, []string{"till.go:10", "till.go:5"}, "returns with s.Mu still held"}, // now from go vet's cache
		{"-C till", 1, []string{"till.go:10", "till.go:5"}, ""},
		{"--C till", 1, []string{"till.go:10", "till.go:5"}, ""},
		{"-unreleased ./till", 1, []string{"till.go:10"}, ""},
		{"./order", 1, []string{"order.go:10", "order.go:5", "order.go:8"}, "Count calls s.Mu.Lock at stock/count.go:4"},
		{"-heldcall ./order", 1, []string{"order.go:11", "order.go:8"}, "during the send on placed"},
		{"-tags audit ./stock", 1, []string{"audit.go:5"}, "s.N is written"},
		{"./broken", 1, []string{"broken.go:3"}, "undefined: missing"},
		{"./absent", 1, nil, "absent"},
		{"-nonsense ./stock", 2, nil, "-nonsense"},
		{"-sync.shake=2 ./stock", 2, nil, "-sync.shake"},
		{"-json -sync.sarif=x ./stock", 2, nil, "-json can't be used with"},
		{"-sync.baseline=absent.jsonl ./stock", 1, nil, "reading the baseline"},
	} {
		got := invoke(t, dir, append([]string{"vet"}, strings.Fields(test.args)...)...)
		if got.status != test.status || !slices.Equal(positions(got.stderr), test.positions) || !strings.Contains(got.stderr, test.says) {
			t.Errorf("got %+v, want %+v", got, test)
		}
	}

	cmd := exec.Command("go", "vet", "-vettool="+binary, "./till")
	cmd.Dir = dir
	if got := finish(t, cmd); got.status != 1 || !slices.Equal(positions(got.stderr), []string{"till.go:10", "till.go:5"}) {
		t.Errorf("go vet -vettool: %+v", got)
	}
}

func TestVetBaseline(t *testing.T) {
	dir := vetModule(t)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	plain := invoke(t, dir, "vet", "./order")
	first := invoke(t, dir, "vet", "-sync.report", "known", "./order", "-sync.sarif=sarif")
	if first.status != 1 || !strings.HasSuffix(plain.stderr, first.stderr) || first.stderr == "" {
		t.Fatalf("with files: %+v\nwithout: %+v", first, plain)
	}
	if sarif := read("sarif"); !strings.Contains(sarif, `"relock"`) || !strings.Contains(sarif, `"order/order.go"`) {
		t.Errorf("SARIF: %s", sarif)
	}
	known := read("known")
	if broken := invoke(t, dir, "vet", "-sync.report=known", "./till", "./broken"); broken.status != 1 || read("known") != known {
		t.Errorf("an incomplete run wrote the report: %+v", broken)
	}

	source := read("order/order.go")
	for _, test := range []struct {
		old, new, args string
		status         int
		stale          bool
	}{
		{"func empty", "// The lines move.\n\nfunc empty", "./order", 0, false},
		{"", "", "./order ./till", 1, false},
		{"!empty(s)", "true", "./order", 0, true},
		{"!empty(s)", "true", "./stock", 0, false},
		{"!empty(s)", "true", "-relock=false ./order", 0, false},
	} {
		if err := os.WriteFile(filepath.Join(dir, "order/order.go"), []byte(strings.Replace(source, test.old, test.new, 1)), 0o666); err != nil {
			t.Fatal(err)
		}
		got := invoke(t, dir, append([]string{"vet", "-sync.baseline=known"}, strings.Fields(test.args)...)...)
		if got.status != test.status || strings.Contains(got.stderr, "order.go") || strings.Contains(got.stderr, "stale") != test.stale {
			t.Errorf("got %+v, want %+v", got, test)
		}
	}
}

func TestVetRefusesNewerGo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for go is a shell script")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\necho go1.999.0\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "vet")
	cmd.Env = []string{"PATH=" + dir}
	if got := finish(t, cmd); got.status != 1 || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, "go1.999") {
		t.Errorf("%+v", got)
	}
}

func TestVetWithoutGo(t *testing.T) {
	cmd := exec.Command(binary, "vet")
	cmd.Env = []string{"PATH=" + t.TempDir()}
	if got := finish(t, cmd); got.status != 1 || !strings.Contains(got.stderr, `"go": executable file not found`) {
		t.Errorf("%+v", got)
	}
}
