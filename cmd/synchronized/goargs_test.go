package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/swap"
)

func TestParseGoArgs(t *testing.T) {
	for _, c := range []struct{ line, packages, buildFlags, dropped string }{
		{"test", "", "", ""},
		{"test -run X -race ./a ./b -tags t -v", "./a ./b", "-race -tags t", ""},
		{"test --tags=t -test.run X .", ".", "--tags=t", ""},
		{"test ./a -v ./b -race", "./a", "", ""},
		{"test ./a -custom value -race", "./a", "-race", ""},
		{"test -custom ./a", "", "", ""},
		{"test . -args -race -mod x", ".", "", ""},
		{"test -mod vendor -count 2 .", ".", "", "-mod vendor "},
		{"test -tags", "", "", ""},
		{"run -race . -tags t", ".", "-race", ""},
		{"run a.go b.go c -overlay d.go", "a.go b.go", "", ""},
		{"run -exec e -- ./a b", "./a", "", ""},
		{"run", "", "", ""},
		{"build -o out -modfile=m.mod -trimpath ./a ./b", "./a ./b", "-trimpath", "-modfile=m.mod "},
	} {
		verb, args, _ := strings.Cut(c.line, " ")
		g := parseGoArgs(verb, strings.Fields(args), "")
		got := []string{strings.Join(g.packages, " "), strings.Join(g.buildFlags, " "), strings.Join(g.rest, " ")}
		if want := []string{c.packages, c.buildFlags, strings.Replace(args, c.dropped, "", 1)}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", c.line, got, want)
		}
	}
}

func TestShortTimeoutShortensTheStallTime(t *testing.T) {
	t.Setenv("SYNCHRONIZED", "bias=0")
	for timeout, want := range map[string]string{"2s": "stall=500ms,bias=0", "1m": "bias=0", "0": "bias=0"} {
		cmd, err := goCommand("test", parseGoArgs("test", nil, "-timeout="+timeout), swap.Plan{})
		if err != nil || !slices.Contains(cmd.Environ(), "SYNCHRONIZED="+want) {
			t.Errorf("-timeout=%s: no SYNCHRONIZED=%s (%v)", timeout, want, err)
		}
	}
}
