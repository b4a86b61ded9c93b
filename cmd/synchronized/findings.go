package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/graft/relay"
)

// findings are what the programs said during one run of the go command.
type findings struct {
	*run
	seed      uint64
	source    sourceLines
	faults    []*fault
	byID      map[string]*fault
	withdrawn map[origin]bool
	events    map[packageEvent]bool
	// gaps say what was not checked. Those that fail the run are in both lists.
	gaps, failingGaps []string
}

type packageEvent struct {
	pkg   string
	event relay.Event
}

func newFindings(r *run, seed uint64) *findings {
	return &findings{
		run: r, seed: seed, source: sourceLines{r.plan, map[string]sourceFile{}},
		byID: map[string]*fault{}, withdrawn: map[origin]bool{}, events: map[packageEvent]bool{},
	}
}

func (fs *findings) add(m relay.Message) {
	fs.events[packageEvent{m.Package, m.Event}] = true
	from := origin{m.Process, m.Serial}
	switch m.Event {
	case relay.Withdrawn:
		fs.withdrawn[from] = true
	case relay.Reported:
		id := fs.source.id(m.Finding)
		f := fs.byID[id]
		if f == nil {
			f = &fault{id: id, accepted: fs.baseline.ids[id]}
			f.ignored = slices.ContainsFunc(slices.Concat(m.Finding.Sites, m.Finding.Others), fs.source.ignores)
			fs.byID[id], fs.faults = f, append(fs.faults, f)
		}
		f.seen = append(f.seen, sighting{from, m.Package, m.Finding})
		// Whoever waits for a hung program needs these now. The rest wait for
		// their count, and in case they are withdrawn.
		if kind := m.Finding.Kind; fs.verb != "test" && !m.Finding.Possible || kind == report.Stall || kind == report.Deadlock && !m.Finding.OnLock {
			fs.show(f)
		}
	}
}

func (fs *findings) show(f *fault) {
	if !f.shown && !f.accepted && !f.ignored {
		f.shown = true
		fmt.Fprintln(os.Stderr, f.text())
	}
}

// standing returns the faults that are neither ignored nor withdrawn, nor a
// possible form of an inversion that was seen for real.
func (fs *findings) standing() []*fault {
	actual := map[string]bool{}
	for _, f := range fs.faults {
		f.seen = slices.DeleteFunc(f.seen, func(s sighting) bool { return fs.withdrawn[s.origin] })
		for _, s := range f.seen {
			if s.Kind == report.OrderInversion && !s.Possible {
				actual[fmt.Sprint(s.Declarations)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(fs.faults), func(f *fault) bool {
		return f.ignored || len(f.seen) == 0 || f.seen[0].Possible && actual[fmt.Sprint(f.seen[0].Declarations)]
	})
}

// fresh returns the standing faults that the baseline doesn't have.
func (fs *findings) fresh() []*fault {
	return slices.DeleteFunc(fs.standing(), func(f *fault) bool { return f.accepted })
}

func (fs *findings) failsOn(f *fault) bool {
	return !f.accepted && (fs.strict || sortOf(f.seen[0].Finding).fails)
}

func (fs *findings) fails() bool {
	return len(fs.failingGaps) > 0 || slices.ContainsFunc(fs.standing(), fs.failsOn)
}

// gapIn says what was not checked in a package whose tests have passed.
func (fs *findings) gapIn(pkg string) (gap string, fails bool) {
	switch has := func(e relay.Event) bool { return fs.events[packageEvent{pkg, e}] }; {
	case fs.plan.Swapped == 0 && len(fs.plan.LeftAlone) > 0:
		return "no lock was checked, since every package that has locks was left alone", true
	case !slices.Contains(fs.plan.Tested, pkg):
	case !has(relay.Started):
		return pkg + " was not checked: its tests never reported back. Either -exec dropped " + relay.Variable +
			" or ran them elsewhere, or it is a dependency that -sync.deps doesn't name", true
	case has(relay.Testing) && !has(relay.Audited):
		return pkg + " was not audited for stuck goroutines: code that is not swapped ran its tests and exited. Name that code in -sync.deps", fs.strict
	}
	return "", false
}

// judge looks for what was not checked, once the go command has ended.
func (fs *findings) judge(goSucceeded bool) {
	note := func(gap string, fails bool) {
		if gap == "" || slices.Contains(fs.gaps, gap) {
			return
		}
		if fs.gaps = append(fs.gaps, gap); fails {
			fs.failingGaps = append(fs.failingGaps, gap)
		}
	}
	if !goSucceeded {
		return
	}
	if note(fs.gapIn("")); !fs.args.runs(fs.verb) {
		return
	}
	for _, pkg := range fs.plan.Tested {
		note(fs.gapIn(pkg))
	}
	if fs.verb == "run" && fs.plan.Swapped > 0 && len(fs.events) == 0 {
		note("the program was not checked: it never reported back. -exec dropped "+relay.Variable+", or ran it elsewhere", true)
	}
}

func (fs *findings) counts() map[sort]int {
	counts := map[sort]int{}
	for _, f := range fs.fresh() {
		counts[sortOf(f.seen[0].Finding)]++
	}
	return counts
}

// finish prints what has not been printed yet.
func (fs *findings) finish(goSucceeded bool) {
	for _, f := range fs.fresh() {
		fs.show(f)
	}
	for _, f := range fs.faults {
		if f.shown && len(f.seen) == 0 {
			fs.say("report %s is withdrawn: its hold had passed to another goroutine", f.id)
		}
	}
	if n := fs.counts()[mildLeak]; n > 0 && goSucceeded && !fs.strict {
		fs.say("%s would fail the run under -sync.strict", mildLeak.count(n))
	}
	for _, gap := range fs.gaps {
		fs.say("%s", gap)
	}
}

// summary returns the line that ends a run.
func (fs *findings) summary(goSucceeded bool, runs int) string {
	verdict := "ok"
	if !goSucceeded || fs.fails() {
		verdict = "FAIL"
	}
	var facts []string
	if !goSucceeded {
		facts = append(facts, "go "+fs.verb+" failed")
	}
	fresh, counts := fs.fresh(), fs.counts()
	if len(counts) > 1 && goSucceeded && !fs.strict {
		delete(counts, mildLeak) // They have a line of their own, and often follow from the rest.
	}
	for _, s := range sorts {
		if n := counts[s]; n > 0 {
			facts = append(facts, s.count(n))
		}
	}
	accepted := len(fs.standing()) - len(fresh)
	switch {
	case len(fs.failingGaps) > 0:
		facts = append(facts, "not checked in full")
	case fs.args.runs(fs.verb) && len(fresh)+accepted == 0:
		facts = append(facts, "no lock reports")
	}
	if accepted > 0 {
		facts = append(facts, fmt.Sprint(accepted, " in the baseline"))
	}
	if fs.shake > 0 {
		facts = append(facts, report.Count(runs, "shaken run"))
	}
	facts = append(facts, "locks swapped in "+report.Count(fs.plan.Swapped, "package"))
	if n := len(fs.plan.LeftAlone); n > 0 {
		facts = append(facts, fmt.Sprint(n, " left alone"))
	}
	return fmt.Sprintf("synchronized %s: %s (%s)", fs.verb, verdict, strings.Join(facts, ", "))
}
