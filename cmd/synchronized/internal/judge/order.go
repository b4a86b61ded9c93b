package judge

import (
	"fmt"
	"slices"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"github.com/go-synchronized/synchronized/internal/diag/order"
)

// A nest is a goroutine's asking for one lock while it holds others.
type nest struct {
	goroutine, test uint64
	deep            bool // it has older holds than these
	wanted          use
	holds           []use // newest first
}

func decodeNest(d *decoder) *nest {
	n := &nest{goroutine: d.number(), test: d.number(), deep: d.flag(), wanted: d.use()}
	for count := d.number(); count > 0 && !d.short; count-- {
		n.holds = append(n.holds, d.use())
	}
	return n
}

// maxEdges bounds a graph, and maxGated the holds of a nest that may excuse a cycle.
const (
	maxEdges = 1 << 15
	maxGated = 8
)

type orders struct {
	byLock *order.Graph[*edge]
	// handed has the stacks of holds that another goroutine has released. What the taker of
	// such a hold locks next is in no order with it.
	handed map[uint64]bool
	// distinct has one nest for each set of stacks, for the order of declarations.
	distinct []*nest
	seen     map[uint64]bool
	// tests has those that have nested each pair of locks. The graph tells of a cycle once, so
	// without these a report would name whichever test came first.
	tests  map[[2]uint64][]uint64
	cycles map[*Report][]*edge
}

func newOrders() orders {
	return orders{
		byLock: order.New[*edge](maxEdges), handed: map[uint64]bool{}, seen: map[uint64]bool{},
		tests: map[[2]uint64][]uint64{}, cycles: map[*Report][]*edge{},
	}
}

// An edge is one hold of a nest.
type edge struct {
	*nest
	held   use
	gates  []gate
	handed map[uint64]bool
}

// A gate is a further lock that was held at the time. Two goroutines can't both be behind
// one gate unless both are reading.
type gate struct {
	id      uint64
	written bool
}

func (e *edge) Gone() bool     { return e.handed[e.held.stack.id] }
func (e *edge) Origin() uint64 { return e.held.stack.id*31 + e.wanted.stack.id }

func (e *edge) Excludes(other *edge) bool {
	return slices.ContainsFunc(e.gates, func(g gate) bool { return other.behind(gate{g.id, !g.written}) })
}

func (e *edge) Covers(other *edge) bool {
	return !slices.ContainsFunc(e.gates, func(g gate) bool { return !other.behind(g) })
}

func (e *edge) Meet(other *edge) *edge {
	met := *e
	met.gates = nil
	for _, g := range e.gates {
		if other.behind(gate{id: g.id}) {
			met.gates = append(met.gates, gate{g.id, g.written && other.behind(g)})
		}
	}
	return &met
}

// behind reports whether e's gates keep out everyone that g does.
func (e *edge) behind(g gate) bool {
	return slices.ContainsFunc(e.gates, func(own gate) bool { return own.id == g.id && (own.written || !g.written) })
}

// isStandards reports whether the standard library took both locks, within one call of the user's.
func (e *edge) isStandards() bool {
	held, wanted := e.held.stack, e.wanted.stack
	a, b := users(held.frames()), users(wanted.frames())
	return held.taker().Standard && wanted.taker().Standard && (b == nil || a != nil && a[0] == b[0])
}

func (p *Process) nested(n *nest) {
	p.locks.note(n.wanted)
	key, byUser := n.wanted.stack.id+n.test, false
	for _, h := range n.holds {
		p.locks.note(h)
		key, byUser = key*31+h.stack.id, byUser || !h.stack.taker().Standard
		pair := [2]uint64{h.id, n.wanted.id}
		if tests := p.order.tests[pair]; !slices.Contains(tests, n.test) && (tests != nil || len(p.order.tests) < maxEdges) {
			p.order.tests[pair] = append(tests, n.test)
		}
		if h.id == n.wanted.id && h.key() == n.wanted.key() {
			p.askedAgain(n, h)
			return
		}
	}
	if byUser && !n.wanted.stack.taker().Standard && !p.order.seen[key] && len(p.order.distinct) < maxEdges {
		p.order.seen[key], p.order.distinct = true, append(p.order.distinct, n)
	}
	p.addEdges(p.order.byLock, n, p.lockVertices, false)
}

// askedAgain reports a second read lock. Any other second asking is a deadlock or a hold
// that was passed on, and only a scene can tell which.
func (p *Process) askedAgain(n *nest, held use) {
	e := &edge{nest: n, held: held, handed: p.order.handed}
	if !held.is(wire.Read) || !n.wanted.is(wire.Read) || held.is(wire.Library) || e.Gone() || e.isStandards() {
		return
	}
	p.report(&Report{
		Kind: RecursiveRead, Parties: []Party{p.party(e)}, withdrawn: e.Gone,
		Cause: "A goroutine asked for a read lock that it already holds. If a writer comes between the two calls,\n" +
			"each waits for the other. Take the read lock once, or use an RWMonitor.",
	})
}

// lockVertices lets a class of the library's stand for its locks, except among themselves.
func (p *Process) lockVertices(held, wanted use) (from, to uint64) {
	var classes [2]uint64
	ids := [2]uint64{held.id, wanted.id}
	for i, u := range [2]use{held, wanted} {
		if u.is(wire.Library) {
			classes[i] = p.locks.library[u.id].class
		}
	}
	for i, class := range classes {
		if class != 0 && classes[0] != classes[1] {
			ids[i] = class
		}
	}
	return ids[0], ids[1]
}

// orderDeclarations checks the order again, with all locks of one declaration counted as one.
func (p *Process) orderDeclarations() {
	if len(p.order.distinct) < 2 {
		return
	}
	graph := order.New[*edge](maxEdges)
	vertex := func(u use) uint64 {
		if u.stack.taker().Standard {
			return 0
		}
		return p.declaration(u).ID
	}
	for _, n := range p.order.distinct {
		p.addEdges(graph, n, func(held, wanted use) (from, to uint64) { return vertex(held), vertex(wanted) }, true)
	}
}

func (p *Process) addEdges(graph *order.Graph[*edge], n *nest, vertices func(held, wanted use) (from, to uint64), possible bool) {
	// The edges of a deep nest stand for longer ones, so they must not exclude each other.
	gated := !n.deep && len(n.holds) <= maxGated
	for i, h := range n.holds {
		e := &edge{nest: n, held: h, handed: p.order.handed}
		from, to := vertices(h, n.wanted)
		if from == to || from == 0 || to == 0 || e.Gone() {
			continue
		}
		for j, other := range n.holds {
			if !gated || j == i || p.order.handed[other.stack.id] {
				continue
			}
			id := other.id
			if declaration, _ := vertices(other, other); declaration != 0 {
				id = declaration
			}
			e.gates = append(e.gates, gate{id, !other.is(wire.Read)})
		}
		cycle := graph.Add(from, to, e)
		if cycle != nil {
			p.inversion(cycle, possible)
		}
	}
}

func (p *Process) inversion(cycle []*edge, possible bool) {
	// The library reports a cycle of its own locks itself, and knows more about them.
	others := slices.ContainsFunc(cycle, func(e *edge) bool { return !e.held.is(wire.Library) })
	users := slices.ContainsFunc(cycle, func(e *edge) bool { return !e.isStandards() })
	if !others || !users {
		return
	}
	r := &Report{Kind: Inversion, Possible: possible, withdrawn: func() bool { return slices.ContainsFunc(cycle, (*edge).Gone) }}
	for _, e := range cycle {
		r.Parties = append(r.Parties, p.party(e))
		r.Declarations = append(r.Declarations, p.declaration(e.held).Name)
	}
	slices.Sort(r.Declarations)
	r.Cause = "Two locks are taken in both orders"
	if len(cycle) > 2 {
		r.Cause = fmt.Sprintf("%d locks are taken in an order that makes a circle", len(cycle))
	}
	if possible {
		r.Cause += ", counting all that have one declaration as one.\n" +
			"A deadlock is only possible: it takes these lines meeting on the same objects, which this run did not show."
	} else {
		r.Cause += ", so this code may deadlock. Take them in one order everywhere.\n" +
			"No common lock keeps the sides apart. A channel may, which this check can't see."
	}
	p.report(r)
	if len(p.order.cycles) < maxEdges && !possible {
		p.order.cycles[r] = cycle
	}
}

// nameAllTests adds to each inversion the tests that nested its locks after it was reported.
func (p *Process) nameAllTests() {
	for r, cycle := range p.order.cycles {
		for _, e := range cycle {
			p.addTests(r, p.order.tests[[2]uint64{e.held.id, e.wanted.id}])
		}
	}
}

func (p *Process) party(e *edge) Party {
	return Party{
		Goroutines: []uint64{e.goroutine}, tests: []uint64{e.test}, verbs: [2]string{"held", "and then asked for"},
		Holds: p.name(e.held), Reading: e.held.is(wire.Read), HeldAt: e.held.stack.frames(),
		Wants: p.name(e.wanted), Stack: e.wanted.stack.frames(),
	}
}
