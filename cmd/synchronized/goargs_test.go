package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseGoArgs(t *testing.T) {
	for _, c := range []struct{ line, packages, buildFlags, dropped string }{
		{"test", "", "", ""},
		{"test -run X -race ./a ./b -tags t -v", "./a ./b", "-race", "-tags t "},
		{"test --tags=t -test.run X .", ".", "", "--tags=t "},
		{"test ./a -v ./b -race", "./a", "", ""},
		{"test ./a -custom value -race", "./a", "-race", ""},
		{"test -custom ./a", "", "", ""},
		{"test . -args -race -mod x", ".", "", ""},
		{"test -mod vendor -count 2 .", ".", "-mod vendor", ""},
		{"test -tags", "", "", ""},
		{"run -race . -tags t", ".", "-race", ""},
		{"run a.go b.go c -overlay d.go", "a.go b.go", "", ""},
		{"run -exec e -- ./a b", "./a", "", "-- "},
		{"run", "", "", ""},
		{"build -o out -modfile=m.mod -trimpath ./a ./b", "./a ./b", "-modfile=m.mod -trimpath", ""},
	} {
		verb, args, _ := strings.Cut(c.line, " ")
		g := parseGoArgs(verb, strings.Fields(args), "")
		got := []string{strings.Join(g.packages, " "), strings.Join(g.buildFlags(), " "), strings.Join(g.line(g.packages, takenValues...), " ")}
		if want := []string{c.packages, c.buildFlags, strings.Replace(args, c.dropped, "", 1)}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", c.line, got, want)
		}
	}
}

func TestFlagsFromTheEnvironment(t *testing.T) {
	r := run{args: parseGoArgs("test", []string{"-gcflags", "-N"}, `'-tags=a b' -gcflags=x/...=-l`), options: options{shake: 1}}
	want := []string{
		"-tags=a,b,synchronized_command,synchronized_portable", "-gcflags=all=-d=ssa/intrinsics/off",
		"-gcflags=x/...=-l -d=ssa/intrinsics/off", "-gcflags=-N -d=ssa/intrinsics/off", "-gcflags=std=",
	}
	if got := append([]string{r.tagsFlag()}, r.gcflags()...); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortTimeoutShortensTheStallTime(t *testing.T) {
	for timeout, want := range map[string]time.Duration{"2s": 500 * time.Millisecond, "1m": 5 * time.Second, "0": 5 * time.Second} {
		if got := stallWithin(timeout); got != want {
			t.Errorf("-timeout=%s: got %v, want %v", timeout, got, want)
		}
	}
}
