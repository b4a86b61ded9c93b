package waits

import (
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

// glance returns a view without the stacks, and so doesn't stop the world.
func (c *census) glance() view {
	return view{census: c, steady: map[holdKey]bool{}, frames: map[stack.Trace][]stack.Frame{}}
}

// look takes everyone's stacks and then a second census. That census keeps only the waits
// that were in c too, since the stack of a later wait is from before it began. A timed hold
// on which calls have given up stays in view while it lasts, even if its waiters have gone.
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
			s := v.sight(place, func() names.LockName { return before.name })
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

// holder describes the holder of h. A proxy gets no stack, since what the goroutine that
// took its hold does now says nothing of that hold.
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
