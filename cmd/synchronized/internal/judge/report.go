package judge

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The kinds of report, as their first lines have them.
const (
	Deadlock      = "deadlock"
	Inversion     = "lock order"
	RecursiveRead = "recursive read"
	HeldWait      = "wait under lock"
	Stall         = "stall"
	Leak          = "leak"
)

// A Report is one finding.
type Report struct {
	Kind    string
	Cause   string // a paragraph
	Parties []Party

	Possible     bool     // the run did not show that it can happen
	OnLock       bool     // a goroutine is stuck for good on a lock
	Audited      bool     // it is from the end of the tests
	Repeat       bool     // the same lines have had a report
	Declarations []string // of the locks in an inversion, sorted
	Tests        []string // the top-level ones that led to it

	text      string // of one of the library's
	withdrawn func() bool
}

// A Party is one or more goroutines that are at the same lines.
type Party struct {
	Goroutines []uint64
	State      string
	Holds      string
	Reading    bool
	HeldAt     []Frame
	Held       time.Duration
	Wants      string
	Waited     time.Duration
	Stack      []Frame
	Victim     bool // its call has failed, to break a deadlock

	verbs [2]string // for the hold and for the stack, if not the usual ones
	tests []uint64
}

const ended = "ended"

// MaxRepeats is how often a process reports one finding.
const MaxRepeats = 100

// Withdrawn reports whether r rests on a hold that has since been passed to another goroutine.
func (r *Report) Withdrawn() bool { return r.withdrawn != nil && r.withdrawn() }

// Sites returns the lines that make this fault what it is, and the lines of those who only
// suffer from it. The first go into its id, so the choice must not change.
func (r *Report) Sites() (sites, others []Frame) {
	for i, p := range r.Parties {
		held, at := top(p.HeldAt), top(p.Stack)
		switch {
		case i > 0 && (r.Kind == Stall || r.Kind == Leak):
			others = slices.Concat(others, held, at)
		case r.Kind == Stall && held != nil: // Its holder may be moving.
			sites, others = held, at
		default:
			sites = slices.Concat(sites, held, at)
		}
	}
	return sites, others
}

// top returns the first line outside the standard library. If that is in a wrapper's Lock
// method it is the same for all faults, so its caller's follows.
func top(frames []Frame) (sites []Frame) {
	if own := users(frames); own != nil {
		frames = own
	}
	for _, f := range frames {
		sites = append(sites, f)
		if !slices.Contains([]string{".Lock", ".RLock", ".TryLock", ".TryRLock"}, path.Ext(f.Function)) {
			break
		}
	}
	return sites
}

// String returns the whole text: the title, the cause and then each party.
func (r *Report) String() string {
	if r.text != "" {
		return r.text
	}
	var b strings.Builder
	fmt.Fprintf(&b, "synchronized: %s\n%s\n", r.Kind, r.Cause)
	for _, p := range r.Parties {
		b.WriteByte('\n')
		p.write(&b)
	}
	return b.String()
}

func (p Party) write(b *strings.Builder) {
	b.WriteString(p.who())
	if p.State != "" {
		fmt.Fprintf(b, " [%s]", p.State)
	}
	b.WriteString(":\n")
	holds, at := "holds", "is"
	switch {
	case p.verbs[0] != "":
		holds, at = p.verbs[0], strings.TrimSpace(p.verbs[1]+" "+p.Wants)
	case p.Wants != "" && p.Waited > 0:
		at = fmt.Sprintf("has waited %v for %s", round(p.Waited), p.Wants)
	case p.Wants != "":
		at = "waits for " + p.Wants
	}
	if p.Reading {
		holds += " the read lock of"
	}
	holds += " " + p.Holds
	if p.Held > 0 {
		holds += fmt.Sprintf(" (for at least %v)", round(p.Held))
	}
	if p.Holds != "" {
		writeAt(b, holds, ", taken at", p.HeldAt)
	}
	if p.State == ended {
		b.WriteString("  has ended without unlocking\n")
	} else if p.Wants != "" || len(p.Stack) > 0 {
		writeAt(b, at, " at", p.Stack)
	}
}

func writeAt(b *strings.Builder, what, at string, frames []Frame) {
	if len(frames) == 0 {
		at = ""
	}
	b.WriteString("  " + what + at + "\n")
	for _, f := range frames {
		fmt.Fprintf(b, "      %s\n          %s:%d\n", f.Function, f.File, f.Line)
	}
}

// who names the party's goroutines, or the first few of them.
func (p Party) who() string {
	const most = 16
	n := len(p.Goroutines)
	if n == 1 {
		return fmt.Sprint("goroutine ", p.Goroutines[0])
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Goroutines[:min(n, most)]), "[]"), " ", ", ")
	if n > most {
		list += fmt.Sprintf(" and %d more", n-most)
	}
	return fmt.Sprintf("%d goroutines (%s)", n, list)
}

// Count returns "1 noun" or "n nouns".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// round drops the digits of d that tell nobody anything.
func round(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

var address = regexp.MustCompile(` 0x[0-9a-f]+`)

// Stable takes the addresses out of the name of a lock.
func Stable(name string) string { return address.ReplaceAllString(name, "") }

// told is what a process has reported.
type told struct {
	times      map[string]int  // by kind and lines
	goroutines map[uint64]bool // that have led a report of being stuck
	stalls     map[stall]bool
	stuckHolds map[*stack]bool
	withdrawn  map[uint64]bool // the serials of the library's reports
}

func newTold() told {
	return told{map[string]int{}, map[uint64]bool{}, map[stall]bool{}, map[*stack]bool{}, map[uint64]bool{}}
}

// report completes r and hands it over, unless its lines have had enough reports.
func (p *Process) report(r *Report) {
	sites, _ := r.Sites()
	lines := make([]string, len(sites))
	for i, s := range sites {
		lines[i] = fmt.Sprint(s.File, s.Line)
	}
	slices.Sort(lines)
	signature := fmt.Sprint(r.Kind, r.Possible, slices.Compact(lines))
	before := p.told.times[signature]
	if before == MaxRepeats {
		return
	}
	p.told.times[signature], r.Repeat = before+1, before > 0
	for _, party := range r.Parties {
		p.addTests(r, party.tests)
	}
	if running := p.Running(); r.Tests == nil && len(running) == 1 {
		r.Tests = []string{running[0].Name} // A timer has started the goroutines.
	}
	p.found(r)
}

func (p *Process) addTests(r *Report, numbers []uint64) {
	for _, number := range numbers {
		if t := p.test(number); t != nil {
			r.Tests = append(r.Tests, t.Name)
		}
	}
	slices.Sort(r.Tests)
	r.Tests = slices.Compact(r.Tests)
}
