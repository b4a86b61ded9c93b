package waits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
	"unsafe"
	"weak"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A watch times one wait for a lock, while Check is on.
type watch struct {
	since    sys.Cell[time.Duration]
	site     sys.Cell[uint64] // the hash of the trace at which it was queued
	timer    sys.Cell[*time.Timer]
	ended    sys.Uint64
	reported sys.Cell[bool] // guarded by stalls
}

// Queue marks w, which must be the Waiter of a [Wait], as in line for its lock.
// The caller holds the queue's latch.
func Queue(w *park.Waiter) {
	// Not a light store: whoever takes the lock after w has looked for its holder
	// must find w in line.
	w.Queued.Store(1)
	if check.Active() != nil {
		(*Wait)(unsafe.Pointer(w)).startWatch()
	}
}

func (w *Wait) startWatch() {
	if sys.InBubble() {
		return
	}
	t, goroutine, after := new(watch), w.goroutine.Get(), stallAfter()
	t.since.Set(sys.Now())
	t.site.Set(stack.Here().Hash())
	w.watch.Store(t)
	t.timer.Set(time.AfterFunc(after, func() {
		if r := t.overdue(goroutine, after); r != nil {
			r.Deliver()
		}
	}))
	sys.RaceRelease(unsafe.Pointer(t)) // A notifier starts it, and the waiter stops it.
}

func (w *Wait) watched() *watch {
	if sys.Exploring {
		return nil
	}
	return w.watch.Load()
}

func (t *watch) stop() {
	sys.RaceAcquire(unsafe.Pointer(t))
	t.timer.Get().Stop()
	t.ended.Store(1)
}

// age returns 0 for a wait that has no watch, or if the caller's clock is fake.
func (t *watch) age() time.Duration {
	if t == nil || sys.InBubble() {
		return 0
	}
	return sys.Now() - t.since.Get()
}

// stalls remembers the waits that have been reported, by cause. While any of
// them lasts, another with that cause is no news, and doesn't stop the world.
var stalls struct {
	sync.Mutex
	checker weak.Pointer[check.Checker]
	byCause map[uint64][]*watch
}

// takenAt is the same for locks that their holders took at the same places, and
// 0 if none of those is known.
func takenAt(holds []check.Hold) (cause uint64) {
	for _, h := range holds {
		if h.Trace[0] != 0 {
			cause = max(cause, h.Trace.Hash())
		}
	}
	return cause
}

// cause is the same for waits that one report can speak for. For want of where
// the lock was taken, it goes by where it was asked for.
func (t *watch) cause(takenAt uint64) uint64 { return cmp.Or(takenAt, t.site.Get()) }

func ongoing(cause uint64) bool {
	waits := stalls.byCause[cause]
	for len(waits) > 0 && waits[0].ended.Load() != 0 {
		waits = waits[1:]
	}
	if stalls.byCause[cause] = waits; len(waits) == 0 {
		delete(stalls.byCause, cause)
	}
	return len(waits) > 0
}

func (t *watch) blame(cause uint64) {
	t.reported.Set(true)
	waits := stalls.byCause[cause]
	if len(waits) == cap(waits) {
		waits = slices.DeleteFunc(waits, func(t *watch) bool { return t.ended.Load() != 0 })
		waits = slices.Grow(waits, len(waits))
	}
	stalls.byCause[cause] = append(waits, t)
}

// overdue returns the report on t's wait, which has lasted for after, and on
// all the others that are due. It returns nil if there is nothing new to say.
func (t *watch) overdue(goroutine sys.ID, after time.Duration) *report.Report {
	stalls.Lock()
	defer stalls.Unlock()
	checker := check.Active()
	l, ok := waitOf(goroutine, true)
	if checker == nil || !ok || l.watch != t || t.reported.Get() {
		return nil
	}
	if stalls.checker.Value() != checker {
		stalls.checker, stalls.byCause = weak.Make(checker), map[uint64][]*watch{}
	}
	place := l.Lock.Place
	var holds []check.Hold
	if h, ok := checker.HoldOf(place, l.target.Lock.Holder()); ok {
		holds = append(holds, h)
	} else {
		holds = checker.Holds(place)
	}
	if cause := t.cause(takenAt(holds)); ongoing(cause) {
		t.blame(cause)
		return nil
	}
	for cause := range stalls.byCause {
		ongoing(cause) // This forgets those that are over.
	}

	v := takeCensus(checker, nil).look(checker)
	locks := v.stalled(after)
	for _, s := range locks {
		for t, cause := range s.unreported {
			t.blame(cause)
		}
	}
	if len(locks) == 0 {
		return nil
	}
	return v.stallReport(locks)
}

// unreported yields the timed waits that no report has named, with their causes.
func (s *sighting) unreported(yield func(*watch, uint64) bool) {
	at := takenAt(s.holds)
	for _, l := range s.entering {
		if t := l.watch; t != nil && !t.reported.Get() && !yield(t, t.cause(at)) {
			return
		}
	}
}

// stalled returns the locks that have an overdue wait, those that soon will for
// the same cause, and those that any of their holders wait for.
func (c census) stalled(after time.Duration) (locks []*sighting) {
	due := map[uint64]bool{}
	for _, s := range c.locks {
		for t, cause := range s.unreported {
			if t.age() >= after {
				due[cause] = true
			}
		}
	}
	taken := map[*sighting]bool{}
	for _, place := range slices.Sorted(maps.Keys(c.locks)) {
		s := c.locks[place]
		for t, cause := range s.unreported {
			if t.age() > after/2 && due[cause] {
				locks, taken[s] = append(locks, s), true
				break
			}
		}
	}
	for i := 0; i < len(locks); i++ {
		for _, h := range locks[i].holds {
			if l, ok := c.entrant[h.ID.Principal()]; ok && !taken[c.locks[l.Lock.Place]] {
				s := c.locks[l.Lock.Place]
				locks, taken[s] = append(locks, s), true
			}
		}
	}
	return locks
}

func (v view) stallReport(locks []*sighting) *report.Report {
	var causes, between, waiters []report.Party
	holders := map[sys.ID]bool{}
	for _, s := range locks {
		for _, h := range s.holds {
			holders[h.ID.Principal()] = true
			if p := v.holder(h); p.Wants == "" {
				causes = append(causes, p)
			} else {
				between = append(between, p)
			}
		}
	}
	stuck, longest := 0, time.Duration(0)
	for _, s := range locks {
		for _, l := range s.entering {
			stuck, longest = stuck+1, max(longest, l.watch.age())
			if !holders[l.ID.Principal()] {
				waiters = append(waiters, l.party(v.stacks))
			}
		}
	}
	r := &report.Report{Kind: report.Stall, Parties: merge(slices.Concat(causes, between, waiters), func(int) bool { return false })}
	r.Cause = fmt.Sprintf("%s stuck for up to %v on %s%s.\n", report.Count(stuck, "goroutine"), report.Round(longest),
		locks[0].name, andOthers(len(locks)))
	switch {
	case len(causes) > 0:
		r.Cause += culprit(r.Parties[0])
	case len(between) > 0:
		r.Cause += "Every known holder is itself waiting for a lock."
	default:
		r.Cause += "No holder is known: the lock was taken before Check was on, or its read holds pass between goroutines."
	}
	return r
}

func culprit(holder report.Party) string {
	held := "The way is blocked by " + holder.Who()
	switch {
	case holder.State == report.Ended:
		return held + ", which ended without unlocking."
	case len(holder.Stack) == 0:
		return held + "."
	}
	// A line in the function that took the lock says more than one in package net.
	at := holder.Stack[0]
	if len(holder.HeldAt) > 0 {
		taker := func(f stack.Frame) bool { return f.Function == holder.HeldAt[0].Function }
		at = holder.Stack[max(slices.IndexFunc(holder.Stack, taker), 0)]
	}
	return fmt.Sprintf("%s, now in [%s] at %s:%d.", held, holder.State, at.File, at.Line)
}
