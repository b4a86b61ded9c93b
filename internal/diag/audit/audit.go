// Package audit finds the goroutines that are stuck as a program ends.
package audit

import (
	"fmt"
	"io"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Settle waits until no other goroutine is running or in time.Sleep, or for as
// long as patience.
func Settle(patience time.Duration) {
	deadline := time.Now().Add(patience)
	for pause := 200 * time.Microsecond; runtime.NumGoroutine() > 1 && busy(stack.All()); pause *= 2 {
		left := time.Until(deadline)
		if left <= 0 {
			return
		}
		time.Sleep(min(pause, left))
	}
}

func busy(all stack.Snapshot) bool {
	return slices.ContainsFunc(all.Goroutines(), func(id uint64) bool {
		status := all.Of(id).Status()
		return id != sys.Self().Number() && (status == "running" || status == "runnable" || status == "preempted" ||
			status == "sleep" || strings.HasPrefix(status, "GC assist"))
	})
}

// MarkLeaks has the runtime work out which goroutines can never wake, which
// later snapshots show, and reports whether there are any. It takes a garbage
// collection. A runtime that has no goroutine-leak profile finds none.
func MarkLeaks() bool {
	profile := pprof.Lookup("goroutineleak")
	return profile != nil && runtime.NumGoroutine() > 1 && profile.WriteTo(io.Discard, 1) == nil && profile.Count() > 0
}

// Stuck returns a report for each cycle of waits, each hold that will never
// end, and each place where goroutines can never wake.
func Stuck() []*report.Report {
	var all stack.Snapshot
	if MarkLeaks() {
		all = stack.All()
	}
	scene := waits.Survey()
	passers := map[uint64]bool{}
	if checker := check.Active(); checker != nil {
		scene.Locks = append(scene.Locks, abandoned(checker)...)
		for _, h := range checker.Holds(0) {
			if h.ID.IsProxy() || checker.PassesOn(h.Trace) {
				passers[h.ID.Number()] = true
			}
		}
	}
	return examine(scene, all, passers)
}

// abandoned returns the locks that a survey leaves out because they have been
// collected, of those whose holder has ended. A fault must not depend on the collector.
func abandoned(checker *check.Checker) (locks []report.Lock) {
	holds := checker.Abandoned()
	if len(holds) == 0 {
		return nil
	}
	names.Subscribe()
	all := stack.All()
	for _, h := range holds {
		if !h.ID.IsOwner() && !h.ID.IsProxy() && all.Lacks(h.ID.Number()) {
			p := report.PartyOf(h.ID)
			p.State, p.Holds, p.Reading, p.HeldAt = report.Ended, h.Lock.String(), h.Reading, h.Trace.Frames()
			locks = append(locks, report.Lock{Name: p.Holds, Holders: []report.Holder{{Party: p, Awaits: -1}}})
		}
	}
	return locks
}

// An examination goes from each cause to all that is stuck behind it, so that a
// goroutine is in one report.
type examination struct {
	*report.Scene
	holds map[uint64][]int // the indexes of a goroutine's locks
	told  map[uint64]bool
	seen  map[int]bool // locks
}

// examine blames no hold on passers, the goroutines whose holds are meant to outlive them.
func examine(scene *report.Scene, all stack.Snapshot, passers map[uint64]bool) (reports []*report.Report) {
	e := examination{scene, map[uint64][]int{}, map[uint64]bool{}, map[int]bool{}}
	for i, l := range scene.Locks {
		for _, h := range l.Holders {
			for _, id := range h.Goroutines {
				e.holds[id] = append(e.holds[id], i)
			}
		}
	}
	for _, c := range scene.Cycles {
		reports = append(reports, e.cycle(c))
	}
	for _, wanted := range []bool{true, false} { // A goroutine with several holds is told of with the one that hurts.
		for _, l := range scene.Locks {
			for _, h := range l.Holders {
				if len(h.Goroutines) == 0 || h.Awaits >= 0 || len(l.Entering) > 0 != wanted || e.told[h.Goroutines[0]] {
					continue
				}
				if id := h.Goroutines[0]; !passers[id] && (h.State == report.Ended || all.Of(id).Leaked()) {
					reports = append(reports, e.hold(h.Party))
				}
			}
		}
	}
	return append(reports, e.leaks(all)...)
}

// behind returns those who wait for the parties' locks, and for theirs in turn.
func (e examination) behind(parties ...report.Party) (stuck []report.Party) {
	var queue []uint64
	for _, p := range parties {
		for _, id := range p.Goroutines {
			e.told[id], queue = true, append(queue, id)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, i := range e.holds[queue[0]] {
			if e.seen[i] {
				continue
			}
			e.seen[i] = true
			for _, p := range e.Locks[i].Entering {
				if e.told[p.Goroutines[0]] || strings.Contains(p.State, "Context") { // That can give up.
					continue
				}
				stuck, queue = append(stuck, p), append(queue, p.Goroutines...)
				for _, id := range p.Goroutines {
					e.told[id] = true
				}
			}
		}
	}
	return stuck
}

func (e examination) cycle(c report.Cycle) *report.Report {
	r := &report.Report{Kind: report.Deadlock, Parties: c.Parties, OnLock: true}
	r.Cause = fmt.Sprintf("%d goroutines wait in a circle, each for a lock that the next one holds.", len(c.Parties))
	if len(c.Parties) == 1 {
		r.Cause = "A goroutine waits for a lock that it holds itself."
	}
	r.Cause += "\nThis was still so at the end of the tests."
	if n := report.Size(e.behind(c.Parties...)); n > 0 {
		r.Cause += fmt.Sprintf(" Behind it %s stuck.", are(n))
	}
	return r
}

func (e examination) hold(holder report.Party) *report.Report {
	stuck := e.behind(holder)
	r := &report.Report{Kind: report.Leak, Parties: append([]report.Party{holder}, stuck...), OnLock: len(stuck) > 0 || onLock(holder.State)}
	r.Cause = fmt.Sprintf("A goroutine can never wake from [%s], and it holds %s.", holder.State, holder.Holds)
	if holder.State == report.Ended {
		r.Cause = fmt.Sprintf("A goroutine ended while holding %s.", holder.Holds)
	}
	if len(stuck) > 0 {
		r.Cause += fmt.Sprintf("\nBehind it %s stuck for good on a lock.", are(report.Size(stuck)))
	}
	return r
}

// leaks reports the goroutines that are left, those at the same lines together.
func (e examination) leaks(all stack.Snapshot) (reports []*report.Report) {
	wants := map[uint64]string{}
	for _, l := range e.Locks {
		for _, p := range l.Entering {
			for _, id := range p.Goroutines {
				wants[id] = l.Name
			}
		}
	}
	byPlace := map[string]*report.Report{}
	for _, id := range all.Goroutines() {
		g := all.Of(id)
		if !g.Leaked() || e.told[id] || len(g.Frames) == 0 || g.InTesting {
			continue
		}
		place := fmt.Sprint(g.State, g.Frames)
		if r := byPlace[place]; r != nil {
			r.Parties[0].Goroutines = append(r.Parties[0].Goroutines, id)
			continue
		}
		p := report.PartyOf(sys.ID(id))
		p.State, p.Stack, p.Wants = g.State, g.Frames, wants[id]
		byPlace[place] = &report.Report{Kind: report.Leak, Parties: []report.Party{p}, OnLock: p.Wants != "" || onLock(p.State)}
		reports = append(reports, byPlace[place])
	}
	for _, r := range reports {
		p := r.Parties[0]
		r.Cause = fmt.Sprintf("%s can never wake from [%s]: nothing that can still run has a way to end the wait.",
			report.Count(len(p.Goroutines), "goroutine"), p.State)
	}
	return reports
}

// onLock reports whether a state is a wait for a lock, the standard library's included.
func onLock(state string) bool { return strings.HasSuffix(state, "Lock") }

func are(n int) string {
	if n == 1 {
		return "1 goroutine is"
	}
	return fmt.Sprintf("%d goroutines are", n)
}
