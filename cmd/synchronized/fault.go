package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// A fault is the reports of a run that have one id.
type fault struct {
	id       string
	lines    string // is to the lines alone what id is to them and the sort
	sort     sort
	accepted bool // by the baseline
	ignored  bool // by a comment
	shown    bool
	seen     []sighting
}

// A sighting is one report.
type sighting struct {
	pkg string
	*judge.Report
}

func (s sighting) test() string { return cmp.Or(s.Tests...) }

// A sort is a row of the summary. Its noun goes into a fault's id.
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
	{"possible hang", false},
	mildLeak,
	{"stall", false},
}

// otherSort is that of a kind of report that another release of the library has.
var otherSort = sort{"other report", false}

func sortOf(r *judge.Report) sort {
	noun := r.Kind
	switch {
	case r.Kind == judge.HeldWait:
		noun = "possible hang"
	case r.Possible:
		noun = "possible lock order inversion"
	case r.Kind == judge.Inversion:
		noun = "lock order inversion"
	case r.Kind == judge.Leak && r.OnLock:
		noun = "leak on a lock"
	}
	if i := slices.IndexFunc(sorts, func(s sort) bool { return s.noun == noun }); i >= 0 {
		return sorts[i]
	}
	return otherSort
}

func (s sort) count(n int) string {
	if noun, rest, ok := strings.Cut(s.noun, " on "); ok {
		return judge.Count(n, noun) + " on " + rest
	}
	return judge.Count(n, s.noun)
}

// tests returns those of a package that led to f, sorted.
func (f *fault) tests(pkg string) (names []string) {
	for _, s := range f.seen {
		if s.pkg == pkg {
			names = append(names, s.Tests...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// text returns the first report, with a last paragraph about them all.
func (f *fault) text() string {
	times := "once"
	if n := len(f.seen); n >= judge.MaxRepeats {
		times = fmt.Sprint("at least ", n, " times")
	} else if n > 1 {
		times = fmt.Sprint(n, " times")
	}
	var packages, places []string
	for _, s := range f.seen {
		if slices.Contains(packages, s.pkg) {
			continue
		}
		place := s.pkg
		if tests := f.tests(s.pkg); len(tests) > 0 {
			place = strings.Join(tests, ", ") + " of " + place
		}
		packages, places = append(packages, s.pkg), append(places, place)
	}
	return fmt.Sprintf("%s\nSeen %s, in %s. Its id is %s.\n", f.seen[0].Report, times, strings.Join(places, "; "), f.id)
}

// sites locates the lines of a report.
func (r *run) sites(frames []judge.Frame) (sites []findings.Site) {
	for _, f := range frames {
		pkg, file := r.project.Locate(f.File)
		sites = append(sites, findings.Site{Package: pkg, Function: f.Function, File: file, Line: f.Line})
	}
	return sites
}

var ignoreComment = regexp.MustCompile(`(?i)(^/\*|//)\s*synchronized:\s*ignore\b`)

// ignores reports whether a comment on the site's line, or alone above it, accepts it.
func ignores(source *findings.Source, site findings.Site) bool {
	file := source.File(site.File)
	_, comments := file.Line(site.Line)
	if code, above := file.Line(site.Line - 1); len(code) == 0 {
		comments = append(comments, above...)
	}
	return slices.ContainsFunc(comments, ignoreComment.MatchString)
}

// firstLine returns the line on which a site's call begins, if that is one like x.mu.Lock() that
// runs over several lines. Baselines have ids that were made from that line.
func (t *tally) firstLine(site findings.Site) int {
	if line, known := t.firstLines[site]; known {
		return line
	}
	t.firstLines[site] = site.Line
	file := t.source.File(site.File)
	line := func(pos token.Pos) int { return file.Positions.Position(pos).Line }
	for n := range ast.Preorder(file.Syntax) {
		call, ok := n.(*ast.CallExpr)
		if ok && line(call.Lparen) == site.Line && lockByName.MatchString(types.ExprString(call)) {
			t.firstLines[site] = line(call.Pos())
		}
	}
	return t.firstLines[site]
}

var lockByName = regexp.MustCompile(`^[^(]*\.(Try)?R?Lock\(\)$`)

// finding returns a sighting as the files have it. Nothing in it depends on which
// goroutine came first, or on how many there were.
func (t *tally) finding(f *fault, s sighting) findings.Finding {
	own, _ := s.Sites()
	sites := t.sites(own)
	for i := range sites {
		sites[i].Note = t.code(sites[i])
	}
	slices.SortFunc(sites, func(a, b findings.Site) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return findings.Finding{
		Kind: s.Kind, ID: f.id, Package: s.pkg, Fails: t.strict || f.sort.fails, Possible: s.Possible,
		Message: "synchronized: " + s.Kind + "\n" + meanings[f.sort.noun],
		Sites:   slices.CompactFunc(sites, func(a, b findings.Site) bool { return a.File == b.File && a.Line == b.Line }),
	}
}

var meanings = map[string]string{
	"deadlock":                      "Goroutines wait in a circle, each for a lock that the next one holds.",
	"lock order inversion":          "The same locks are taken in different orders, so this code may deadlock.",
	"recursive read":                "A goroutine asks for a read lock that it already holds.",
	"leak on a lock":                "A goroutine is stuck for good on a lock.",
	"possible lock order inversion": "Locks of the same declarations are taken in different orders, so a deadlock is possible.",
	"possible hang":                 "A goroutine waits with a lock held, and the one that ends the wait takes that lock.",
	"leak":                          "A goroutine can never wake, or has ended while holding a lock.",
	"stall":                         "A hold has kept others out for the stall time.",
}
