package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A scene is where every goroutine is, and which locks are held, at one instant.
type scene struct {
	flags      uint64
	goroutines []*goroutine
	holds      []*hold

	// These are worked out by link.
	byID    map[uint64]*goroutine
	holders map[lockKey][]*hold
	waiters map[lockKey][]*goroutine
}

type goroutine struct {
	id, test      uint64
	state         string
	flags         uint64
	stack, origin *stack
	waited        time.Duration
	wanted        use

	entering bool // it is blocked on wanted, and can't give up
	holds    []*hold
}

type hold struct {
	owner, test uint64
	age         time.Duration
	use
}

func (s *scene) decode(kind uint64, d *decoder) func() {
	switch kind {
	case wire.Goroutine:
		g := &goroutine{
			id: d.number(), test: d.number(), state: d.text(), flags: d.number(),
			stack: d.stack(), origin: d.stack(), waited: d.duration(), wanted: d.use(),
		}
		return func() { s.goroutines = append(s.goroutines, g) }
	case wire.Hold:
		h := &hold{d.number(), d.number(), d.duration(), d.use()}
		return func() { s.holds = append(s.holds, h) }
	}
	flags := d.number()
	return func() { *s = scene{flags: flags} }
}

func (s *scene) link() {
	s.byID, s.holders, s.waiters = map[uint64]*goroutine{}, map[lockKey][]*hold{}, map[lockKey][]*goroutine{}
	slices.SortFunc(s.goroutines, func(a, b *goroutine) int { return cmp.Compare(a.id, b.id) })
	slices.SortFunc(s.holds, func(a, b *hold) int {
		return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.stack.taker().pc, b.stack.taker().pc))
	})
	for _, g := range s.goroutines {
		s.byID[g.id] = g
		g.entering = g.flags&wire.Blocked != 0 && g.wanted.place != 0
		if call := g.stack.libraryCall(); call != "" {
			g.state = call
		}
		if g.wanted.is(wire.Library) { // The library doesn't say when a call gives up.
			g.entering = g.entering && slices.Equal(top(g.stack.frames()), top(g.wanted.stack.frames())) && !strings.Contains(g.state, "Context")
		}
		if g.entering {
			s.waiters[g.wanted.key()] = append(s.waiters[g.wanted.key()], g)
		}
	}
	for _, h := range s.holds {
		s.holders[h.key()] = append(s.holders[h.key()], h)
		if g := s.byID[h.owner]; g != nil {
			g.holds = append(g.holds, h)
		}
	}
}

func (g *goroutine) leaked() bool { return g.flags&wire.Leaked != 0 }

// frames returns g's stack, and then its go statement.
func (g *goroutine) frames() []Frame {
	frames := slices.Clone(g.stack.frames())
	for _, f := range g.origin.frames() {
		f.Function = createdBy + f.Function
		frames = append(frames, f)
	}
	if own := users(frames); own != nil && !g.entering && !strings.HasPrefix(own[0].Function, createdBy) {
		return own // The inside of a call such as time.Sleep says nothing.
	}
	return frames
}

// A blocker is a goroutine that is in another's way, with the hold by which it is. A writer
// that waits for readers keeps new readers out, and has none.
type blocker struct {
	*goroutine
	by *hold
}

func (p *Process) blockers(g *goroutine) (all []blocker) {
	if !g.entering {
		return nil
	}
	s, reading := &p.scene, g.wanted.is(wire.Read)
	for _, h := range s.holders[g.wanted.key()] {
		if owner := s.byID[h.owner]; owner != nil && !p.passes(h) && !(reading && h.is(wire.Read)) {
			all = append(all, blocker{owner, h})
		}
	}
	if reading && all == nil {
		for _, w := range s.waiters[g.wanted.key()] {
			if !w.wanted.is(wire.Read) && w.state != "sync.Mutex.Lock" { // That one is behind another writer.
				return []blocker{{w, nil}}
			}
		}
	}
	return all
}

// passes reports whether h is meant for another goroutine to release.
func (p *Process) passes(h *hold) bool { return h.is(wire.Passes) || p.order.handed[h.stack.id] }

// cycles returns circles of goroutines, in which each is in the way of the one before it.
func (p *Process) cycles() (cycles [][]blocker) {
	const finished = -1
	depth := map[*goroutine]int{}
	var path []blocker
	var visit func(b blocker)
	visit = func(b blocker) {
		if d := depth[b.goroutine]; d > 0 {
			cycles = append(cycles, append([]blocker{b}, path[d:]...))
			return
		} else if d == finished {
			return
		}
		path = append(path, b)
		depth[b.goroutine] = len(path)
		for _, next := range p.blockers(b.goroutine) {
			visit(next)
		}
		path, depth[b.goroutine] = path[:len(path)-1], finished
	}
	for _, g := range p.scene.goroutines {
		visit(blocker{goroutine: g})
	}
	return cycles
}

// behind returns those who wait for these holds, and for their holds in turn, and adds them to seen.
func (s *scene) behind(holds []*hold, seen map[uint64]bool) (stuck []*goroutine) {
	locks := map[lockKey]bool{}
	for holds = slices.Clone(holds); len(holds) > 0; holds = holds[1:] {
		if key := holds[0].key(); !locks[key] {
			locks[key] = true
			for _, g := range s.waiters[key] {
				if !seen[g.id] {
					seen[g.id], stuck, holds = true, append(stuck, g), append(holds, g.holds...)
				}
			}
		}
	}
	return stuck
}

// lockName names the lock of u, by any of the lines that hold it or wait for it.
func (p *Process) lockName(u use) string {
	var others []*stack
	for _, h := range p.scene.holders[u.key()] {
		others = append(others, h.stack)
		u.id = cmp.Or(u.id, h.id)
	}
	for _, g := range p.scene.waiters[u.key()] {
		others = append(others, g.wanted.stack)
	}
	return p.name(u, others[:min(len(others), 4)]...)
}

// partyOf describes a goroutine, its hold, or both.
func (p *Process) partyOf(g *goroutine, h *hold) (party Party) {
	if h != nil {
		party = Party{
			Goroutines: []uint64{h.owner}, tests: []uint64{h.test}, State: ended,
			Holds: p.lockName(h.use), Reading: h.is(wire.Read), HeldAt: h.stack.frames(), Held: h.age,
		}
	}
	if g != nil {
		party.Goroutines, party.State, party.Stack = []uint64{g.id}, g.state, g.frames()
		party.tests = append(party.tests, g.test)
		if g.entering {
			party.Wants, party.Waited = p.lockName(g.wanted), g.waited
		}
	}
	return party
}

// parties makes one party of the goroutines that are at the same lines.
func (p *Process) parties(goroutines []*goroutine) (parties []Party) {
	index := map[string]int{}
	for _, g := range goroutines {
		place := fmt.Sprint(g.state, g.stack.id, g.origin.id)
		i, ok := index[place]
		if !ok {
			index[place], parties = len(parties), append(parties, p.partyOf(g, nil))
			continue
		}
		parties[i].Goroutines, parties[i].tests = append(parties[i].Goroutines, g.id), append(parties[i].tests, g.test)
	}
	return parties
}
