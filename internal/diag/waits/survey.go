package waits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A view is a census with everyone's stacks.
type view struct {
	*census
	stacks stack.Snapshot
	// steady has the holds that were also there before the stacks were taken.
	// Only of those can a missing stack mean that the holder has ended.
	steady map[holdKey]bool
	frames map[stack.Trace][]stack.Frame
}

type holdKey struct {
	place uint64
	id    sys.ID
}

// glance is a view without the stacks, which doesn't stop the world.
func (c *census) glance() view {
	return view{census: c, steady: map[holdKey]bool{}, frames: map[stack.Trace][]stack.Frame{}}
}

// look takes the stacks and then a second census, of the waits that were there
// all along. The stacks of the others are from before they began. A timed hold that
// has lasted meanwhile stays in view, though its waiters may have gone.
func (c *census) look(checker *check.Checker) view {
	v := c.glance()
	for place, s := range c.locks {
		for _, h := range s.holds {
			v.steady[holdKey{place, h.ID}] = true
		}
	}
	if len(c.locks) > 0 {
		v.stacks = allStacks()
		v.census = takeCensus(checker, c)
	}
	for place, before := range c.locks {
		if before.hold.since == 0 {
			continue
		}
		if hold := tenureOf(before.address); hold.since == before.hold.since && hold.gaveUp > 0 {
			s := v.sight(place, func() names.Lock { return before.name })
			if s.address == 0 {
				s.address, s.hold, s.holds = before.address, hold, before.holds
			}
			if s.hold.since == hold.since {
				s.miss = before.miss
			}
		}
	}
	return v
}

// holder describes h's. What the taker of a proxy's hold does now says nothing of that hold.
func (v view) holder(h check.Hold) report.Party {
	p := report.PartyOf(h.ID)
	if l, ok := v.entrant[h.ID]; ok {
		p = l.party(v.stacks)
	} else if !h.ID.IsOwner() && !h.ID.IsProxy() {
		g := v.stacks.Of(h.ID.Number())
		p.State, p.Stack = g.State, g.Frames
		if v.stacks.Lacks(h.ID.Number()) && v.steady[holdKey{h.Lock.Place, h.ID}] {
			p.State = report.Ended
		}
	}
	if v.frames[h.Trace] == nil {
		v.frames[h.Trace] = h.Trace.Frames()
	}
	p.Holds, p.Reading, p.HeldAt = h.Lock.String(), h.Reading, v.frames[h.Trace]
	p.Held = v.locks[h.Lock.Place].ageOf(h)
	return p
}

// merge makes one party of those that are at the same place in the code, except
// for those whose index is to be kept apart, and owners that are on no goroutine.
func merge(parties []report.Party, apart func(int) bool) (merged []report.Party) {
	type group struct {
		index        int
		holds, wants map[string]bool
	}
	groups := map[string]group{}
	for i, p := range parties {
		if len(p.Goroutines) == 0 || apart(i) {
			merged = append(merged, p)
			continue
		}
		key := fmt.Sprint(p.State, p.Reading, p.Holds == "", lines(p.Stack), lines(p.HeldAt))
		g, ok := groups[key]
		if !ok {
			g = group{len(merged), map[string]bool{}, map[string]bool{}}
			groups[key], merged = g, append(merged, p)
		} else {
			m := &merged[g.index]
			m.Goroutines, m.Waited = append(m.Goroutines, p.Goroutines...), max(m.Waited, p.Waited)
			m.Held = max(m.Held, p.Held)
		}
		g.holds[p.Holds], g.wants[p.Wants] = true, true
	}
	for _, g := range groups {
		m := &merged[g.index]
		slices.Sort(m.Goroutines)
		m.Goroutines = slices.Compact(m.Goroutines)
		m.Holds += andOthers(len(g.holds))
		m.Wants += andOthers(len(g.wants))
	}
	return merged
}

func andOthers(locks int) string {
	if locks == 1 {
		return ""
	}
	return " and " + report.Count(locks-1, "other lock")
}

func lines(frames []stack.Frame) string {
	var b strings.Builder
	for _, f := range frames {
		fmt.Fprintf(&b, "%s:%d\n", f.File, f.Line)
	}
	return b.String()
}

// Survey describes every lock that has waiters, or that Check knows to be held.
func Survey() *report.Scene {
	checker := check.Active()
	return takeCensus(checker, nil).look(checker).scene(checker != nil)
}

// Glance is Survey without any goroutine's stack or state. It doesn't stop the world.
func Glance() *report.Scene {
	checker := check.Active()
	return takeCensus(checker, nil).glance().scene(checker != nil)
}

func (v view) scene(checked bool) *report.Scene {
	cycles := slices.DeleteFunc(v.cycles(false), func(c *Cycle) bool { return !c.stands() })
	names.Subscribe()
	rank := map[uint64]int{}
	for _, c := range cycles {
		for _, l := range c.Links {
			rank[l.Lock.Place] = -1
		}
	}
	locks := slices.SortedFunc(maps.Values(v.locks), func(a, b *sighting) int {
		return cmp.Or(rank[a.name.Place]-rank[b.name.Place], len(b.entering)-len(a.entering),
			len(b.waiting)-len(a.waiting), cmp.Compare(a.name.Place, b.name.Place))
	})
	index := map[uint64]int{}
	for i, s := range locks {
		index[s.name.Place] = i
	}

	scene := &report.Scene{Checked: checked}
	waiters := func(links []*Link) (parties []report.Party) {
		for _, l := range links {
			parties = append(parties, l.party(v.stacks))
		}
		return merge(parties, func(i int) bool { return v.holders[links[i].Goroutine] || v.holders[links[i].ID.Principal()] })
	}
	for _, s := range locks {
		lock := report.Lock{Name: s.name.String(), Entering: waiters(s.entering), Waiting: waiters(s.waiting)}
		for i := range lock.Waiting {
			lock.Waiting[i].Wants = ""
		}
		for _, h := range s.holds {
			holder := report.Holder{Party: v.holder(h), Awaits: -1}
			if l, ok := v.entrant[h.ID]; ok {
				holder.Awaits = index[l.Lock.Place]
			}
			lock.Holders = append(lock.Holders, holder)
		}
		scene.Locks = append(scene.Locks, lock)
	}
	for _, c := range cycles {
		cycle := report.Cycle{Certain: c.certain(), Parties: c.parties(v.stacks)}
		for _, l := range c.Links {
			cycle.Locks = append(cycle.Locks, index[l.Lock.Place])
		}
		scene.Cycles = append(scene.Cycles, cycle)
	}
	return scene
}
