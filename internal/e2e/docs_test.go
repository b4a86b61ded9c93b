package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// pages returns the manual, by file name.
func pages(root place) map[string]string {
	names, err := fs.Glob(os.DirFS(root.dir), "docs/*.md")
	if err != nil || len(names) == 0 {
		root.t.Fatalf("found no pages: %v", err)
	}
	texts := map[string]string{}
	for _, name := range append(names, "README.md") {
		texts[name] = root.read(name)
	}
	return texts
}

// A whole program is run. A fragment must stand word for word in a file that
// compiles: here, or among the cluster module's tests.
func TestGoInTheManualCompiles(t *testing.T) {
	root, p := checkout(t), user(t, "snippets")
	p.run("go", "build", ".")
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	compiled := words(p.read("snippets.go") + root.read("cluster/snippets_test.go"))

	programs := 0
	for name, text := range pages(root) {
		for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1) {
			code := block[1]
			if strings.HasPrefix(code, "package main") {
				programs++
				p.write("program.go", code)
				_, want, _ := strings.Cut(code, "// prints ")
				want, _, _ = strings.Cut(want, "\n")
				if got := p.run("go", "run", "program.go"); got != strings.TrimSpace(want) {
					t.Errorf("%s: the program printed %q, and says that it prints %q", name, got, want)
				}
			} else if !strings.Contains(compiled, words(code)) {
				t.Errorf("%s: add this to testdata/snippets:\n%s", name, code)
			}
		}
	}
	if programs == 0 {
		t.Error("the README has no program")
	}
}

func TestLinksInTheManualLeadToFiles(t *testing.T) {
	root := checkout(t)
	for name, text := range pages(root) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(text, -1) {
			if _, err := fs.Stat(os.DirFS(root.dir), path.Join(path.Dir(name), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
