package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// judgeScene goes from each cause to all that is stuck behind it, so that a goroutine is in one report.
func (p *Process) judgeScene() {
	s := &p.scene
	s.link()
	hung := slices.ContainsFunc(p.Running(), func(t *Test) bool { return s.byID[t.goroutine] != nil && s.byID[t.goroutine].leaked() })
	audit := hung || s.flags&(wire.Final|wire.Still) != 0
	seen := map[uint64]bool{}
	cycles := p.cycles()
	for _, cycle := range cycles {
		p.deadlock(cycle, audit, seen)
	}
	if !audit {
		p.stalls(seen)
		return
	}
	p.heldForGood(seen)
	// A test that waits for its own deadlocked goroutines is no second fault.
	for _, b := range slices.Concat(cycles...) {
		if t := p.test(b.test); t != nil && !t.Ended {
			seen[t.goroutine] = true
		}
	}
	p.leaks(seen)
	p.Audited = p.Testing
	if hung && s.flags&wire.Final == 0 {
		p.Hopeless = "has a test that can never finish"
		// This proof races with the stall time of a deadlock, so both must give the same reason.
		if slices.ContainsFunc(cycles, func(cycle []blocker) bool { return !maySignal(cycle) }) {
			p.Hopeless = "has deadlocked"
		}
	}
	// A time-out proves nothing of any goroutine, so those that have long been silent stand for the stuck.
	timedOut := p.Hung != "" && !hung && s.flags&wire.Still == 0
	active := map[uint64]bool{}
	for _, step := range p.Steps[len(p.Steps)/2:] {
		active[step.Goroutine] = true
	}
	for _, g := range s.goroutines {
		if seen[g.id] || timedOut && g.flags&wire.Blocked != 0 && !active[g.id] {
			p.Stuck = append(p.Stuck, g.id)
		}
	}
}

func (p *Process) deadlock(cycle []blocker, audit bool, seen map[uint64]bool) {
	var holds []*hold
	young, onlyLibrary := false, true
	for _, b := range cycle {
		seen[b.id], holds = true, append(holds, b.holds...)
		young, onlyLibrary = young || b.waited < p.stall, onlyLibrary && b.wanted.is(wire.Library)
	}
	stuck := p.scene.behind(holds, seen)
	if !audit && (young || onlyLibrary) || slices.ContainsFunc(cycle, func(b blocker) bool { return p.told.goroutines[b.id] }) {
		return
	}
	r := &Report{Kind: Deadlock, OnLock: true, Audited: audit}
	r.withdrawn = func() bool {
		return slices.ContainsFunc(cycle, func(b blocker) bool { return b.by != nil && p.passes(b.by) })
	}
	for _, b := range cycle {
		p.told.goroutines[b.id] = true
		r.Parties = append(r.Parties, p.partyOf(b.goroutine, b.by))
		if b.by != nil {
			p.told.stuckHolds[b.by.stack] = true
		}
	}
	switch {
	case len(cycle) > 1:
		r.Cause = fmt.Sprintf("%d goroutines wait in a circle, each for a lock that the next one holds.", len(cycle))
	case cycle[0].wanted.isOnce():
		r.Cause = "A Once is entered again from its own function, so it waits for itself."
	default:
		r.Cause = "A goroutine waits for a lock that it holds itself."
	}
	switch {
	case !audit && maySignal(cycle):
		r.Cause += fmt.Sprintf("\nThis has lasted %v. The program goes on, in case another goroutine is to unlock.", p.stall)
	case !audit:
		r.Cause += fmt.Sprintf("\nThis has lasted %v.", p.stall)
		p.Hopeless = "has deadlocked"
	case p.scene.flags&wire.Still != 0:
		r.Cause += "\nNo goroutine is left that could unlock."
	default:
		r.Cause += "\nThis was still so at the end of the tests."
	}
	if len(stuck) > 0 {
		r.Cause += fmt.Sprintf(" Behind it %s stuck.", are(len(stuck)))
	}
	p.report(r)
}

// maySignal reports whether a cycle has the form of a Mutex that serves as a signal: one call of
// a function locks it on one line, and again on a later one to wait for another goroutine's Unlock.
func maySignal(cycle []blocker) bool {
	b := cycle[0]
	if len(cycle) > 1 || b.by == nil || b.state != "sync.Mutex.Lock" || b.wanted.isOnce() {
		return false
	}
	held, wanted := b.by.stack.frames(), b.wanted.stack.frames()
	return len(held) > 0 && len(wanted) > 0 && held[0].Function == wanted[0].Function &&
		held[0].Line < wanted[0].Line && slices.Equal(held[1:], wanted[1:])
}

// lost reports whether g can never wake. When nothing can run that is true of all, but a
// worker that waits for work is no fault.
func (p *Process) lost(g *goroutine) bool {
	if g.leaked() || p.scene.flags&wire.Still == 0 {
		return g.leaked()
	}
	t := p.test(g.test)
	wanted := slices.ContainsFunc(g.holds, func(h *hold) bool { return p.scene.waiters[h.key()] != nil })
	return g.entering || wanted || t != nil && !t.Ended && g.state != "IO wait"
}

// heldForGood reports each hold whose goroutine has ended or can never wake.
func (p *Process) heldForGood(seen map[uint64]bool) {
	s := &p.scene
	for _, wanted := range []bool{true, false} { // A goroutine with several holds is told of with the one that hurts.
		for _, h := range s.holds {
			g, holds := s.byID[h.owner], []*hold{h}
			if g != nil {
				holds = g.holds
			}
			switch {
			case seen[h.owner] || p.passes(h) || (s.waiters[h.key()] != nil) != wanted:
			case g != nil && (!p.lost(g) || len(s.holders[g.wanted.key()]) > 0 && g.entering):
			case !wanted && (h.stack.taker().Standard || h.isOnce()):
			default:
				seen[h.owner] = true
				p.reportHold(g, h, s.behind(holds, seen))
			}
		}
	}
}

func (p *Process) reportHold(g *goroutine, h *hold, stuck []*goroutine) {
	if p.told.goroutines[h.owner] {
		return
	}
	p.told.goroutines[h.owner], p.told.stuckHolds[h.stack] = true, true
	holder := p.partyOf(g, h)
	r := &Report{Kind: Leak, Audited: true, Parties: append([]Party{holder}, p.parties(stuck)...), OnLock: len(stuck) > 0 || g != nil && g.entering}
	r.Cause = fmt.Sprintf("A goroutine can never wake from [%s], and it holds %s.", holder.State, holder.Holds)
	if g == nil {
		r.Cause = fmt.Sprintf("A goroutine ended while holding %s.", holder.Holds)
	}
	if len(stuck) > 0 {
		r.Cause += fmt.Sprintf("\nBehind it %s stuck for good on a lock.", are(len(stuck)))
	}
	p.report(r)
}

// leaks reports the goroutines that are left, those at the same lines together.
func (p *Process) leaks(seen map[uint64]bool) {
	var left []*goroutine
	for _, g := range p.scene.goroutines {
		if !seen[g.id] && p.lost(g) && users(g.frames()) != nil && !g.inTesting() {
			seen[g.id] = true
			if !p.told.goroutines[g.id] {
				left = append(left, g)
			}
			p.told.goroutines[g.id] = true
		}
	}
	for _, party := range p.parties(left) {
		p.report(&Report{
			Kind: Leak, Audited: true, Parties: []Party{party}, OnLock: party.Wants != "",
			Cause: fmt.Sprintf("%s can never wake from [%s]: nothing that can still run has a way to end the wait.",
				Count(len(party.Goroutines), "goroutine"), party.State),
		})
	}
}

// inTesting reports whether package testing has g wait, as for a subtest.
func (g *goroutine) inTesting() bool {
	for _, f := range g.stack.all {
		if !f.isPlumbing() {
			break
		}
		if f.Package() == "testing" {
			return true
		}
	}
	return false
}

// A stall names a hold that has been reported as one.
type stall struct{ owner, place, stack uint64 }

// stalls reports each hold that has kept others out for the stall time. A holder that itself
// waits for a lock is not the cause, and the library reports on its own locks.
func (p *Process) stalls(seen map[uint64]bool) {
	s := &p.scene
	for _, h := range s.holds {
		g, key := s.byID[h.owner], stall{h.owner, h.place, h.stack.id}
		overdue := slices.IndexFunc(s.waiters[h.key()], func(w *goroutine) bool {
			return !seen[w.id] && w.waited >= p.stall && !(w.wanted.stack.taker().Standard && h.stack.taker().Standard)
		})
		if overdue < 0 || h.age < p.stall || h.is(wire.Library) || g != nil && g.entering && !p.passes(h) {
			continue
		}
		waited := s.waiters[h.key()][overdue].waited
		stuck := s.behind([]*hold{h}, seen)
		if p.told.stalls[key] {
			continue
		}
		p.told.stalls[key] = true
		holder := p.partyOf(g, h)
		p.report(&Report{
			Kind: Stall, Parties: append([]Party{holder}, p.parties(stuck)...),
			Cause: fmt.Sprintf("%s stuck for at least %v on %s.\nThe way is blocked by %s", Count(len(stuck), "goroutine"), round(waited), holder.Holds, culprit(holder)),
		})
	}
}

func culprit(holder Party) string {
	if holder.State == ended {
		return holder.who() + ", which ended without unlocking."
	}
	if len(holder.Stack) == 0 || len(holder.HeldAt) == 0 {
		return holder.who() + "."
	}
	// A line in the function that took the lock says more than one in package net.
	taker := slices.IndexFunc(holder.Stack, func(f Frame) bool { return f.Function == holder.HeldAt[0].Function })
	at := holder.Stack[max(taker, 0)]
	return fmt.Sprintf("%s, now in [%s] at %s:%d.", holder.who(), holder.State, at.File, at.Line)
}

func are(n int) string {
	return strings.Replace(Count(n, "goroutine")+" are", "goroutine are", "goroutine is", 1)
}
