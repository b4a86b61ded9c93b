package waits

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// ErrDeadlock is what the victim of a certain deadlock gets.
var ErrDeadlock = errors.New("synchronized: deadlock")

// A diagnosis is ErrDeadlock with its report. A server may send an error's text to a
// client, so the text has no key, stack or path.
type diagnosis struct {
	report *report.Report
	why    string
}

// Fail delivers r, and returns the error for the victim, which is the caller. why becomes
// part of the error's text, and so must name no lock.
func Fail(r *report.Report, why string) error {
	r.Deliver()
	return &diagnosis{r, why}
}

func (d *diagnosis) Error() string { return ErrDeadlock.Error() + ": " + d.why }

func (*diagnosis) Unwrap() error { return ErrDeadlock }

// As lets [errors.As] find the report.
func (d *diagnosis) As(target any) bool { return report.Export(d.report, target) }

// allStacks is a variable so that the schedule explorer can do without them.
var allStacks = stack.All

// Err implements [watch.Verdict]. It runs on the victim's goroutine, once that has left its
// queue and while it still holds its other locks.
func (c *Cycle) Err() error {
	sys.RaceAcquire(unsafe.Pointer(c))
	why := fmt.Sprintf("this call was failed to break a cycle of %s; errors.As gives the Report", report.Count(len(c.Links), "wait"))
	return Fail(c.explain(allStacks()), why)
}

func (c *Cycle) explain(stacks stack.Snapshot) *report.Report {
	return &report.Report{Kind: report.Deadlock, Cause: c.cause(), Parties: c.parties(stacks)}
}

// outlasted returns the report on a cycle that has stood for the stall time, or nil if the
// cycle has dissolved or has been reported. The report also covers those of others that are
// at the same lines of code, so that each of them doesn't stop the world again.
func (c *Cycle) outlasted(others []*Cycle) *report.Report {
	if !c.claimIfStanding() {
		return nil
	}
	stacks := allStacks()
	r, at, alike := c.explain(stacks), c.lines(stacks), 0
	for _, other := range others {
		if slices.Equal(other.lines(stacks), at) && other.claimIfStanding() {
			alike++
		}
	}
	if alike > 0 {
		r.Cause += fmt.Sprintf("\nThe same lines have made %s.", report.Count(alike, "more cycle"))
	}
	return r
}

// lines returns the stacks of c's calls, sorted so that it doesn't matter where the cycle
// starts.
func (c *Cycle) lines(stacks stack.Snapshot) (at []string) {
	for _, l := range c.Links {
		at = append(at, lines(stacks.Of(l.Goroutine.Number()).Frames))
	}
	slices.Sort(at)
	return at
}

// certain reports whether no goroutine outside c can release any of its locks.
func (c *Cycle) certain() bool {
	return !slices.ContainsFunc(c.Links, func(l Link) bool { return !l.strict })
}

func (c *Cycle) cause() string {
	what := fmt.Sprintf("%d goroutines wait in a circle, each for a lock that the next one holds.", len(c.Links))
	if len(c.Links) == 1 {
		what = "A goroutine waits for a lock that it holds itself."
	}
	switch {
	case c.Victim >= 0:
		return fmt.Sprintf("%s\nThe call by %s fails with ErrDeadlock, to break the deadlock.",
			what, names.Holder(c.Links[c.Victim].ID.Principal()))
	case !c.certain():
		return fmt.Sprintf("%s\nThis has lasted %v, but is not certain: another goroutine could still unlock a mutex. No call fails.",
			what, stallAfter())
	case Settings().ReportOnly:
		return what + "\nNo call fails, since ReportOnly is set."
	}
	return what + "\nNo call fails, since none of them can return an error. They wait for ever."
}

// parties returns a party for each link, with the lock that it holds and the lock that it
// wants.
func (c *Cycle) parties(stacks stack.Snapshot) (parties []report.Party) {
	watch.Subscribe()
	before := c.Links[len(c.Links)-1]
	for i, l := range c.Links {
		p := l.party(stacks)
		p.Victim = i == c.Victim
		held := before.name()
		p.Holds, p.Reading = held.String(), before.forReaders
		if before.Holder != l.ID.Principal() {
			p.Holds += " as " + names.Holder(before.Holder)
		}
		p.Held = tenureOf(before.subject.Address()).age()
		if checker := check.Active(); checker != nil {
			if h, ok := checker.HoldOf(held.Place, before.Holder); ok {
				p.HeldAt, p.Held = h.Trace.Frames(), max(p.Held, age(h.Since))
			}
		}
		parties, before = append(parties, p), l
	}
	return parties
}

// party describes l's caller and what it wants. The caller must have called
// [watch.Subscribe].
func (l Link) party(stacks stack.Snapshot) report.Party {
	p := report.PartyOf(l.Goroutine)
	if l.ID.IsOwner() {
		p.Name = names.Holder(l.ID) + " on " + p.Name
	}
	g := stacks.Of(l.Goroutine.Number())
	p.State, p.Stack = g.State, g.Frames
	p.Wants, p.Waited = l.name().String(), l.waited()
	return p
}
