package findings

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// project makes a module the current directory, and returns two findings in it.
func project(t *testing.T) []Finding {
	dir := t.TempDir()
	t.Chdir(dir)
	write(t, "go.mod", "module m\n")
	file := filepath.Join(dir, "a b.go")
	return []Finding{
		{Kind: "lock order", ID: "bb", Package: "m", Fails: true, Message: "see " + file + " [x](y)", Sites: []Site{
			{Package: "log", File: "/go/src/log/log.go", Line: 9}, {Package: "m", File: file, Line: 3, Note: "held"},
		}},
		{Kind: "leak", ID: "aa", Package: "m", Message: "stuck"},
	}
}

func write(t *testing.T, file, text string) {
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func open(args ...string) (*Files, error) {
	fs, set := new(Files), flag.NewFlagSet("", flag.ContinueOnError)
	fs.Flags(set)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	return fs, fs.Open()
}

// written returns the file "out" after a run with args.
func written(t *testing.T, all []Finding, args ...string) string {
	t.Helper()
	fs, err := open(args...)
	if err == nil {
		err = fs.Write("test", all)
	}
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile("out")
	return string(text)
}

func TestReportIsTheSameOnEveryWrite(t *testing.T) {
	first := written(t, project(t), "-sync.report=out")
	if !strings.Contains(first, `see a b.go [x](y)\nlog/log.go:9\na b.go:3: held`) {
		t.Errorf("the report is\n%s", first)
	}
	all := project(t)
	if moved := written(t, []Finding{all[1], all[0], all[1]}, "-sync.report=out"); moved != first {
		t.Errorf("in another checkout and order:\n%s\nwant\n%s", moved, first)
	}
	if renewed := written(t, all, "-sync.report=out", "-sync.baseline=./out"); renewed != first {
		t.Errorf("renewed:\n%s\nwant\n%s", renewed, first)
	}
}

func TestBaselineOfVersion1(t *testing.T) {
	all := project(t)
	write(t, "old", "\ufeff"+`{"kind":"lock order","package":"m","test":"T","fails":true,"id":" BB","count":3,"seed":7,"text":"0xc000"}`+"\r\n\r\n"+
		`{"kind":"stall","package":"m","id":"cc"}`+"\n"+`{"kind":"stall","package":"other","id":"dd"}`)
	fs, err := open("-sync.baseline=old")
	if err != nil || !fs.Accepts("bb") || fs.Accepts("aa") {
		t.Fatalf("got %+v, %v", fs, err)
	}
	stale := fs.Stale(all, func(e Entry) bool { return e.Package == "m" })
	if len(stale) != 1 || !strings.Contains(stale[0], "cc (stall, in m)") {
		t.Errorf("stale: %q", stale)
	}
	if text := written(t, all, "-sync.baseline=old", "-sync.report=out"); !strings.Contains(text, `"fails":false,"id":"bb","accepted":true`) {
		t.Errorf("the report is\n%s", text)
	}
}

func TestBadFiles(t *testing.T) {
	project(t)
	write(t, "no-id", "{}")
	write(t, "utf16", "{\x00")
	write(t, "empty", "")
	for args, want := range map[string]string{
		"-sync.baseline=none":                    "-sync.report writes one",
		"-sync.baseline=no-id":                   "no-id:1: there is no id",
		"-sync.baseline=utf16":                   "not UTF-8",
		"-sync.sarif=no/dir":                     "-sync.sarif: ",
		"-sync.baseline=empty -sync.sarif=empty": "overwritten",
	} {
		if _, err := open(strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestSARIF(t *testing.T) {
	all := project(t)
	write(t, "old", `{"id":"aa"}`)
	var log sarifLog
	if err := json.Unmarshal([]byte(written(t, all, "-sync.sarif=out", "-sync.baseline=old")), &log); err != nil {
		t.Fatal(err)
	}
	leak, order := log.Runs[0].Results[0], log.Runs[0].Results[1]
	if leak.Level != "warning" || len(leak.Suppressions) != 1 {
		t.Errorf("the leak is %+v", leak)
	}
	if order.Rule != "lock-order" || order.Level != "error" || order.Message.Text != `see a b.go \[x\](y)` ||
		order.Locations[0].Physical.Artifact.URI != "a%20b.go" || order.Related[0].Physical.Artifact.URI != "log/log.go" {
		t.Errorf("the inversion is %+v", order)
	}
	if text := written(t, nil, "-sync.sarif=out"); !strings.Contains(text, `"results": []`) {
		t.Errorf("with no findings:\n%s", text)
	}
}

func TestIDFollowsTheCodeAndNotItsLine(t *testing.T) {
	t.Chdir(t.TempDir())
	id := func(text string, line int) string {
		write(t, "a.go", text)
		return new(Source).ID("leak", []Site{{Package: "m", File: "a.go", Line: line}})
	}
	first := id("package m\nfunc f() {\na.Lock()\n}", 3)
	if moved := id("package m\n\nfunc f() {\n\ta.Lock() // why\r\n}", 4); moved != first {
		t.Error("the id changed when the line moved")
	}
	if id("package m\nfunc f() {\nb.Lock()\n}", 3) == first || id("package m\nfunc g() {\na.Lock()\n}", 3) == first {
		t.Error("other code has the same id")
	}
}
