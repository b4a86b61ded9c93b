package guard

import (
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// reentered reports that id, the caller, has asked for g while it holds g, and returns
// the call's error. Only the end of id's own section could release g, so no wait is
// needed to know that this is a deadlock.
func (g *Guard) reentered(id sys.ID) error {
	watch.Subscribe()
	name, trace := names.Of(g.Lock.Describe(lock.Guard.String())).String(), stack.Deep()
	p := report.PartyOf(id)
	p.Stack, p.Wants, p.Holds, p.Victim = trace.Frames(), name, name, true
	r := &report.Report{
		Kind:    report.Deadlock,
		Cause:   "A goroutine asks for a Guarded that it holds itself.\nThe call fails with ErrDeadlock.",
		Parties: []report.Party{p},
	}
	return waits.Fail(r, "a section asks for a Guarded that it holds itself; use the pointer that the section was given")
}
