//go:build synchronized_command

package check

// The synchronized command sets this build tag, and adds the calls below to the runtime.
// They put the library's locks in one graph with those of package sync.

import (
	"encoding/json"
	"runtime"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func init() {
	settings.Env.Check = true
	sys.Repeatable.Set(true)
	commanded, testing := runtime.SynchronizedLibraryAttach()
	if testing {
		names.ShowAllKeys()
	}
	if commanded {
		report.Tap, report.Withdraw = tellReport, runtime.SynchronizedLibraryWithdraw
	}
}

// isGoroutines reports whether the hold is the calling goroutine's. The recorder knows of no other holders.
func isGoroutines(id sys.ID) bool { return id.Principal() == sys.Self() }

func (c *Checker) tellName(lock Ref) (id uint64) {
	lock = c.identified(lock)
	var class uint64
	if a := lock.about.class.Get(); a != nil {
		class = a.id.Get()
	}
	runtime.SynchronizedLibraryName(lock.id, class, func() string { return lock.name().String() })
	return lock.id
}

func (c *Checker) tellWant(lock Ref, id sys.ID, mode Mode) {
	if isGoroutines(id) {
		runtime.SynchronizedLibraryWant(lock.place, c.tellName(lock), mode != Exclusive, id.IsProxy())
	}
}

func (c *Checker) tellGot(lock Ref, id sys.ID, mode Mode) {
	if isGoroutines(id) {
		runtime.SynchronizedLibraryGot(lock.place, c.tellName(lock), mode != Exclusive, id.IsProxy())
	}
}

func tellDrop(place uint64, id sys.ID, mode Mode) {
	if !id.IsOwner() {
		runtime.SynchronizedLibraryDrop(place, mode != Exclusive)
	}
}

func tellStop() { runtime.SynchronizedLibraryForget() }

// tellReport gives the command a report in the form that every release of it reads.
func tellReport(r *report.Report) (shown bool) {
	type frame struct {
		Function, File string
		Line           int
		Standard       bool
	}
	type party struct {
		Goroutines    []uint64
		Holds, Wants  string
		HeldAt, Stack []frame
		Victim        bool
	}
	frames := func(from []stack.Frame) (to []frame) {
		for _, f := range from {
			to = append(to, frame{f.Function, f.File, f.Line, stack.Standard(f)})
		}
		return to
	}
	told := struct {
		Kind, Text string
		Serial     uint64
		Parties    []party
	}{Kind: report.Titles[r.Kind], Text: r.String(), Serial: r.Serial}
	for _, p := range r.Parties {
		told.Parties = append(told.Parties, party{p.Goroutines, p.Holds, p.Wants, frames(p.HeldAt), frames(p.Stack), p.Victim})
	}
	text, err := json.Marshal(told)
	if err == nil {
		runtime.SynchronizedLibraryReport(string(text))
	}
	return err == nil
}
