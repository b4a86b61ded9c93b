package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
)

// A tally is what the programs of a run have told. Only identify and code may be called at once.
type tally struct {
	*run
	faults   []*fault
	byID     map[string]*fault
	heard    map[string]*hearing // by package
	samples  []judge.Sample
	gaps     []string // say what was not checked
	endings  []string // say how each search that failed can be replayed
	searched int      // how many schedules each package has had, at the least

	sourceMu   sync.Mutex
	source     findings.Source
	firstLines map[findings.Site]int
}

// A hearing is what the processes of one package have said.
type hearing struct {
	testing, audited, libraryUnchecked bool
}

func newTally(r *run) *tally {
	return &tally{run: r, byID: map[string]*fault{}, heard: map[string]*hearing{}, searched: r.shake, firstLines: map[findings.Site]int{}}
}

// identify returns the fault of which r is a sighting, as yet unseen.
func (t *tally) identify(r *judge.Report) *fault {
	own, others := r.Sites()
	sites := t.sites(own)
	all := slices.Concat(sites, t.sites(others))
	t.sourceMu.Lock()
	defer t.sourceMu.Unlock()
	for i := range sites {
		sites[i].Line = t.firstLine(sites[i])
	}
	all = append(all, sites...)
	f := &fault{sort: sortOf(r)}
	f.id, f.lines = t.source.ID(f.sort.noun, sites), t.source.ID("", sites)
	f.accepted = t.files.Accepts(f.id)
	f.ignored = slices.ContainsFunc(all, func(s findings.Site) bool { return ignores(&t.source, s) })
	return f
}

// code returns the text of a line of source.
func (t *tally) code(site findings.Site) string {
	t.sourceMu.Lock()
	defer t.sourceMu.Unlock()
	return t.source.File(site.File).Text(site.Line)
}

func (t *tally) add(pkg string, r *judge.Report) *fault {
	f := t.identify(r)
	if known := t.byID[f.id]; known != nil {
		f = known
	} else {
		t.byID[f.id], t.faults = f, append(t.faults, f)
	}
	f.seen = append(f.seen, sighting{pkg, r})
	return f
}

// addLive adds a report of a program that may still be running. Whoever waits for a hung
// program needs some at once. The rest wait for their count, and in case they are withdrawn.
func (t *tally) addLive(p *judge.Process, r *judge.Report) {
	f := t.add(t.packageOf(p), r)
	if t.verb != "test" && !r.Possible || r.Kind == judge.Stall || r.Kind == judge.Deadlock && !r.Audited {
		t.show(f)
	}
}

// addProcess takes what a process has to tell besides its reports, once it has ended.
func (t *tally) addProcess(p *judge.Process) {
	pkg := t.packageOf(p)
	if t.heard[pkg] == nil {
		t.heard[pkg] = &hearing{}
	}
	h := t.heard[pkg]
	h.testing, h.audited = h.testing || p.Testing, h.audited || p.Audited
	h.libraryUnchecked = h.libraryUnchecked || p.LibraryUnchecked()
	t.samples = append(t.samples, p.Samples...)
}

func (t *tally) show(f *fault) {
	if !f.shown && !f.accepted && !f.ignored {
		f.shown = true
		fmt.Fprintln(os.Stderr, f.text())
	}
}

// standing returns the faults that are neither ignored nor withdrawn, nor a
// possible form of an inversion that was seen for real.
func (t *tally) standing() []*fault { return standing(t.faults) }

func standing(faults []*fault) []*fault {
	actual := map[string]bool{}
	for _, f := range faults {
		f.seen = slices.DeleteFunc(f.seen, sighting.Withdrawn)
		for _, s := range f.seen {
			if s.Kind == judge.Inversion && !s.Possible {
				actual[fmt.Sprint(s.Declarations)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f *fault) bool {
		if f.ignored || len(f.seen) == 0 {
			return true
		}
		first := f.seen[0]
		return first.Kind == judge.Inversion && first.Possible && actual[fmt.Sprint(first.Declarations)]
	})
}

// fresh returns the standing faults that the user is to read. It leaves out those of the baseline,
// and an inversion whose deadlock has happened. That one stays among the findings, so that a
// baseline accepts it in a run that doesn't hang.
func (t *tally) fresh() []*fault {
	fresh := slices.DeleteFunc(t.standing(), func(f *fault) bool { return f.accepted })
	deadlocked := map[string]bool{}
	for _, f := range fresh {
		if f.seen[0].Kind == judge.Deadlock {
			deadlocked[f.lines] = true
		}
	}
	return slices.DeleteFunc(fresh, func(f *fault) bool { return f.seen[0].Kind == judge.Inversion && deadlocked[f.lines] })
}

func (t *tally) failsOn(f *fault) bool { return !f.accepted && (t.strict || f.sort.fails) }

func (t *tally) fails() bool {
	return len(t.gaps) > 0 || slices.ContainsFunc(t.standing(), t.failsOn)
}

// findings returns the accepted faults too, so that the report can be the next baseline.
func (t *tally) findings() (all []findings.Finding) {
	known := map[string]findings.Entry{}
	for _, e := range t.files.Baseline() {
		known[e.ID] = e
	}
	for _, f := range t.standing() {
		for _, s := range f.seen {
			finding := t.finding(f, s)
			// Which packages come upon a fault may vary from run to run, and a renewed baseline must not.
			if e, ok := known[f.id]; ok && t.heard[e.Package] != nil {
				finding.Package = e.Package
			}
			all = append(all, finding)
		}
	}
	return all
}

// gapIn says what was not checked in a package whose program has succeeded.
func (t *tally) gapIn(pkg string) string {
	switch h := t.heard[pkg]; {
	case h == nil && t.tests(pkg):
		return pkg + " was not checked: its tests never reported back. -exec must keep the environment, and run them on this machine"
	case h == nil:
	case h.libraryUnchecked:
		return pkg + " has a release of package synchronized that doesn't tell of its locks; upgrade it: go get github.com/go-synchronized/synchronized@latest"
	case h.testing && !h.audited:
		return pkg + " was not audited for stuck goroutines: its tests left by a way that the runtime doesn't see, such as syscall.Exit"
	}
	return ""
}

func (t *tally) findGaps() {
	packages := slices.Collect(maps.Keys(t.heard))
	for _, p := range t.tested {
		packages = append(packages, p.ImportPath)
	}
	slices.Sort(packages)
	for _, pkg := range slices.Compact(packages) {
		if gap := t.gapIn(pkg); gap != "" {
			t.gaps = append(t.gaps, gap)
		}
	}
	if t.verb == "run" && len(t.heard) == 0 {
		t.gaps = append(t.gaps, "the program was not checked: it never reported back. -exec must keep the environment, and run it on this machine")
	}
}

func (t *tally) counts() map[sort]int {
	counts := map[sort]int{}
	for _, f := range t.fresh() {
		counts[f.sort]++
	}
	return counts
}

// finish prints what has not been printed yet.
func (t *tally) finish(goSucceeded bool) {
	for _, f := range t.fresh() {
		t.show(f)
	}
	for _, f := range t.faults {
		if f.shown && len(f.seen) == 0 {
			t.say("report %s is withdrawn: its hold had passed to another goroutine", f.id)
		}
	}
	for _, text := range t.endings {
		fmt.Fprint(os.Stderr, text)
	}
	if !goSucceeded || !t.args.runs(t.verb) {
		return
	}
	if n := t.counts()[mildLeak]; n > 0 && !t.strict {
		t.say("%s would fail the run under -sync.strict", mildLeak.count(n))
	}
	t.findGaps()
	for _, sentence := range slices.Concat(t.files.Stale(t.findings(), t.couldFind), t.gaps) {
		t.say("%s", sentence)
	}
}

// couldFind reports whether this run did all that an entry of the baseline needs to be seen.
func (t *tally) couldFind(e findings.Entry) bool {
	isOurs := slices.Contains([]string{judge.Deadlock, judge.Inversion, judge.RecursiveRead, judge.HeldWait, judge.Stall, judge.Leak}, e.Kind)
	if !isOurs || t.heard[e.Package] == nil {
		return false
	}
	return !t.args.has("run") && !t.args.has("skip") && !t.args.has("list")
}

// summary returns the line that ends a run.
func (t *tally) summary(goSucceeded bool) string {
	verdict := "ok"
	if !goSucceeded || t.fails() {
		verdict = "FAIL"
	}
	var facts []string
	if !goSucceeded {
		facts = append(facts, "go "+t.verb+" failed")
	}
	fresh, counts := t.fresh(), t.counts()
	if len(counts) > 1 && goSucceeded && !t.strict {
		delete(counts, mildLeak) // They have a line of their own, and often follow from the rest.
	}
	for _, s := range append(slices.Clip(sorts), otherSort) {
		if n := counts[s]; n > 0 {
			facts = append(facts, s.count(n))
		}
	}
	accepted := len(slices.DeleteFunc(t.standing(), func(f *fault) bool { return !f.accepted }))
	switch {
	case !t.args.runs(t.verb):
		facts = append(facts, "built with the checks")
	case len(t.gaps) > 0:
		facts = append(facts, "not checked in full")
	case len(fresh)+accepted == 0:
		facts = append(facts, "no lock reports")
	}
	if accepted > 0 {
		facts = append(facts, fmt.Sprint(accepted, " in the baseline"))
	}
	if t.shake > 0 && len(t.heard) > 0 {
		facts = append(facts, judge.Count(t.searched, "schedule"))
	}
	return fmt.Sprintf("synchronized %s: %s (%s)", t.verb, verdict, strings.Join(facts, ", "))
}
