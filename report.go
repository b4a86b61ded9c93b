package synchronized

import (
	"fmt"
	"runtime"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/report"
)

// A ReportKind says what a [Report] is about.
type ReportKind int

// The kinds of report. OrderInversion and RecursiveRead need [Diagnostics].Check.
const (
	// Deadlock is a cycle of waits. Each party wants the lock that the next one holds.
	Deadlock = ReportKind(report.Deadlock)
	// OrderInversion is a cycle in the order in which locks have been taken, which
	// could deadlock on another run. Each party once held a lock and asked for
	// the one that the next party held, or for one of its class.
	OrderInversion = ReportKind(report.OrderInversion)
	// RecursiveRead is a second RLock of an [RWMutex] by one of its readers.
	RecursiveRead = ReportKind(report.RecursiveRead)
	// Stall is a hold that has kept others out for [Diagnostics].StallAfter, even if
	// each of them gave up sooner. A busy lock, which changes hands, is none. The
	// parties are the holders, the likeliest cause first, and then the waiters.
	Stall = ReportKind(report.Stall)
)

// String returns the words that follow "synchronized: " on a report's first line.
func (k ReportKind) String() string {
	if title, ok := report.Titles[report.Kind(k)]; ok {
		return title
	}
	return fmt.Sprintf("ReportKind(%d)", int(k))
}

// A Report tells of a fault in how a program uses its locks. It holds no
// reference to a lock, an object or a key.
type Report struct {
	Kind    ReportKind
	Parties []Party

	text string
}

// A Party is a goroutine or an [Owner] in a [Report], or several goroutines that
// are stuck at the same place. A field that doesn't apply, or isn't known, is
// zero. Strings are for people, and their wording is no promise.
//
// Stacks have the innermost call first, and leave out this library and the
// runtime. Of each frame, only Function, File and Line are set.
type Party struct {
	Name       string   // such as "goroutine 7"; of several, the first
	Goroutines []uint64 // as a goroutine dump numbers them
	// State is what the party is doing: a call into this package, the runtime's
	// word for it, such as "chan send", or "ended".
	State string
	Stack []runtime.Frame // where it is, or where it asked for Wants

	Wants  string        // the lock that it waits for, or asked for
	Waited time.Duration // for how long
	Victim bool          // its call fails with [ErrDeadlock]

	Holds   string          // the lock that it holds, or held
	Reading bool            // that is a read hold
	HeldAt  []runtime.Frame // where it took that lock; known only with Check on
	// Held is the least that the hold has lasted. It counts from when the hold was
	// first seen to keep someone out, and with Check and Profile from its start.
	Held time.Duration
}

// String returns the whole text of the report: a line that gives its kind, the
// cause, and then each party with its stacks.
func (r Report) String() string { return r.text }

// Error is [Report.String]. It lets [errors.As] get the Report, or a pointer to it,
// from an error that wraps [ErrDeadlock].
func (r Report) Error() string { return r.text }

func publicReport(r *report.Report) Report {
	public := Report{Kind: ReportKind(r.Kind), text: r.String()}
	for _, p := range r.Parties {
		public.Parties = append(public.Parties, Party(p))
	}
	return public
}

func init() {
	report.Export = func(r *report.Report, target any) bool {
		switch target := target.(type) {
		case *Report:
			*target = publicReport(r)
		case **Report:
			*target = new(publicReport(r))
		default:
			return false
		}
		return true
	}
}

// OnReport sends reports to f until restore is called. By default, or if f is
// nil, they are printed to standard error.
//
// Each call of f has a goroutine to itself, so calls may overlap, a panic ends
// the program, and f may use any lock. A call that causes a report waits for
// f to return, but for no more than about a second.
func OnReport(f func(Report)) (restore func()) {
	if f == nil {
		return report.Handle(nil)
	}
	return report.Handle(func(r *report.Report) { f(publicReport(r)) })
}
