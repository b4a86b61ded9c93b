package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func decodeLines[T any](t *testing.T, text string) (all []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		all = append(all, v)
	}
	return all
}

func TestOneReportForEachFaultAndABaseline(t *testing.T) {
	p := unpack(t, "orders")
	file := filepath.Join(t.TempDir(), "reports")
	got := p.run(1, "synchronized test: FAIL (1 lock order inversion, 1 possible lock order inversion)",
		"test", "-sync.report", file, "-C", ".", ".", "-json")
	p.wantReported(got.stderr)
	wantReport(t, got.stderr, "held pipe.in (", "asked for pipe.out (", "may deadlock", "Seen 3 times", "TestPipeA", "TestPipeB", "TestPipeC")
	wantReport(t, got.stderr, "only possible", "held Fleet.state.mu (", "held Van.RWMutex (", "Seen once, in TestPark, TestRepair ")

	var failed []string
	for _, e := range decodeLines[event](t, got.stdout) {
		if e.Action == "fail" || e.Test == "" && (e.Action == "pass" || strings.HasPrefix(e.Output, "ok")) {
			failed = append(failed, e.Action+" "+strings.TrimRight(e.Test, "ABC"))
		}
	}
	if got := strings.Join(failed, ","); got != "fail TestPipe,fail " {
		t.Errorf("the failures and the package's verdict under -json are %q", got)
	}

	text, _ := os.ReadFile(file)
	entries := decodeLines[map[string]any](t, string(text))
	if len(entries) != 2 {
		t.Fatalf("the report file has\n%s", text)
	}
	var inversion string
	for i, e := range entries {
		if e["kind"] != "lock order" || e["package"] != "example.com/orders" || e["fails"] != (e["possible"] != true) {
			t.Errorf("the report file has %v", e)
		} else if e["fails"] == true {
			inversion = strings.Split(string(text), "\n")[i]
		}
	}

	// The baseline outlives an editor, moved lines, and a build that inlines nothing.
	if err := os.WriteFile(file, []byte("\ufeff"+inversion+"\r\n\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	p.write("orders.go", strings.Replace(p.files()[filepath.ToSlash(p.dir)+"/orders.go"], "type pipe", "\n\n\nvar _ = func() {}\n\ntype pipe", 1))
	const rest = "(1 possible lock order inversion, 1 in the baseline)"
	p.run(1, "synchronized test: FAIL "+rest, "test", "-sync.strict", "-sync.baseline="+file, "-sync.report="+file, "-gcflags=-l")
	p.run(0, "synchronized test: ok (2 in the baseline)", "test", "-sync.strict", "-sync.baseline="+file)
}

func TestBaselineIsTheSameWhicheverTestFindsTheFault(t *testing.T) {
	p, file := unpack(t, "orders"), filepath.Join(t.TempDir(), "reports")
	p.run(1, oneInversion, "test", "-run=PipeB", "-sync.report="+file)
	first, _ := os.ReadFile(file)
	p.run(1, oneInversion, "test", "-run=PipeC", "-sync.report="+file)
	fresh, _ := os.ReadFile(file)
	p.run(0, "synchronized test: ok (1 in the baseline)", "test", "-run=Pipe", "-sync.baseline="+file, "-sync.report="+file)
	if renewed, _ := os.ReadFile(file); !bytes.Equal(first, fresh) || !bytes.Equal(first, renewed) {
		t.Errorf("got\n%s\nthen\n%s\nand on renewal\n%s", first, fresh, renewed)
	}
}

func TestDependenciesAreChecked(t *testing.T) {
	p, proxy, cache := unpack(t, "dependent"), t.TempDir(), t.TempDir()
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	f, _ := w.Create("example.com/store@v1.0.0/store.go") // It has no go.mod.
	_, err := f.Write([]byte(p.files()[filepath.ToSlash(p.dir)+"/_store/store.go"]))
	versions := filepath.Join(proxy, "example.com", "store", "@v")
	if err := errors.Join(err, w.Close(), os.MkdirAll(versions, 0o777),
		os.WriteFile(filepath.Join(versions, "v1.0.0.zip"), archive.Bytes(), 0o666),
		os.WriteFile(filepath.Join(versions, "v1.0.0.info"), []byte(`{"Version": "v1.0.0"}`), 0o666),
		os.WriteFile(filepath.Join(versions, "v1.0.0.mod"), []byte("module example.com/store\n"), 0o666),
	); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "GOPROXY=file:///"+strings.TrimPrefix(filepath.ToSlash(proxy), "/"), "GOMODCACHE="+cache, "GOSUMDB=off", "GOFLAGS=-modcacherw")
	p.plainGo("mod", "tidy")

	got := p.run(1, "synchronized run: FAIL (1 lock order inversion)", "run", ".")
	p.wantReported(got.stderr)
	wantAll(t, got.stderr, "held Store.mu (", "held main.mu (", "/store.go:11\n")
}

func TestProfileOfSeveralPackages(t *testing.T) {
	p := unpack(t, "profiled")
	file := filepath.Join(t.TempDir(), "locks.pprof")
	p.run(0, "synchronized test: ok (no lock reports)", "test", "-sync.profile="+file, "./...")
	needLong(t) // The go command compiles pprof.
	wantAll(t, p.plainGo("tool", "pprof", "-raw", file), "example.com/profiled/a.TestA", "example.com/profiled/b.TestB", "lock:[a.first]", "lock:[b.second]")
}

// The ids in this baseline are the ones that the first release wrote.
func TestBaselineOfTheFirstReleaseStillAccepts(t *testing.T) {
	t.Parallel()
	baseline, _ := filepath.Abs("testdata/baseline-v1.jsonl")
	for name, entries := range map[string]string{"stuck": "6", "orders": "2"} {
		t.Run(name, func(t *testing.T) {
			got := unpack(t, name).run(0, "synchronized test: ok ("+entries+" in the baseline)", "test", "-sync.strict", "-sync.baseline="+baseline, "-skip=TestEnd", "./...")
			if strings.Contains(got.stderr, "stale") {
				t.Error(got.stderr)
			}
		})
	}
}

func TestFilesAreTheSameInEveryCheckout(t *testing.T) {
	t.Parallel()
	var texts [2]string
	t.Run("checkouts", func(t *testing.T) {
		for i := range texts {
			t.Run("", func(t *testing.T) {
				p, out := unpack(t, "orders"), t.TempDir()
				report, sarif := filepath.Join(out, "report"), filepath.Join(out, "sarif")
				p.run(1, "synchronized test: FAIL (1 lock order inversion, 1 possible lock order inversion)", "test", "-shuffle=on", "-sync.report="+report, "-sync.sarif="+sarif)
				for _, file := range []string{report, sarif} {
					text, _ := os.ReadFile(file)
					texts[i] += string(text)
				}
				p.write("orders_test.go", "package orders\n")
				got := p.run(0, "synchronized test: ok (no lock reports)", "test", "-sync.baseline="+report)
				if n := strings.Count(got.stderr, "has a stale entry"); n != 2 {
					t.Errorf("%d entries are said to be stale in\n%s", n, got.stderr)
				}
			})
		}
	})
	wantAll(t, texts[0], `orders.go:7: func (p *pipe) fill()`, `"uri": "orders.go"`)
	if texts[0] != texts[1] || strings.Contains(texts[0], "0x") {
		t.Errorf("got\n%s\nand then\n%s", texts[0], texts[1])
	}
}
