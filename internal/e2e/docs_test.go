package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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
// compiles: here, among the cluster module's tests, or for the tutorial in its example.
func TestGoInTheManualCompiles(t *testing.T) {
	root, p := checkout(t), user(t, "snippets")
	p.run("go", "build", ".")
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	snippets := words(p.read("snippets.go") + root.read("cluster/snippets_test.go"))
	var wallet string
	for _, file := range []string{"before/wallet.go", "wallet.go", "main.go", "wallet_test.go"} {
		wallet += words(root.read("examples/wallet/" + file))
	}

	programs := 0
	for name, text := range pages(root) {
		compiled, home := snippets, "testdata/snippets"
		if name == "docs/tutorial.md" {
			compiled, home = wallet, "examples/wallet"
		}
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
				t.Errorf("%s: this is not in %s:\n%s", name, home, code)
			}
		}
	}
	if programs == 0 {
		t.Error("the README has no program")
	}
}

// The tutorial and the README show the command finding the two bugs of this project.
func TestTheTutorialsBugsAreFoundAndReplayed(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("seeded schedules have been run only on linux/amd64")
	}
	root, command := checkout(t), filepath.Join(t.TempDir(), "synchronized")
	root.run("go", "build", "-o", command, "./cmd/synchronized")
	fails := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), command, append([]string{"test"}, args...)...)
		cmd.Dir = filepath.Join(root.dir, "examples/wallet/before")
		cmd.Env = append(cmd.Environ(), root.env...)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 {
			t.Fatalf("%v ended with %v, want status 1\n%s", cmd, err, out)
		}
		return string(out)
	}
	wantInOutput(t, fails("-run", "Refund"), "wallet.go:22\n", "wallet.go:24\n", "FAIL (1 lock order inversion)")

	const twice = "wallet_test.go:25: the balance is 20, want 10"
	found := fails("-run", "Retry", "-sync.shake=100", "-sync.seed=1")
	wantInOutput(t, found, twice, "wallet.go:42", "held back after this")
	replay := regexp.MustCompile(`This replays it:\s+synchronized test (.*)`).FindStringSubmatch(found)
	if replay == nil {
		t.Fatalf("no command line in\n%s", found)
	}
	wantInOutput(t, fails(strings.Fields(strings.ReplaceAll(replay[1], "'", ""))...), twice)
}

// anchors returns the names that GitHub gives to a page's headings, each after a #.
func anchors(text string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinksInTheManualLeadToFilesAndHeadings(t *testing.T) {
	root := checkout(t)
	for name, text := range pages(root) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			if _, err := fs.Stat(os.DirFS(root.dir), target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchors(root.read(target)), anchor) {
				t.Errorf("%s: %s has no heading %s", name, target, anchor)
			}
		}
	}
}
