package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestGosOwnSyncTestsPass(t *testing.T) {
	excused := []string{
		"TestSemaphore",   // of the runtime's private semaphore
		"TestMutexMisuse", // wants a fatal error's text; TestMisusePanics has its cases
		"TestCondCopy",    // wants a panic's text
	}
	p := user(t, "stdsync")
	p.add("testenv", "testenv")
	std := place{t: t, dir: filepath.Join(p.run("go", "env", "GOROOT"), "src", "sync")}
	imports := strings.NewReplacer(`. "sync"`, `. "`+module+`/sync"`, `"internal/testenv"`, `"user/testenv"`)
	want := []string{"--- PASS: TestMisusePanics "}
	for _, name := range []string{"mutex_test.go", "rwmutex_test.go", "cond_test.go"} {
		text := imports.Replace(std.read(name))
		if !strings.Contains(text, module) {
			t.Fatalf("%s no longer imports sync in the way that this test rewrites", name)
		}
		p.write(name, text)
		for _, test := range regexp.MustCompile(`(?m)^func (Test\w+)`).FindAllStringSubmatch(text, -1) {
			if !slices.Contains(excused, test[1]) {
				want = append(want, "--- PASS: "+test[1]+" ")
			}
		}
	}
	wantInOutput(t, p.run("go", "test", "-vet=off", "-v", "-skip=^("+strings.Join(excused, "|")+")$", "."), want...)
}
