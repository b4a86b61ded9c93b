package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/graft/relay"
)

// A fault is the reports of a run that have one id.
type fault struct {
	id       string
	accepted bool // by the baseline
	ignored  bool // by a comment
	shown    bool
	seen     []sighting
}

// A sighting is one report.
type sighting struct {
	origin
	pkg string
	*relay.Finding
}

// An origin names a report, so that it can be withdrawn.
type origin struct {
	process int
	serial  uint64
}

// A sort is a row of the summary.
type sort struct {
	noun  string
	fails bool // even without -sync.strict
}

var mildLeak = sort{"leak", false}

var sorts = []sort{
	{"deadlock", true},
	{"lock order inversion", true},
	{"recursive read", true},
	{"leak on a lock", true},
	{"possible lock order inversion", false},
	mildLeak,
	{"stall", false},
}

func sortOf(f *relay.Finding) sort {
	noun := report.Titles[f.Kind]
	switch {
	case f.Possible:
		noun = "possible lock order inversion"
	case f.Kind == report.OrderInversion:
		noun = "lock order inversion"
	case f.Kind == report.Leak && f.OnLock:
		noun = "leak on a lock"
	}
	return sorts[slices.IndexFunc(sorts, func(s sort) bool { return s.noun == noun })]
}

func (s sort) count(n int) string {
	if noun, rest, ok := strings.Cut(s.noun, " on "); ok {
		return report.Count(n, noun) + " on " + rest
	}
	return report.Count(n, s.noun)
}

// tests returns those that led to f, in order.
func (f *fault) tests() (names []string) {
	for _, s := range f.seen {
		if s.Test != "" && !slices.Contains(names, s.Test) {
			names = append(names, s.Test)
		}
	}
	return names
}

// text returns the first report, with a last paragraph about them all.
func (f *fault) text() string {
	const most = 5
	times := "once"
	if n := len(f.seen); n >= report.MaxRepeats {
		times = fmt.Sprint("at least ", n, " times")
	} else if n > 1 {
		times = fmt.Sprint(n, " times")
	}
	where := f.seen[0].pkg
	if tests := f.tests(); len(tests) > most {
		where = fmt.Sprintf("%s and %d more of %s", strings.Join(tests[:most], ", "), len(tests)-most, where)
	} else if len(tests) > 0 {
		where = strings.Join(tests, ", ") + " of " + where
	}
	if slices.ContainsFunc(f.seen, func(s sighting) bool { return s.pkg != f.seen[0].pkg }) {
		where += " and other packages"
	}
	return fmt.Sprintf("%s\nSeen %s, in %s. Its id is %s.\n", f.seen[0].Text, times, where, f.id)
}
