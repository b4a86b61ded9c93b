package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// Package sync wraps each method, which costs the inliner 2 of its budget of 80.
func TestFastPathsInlineThroughPackageSync(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("what fits the inliner's budget depends on which atomic operations are intrinsic")
	}
	output := user(t, "inline").run("go", "build", "-gcflags=-m", "./swapped")
	for _, callee := range []string{"synchronized.(*Mutex).Lock", "synchronized.(*Mutex).Unlock", "rw.(*Mutex).Lock", "rw.(*Mutex).RLock", "rw.(*Mutex).RUnlock"} {
		if !strings.Contains(output, "inlining call to "+callee+"\n") { // It shows only if the wrapper has inlined.
			t.Errorf("%s doesn't inline:\n%s", callee, output)
		}
	}
}

// Each line of the testdata that ends in "// inlines A B; tuned: C; portable: D"
// must inline A and B in every build, and C or D in that one.
func TestFastPathsInlineInAUsersCode(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("what fits the inliner's budget depends on which atomic operations are intrinsic")
	}
	p := user(t, "inline")
	builds := map[string]string{"portable": "-tags=synchronized_portable"}
	if runtime.GOOS == "linux" {
		builds["tuned"] = "-tags="
	}
	for build, tags := range builds {
		inlined := map[string]bool{}
		for line := range strings.Lines(p.run("go", "build", tags, "-gcflags=-m", ".")) {
			if place, callee, ok := strings.Cut(strings.TrimSpace(line), ": inlining call to "); ok {
				inlined[strings.Split(place, ":")[1]+" "+callee] = true
			}
		}
		checked := 0
		for i, line := range strings.Split(p.read("inline.go"), "\n") {
			call, lists, _ := strings.Cut(line, "// inlines ")
			for list := range strings.SplitSeq(lists, "; ") {
				if list = strings.TrimPrefix(list, build+":"); strings.Contains(list, ":") {
					continue
				}
				for callee := range strings.FieldsSeq(list) {
					if checked++; !inlined[fmt.Sprint(i+1, " ", callee)] {
						t.Errorf("%s build: %s doesn't inline %s", build, strings.TrimSpace(call), callee)
					}
				}
			}
		}
		if checked == 0 {
			t.Error("the testdata asks for nothing")
		}
	}
}
