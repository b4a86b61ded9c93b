package check

import (
	"slices"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A holder's newest holds get an edge to the next lock, as far back as the
// maxNesting-th that was asked for in turn. Older ones lead to it by way of those.
// They don't by way of a tried lock or one of a set, so only maxEdgesTo counts these.
const (
	maxNesting = 8
	maxEdgesTo = 256
)

// A level is what the vertices of a graph stand for.
type level uint8

const (
	byLock level = iota // or by class, for locks of different classes
	byDeclaration
)

// Want checks a call that is about to take the lock, and that may block. It is
// not for re-entry.
func (c *Checker) Want(lock Ref, id sys.ID, mode Mode) {
	var news []*novelty
	var again *use
	s := c.latch(id)
	if n := s.holders.First(hashOf(id)); n != nil {
		held := n.Value.newest.Get()
		if n.Value.inSet.Get() {
			held = n.Value.outer.Get()
		} else {
			n.Value.asked.Set(lock.place)
		}
		if held != nil {
			lock = c.identified(lock)
			// Most often there is one hold, and nothing new.
			if held.Value.older.Get() != nil || !c.knows(byLock.hash(c.identified(held.Value.lock.Get()), lock)) {
				news = c.novelties(nil, byLock, held, lock)
			}
			if lock.about.declared.Load() != nil {
				news = c.novelties(news, byDeclaration, held, lock)
			}
		}
		if mode == AnyRead {
			if n := s.find(id, lock.place, mode); n != nil && n.Value.lock.Get().id == lock.id {
				again = new(n.Value.fated())
			}
		}
	}
	s.latch.Unlock()
	if news != nil || again != nil {
		wanted := use{lock: lock, id: id, mode: mode, trace: stack.Here()}
		if c.consider(news, wanted); again != nil {
			c.recursiveRead(*again, wanted)
		}
	}
}

// A novelty is an edge that its graph may not have, or not with so few gates.
type novelty struct {
	level level
	held  use
	gates gates
	// These go in known: one once the edge is there with no gates, and the other
	// for this set of holds.
	hash, hashHere uint64
}

// novelties appends those that come of asking for wanted with newest and the
// holds before it. The caller has the latch.
func (c *Checker) novelties(news []*novelty, l level, newest *chain.Node[hold], wanted Ref) []*novelty {
	type entry struct {
		*hold
		ref Ref
	}
	var room [maxNesting]entry
	holds, here, n := room[:0], uint64(0), newest
	for nesting := 0; n != nil && len(holds) < maxEdgesTo && nesting < maxNesting; n = n.Value.older.Get() {
		e := entry{&n.Value, c.identified(n.Value.lock.Get())}
		if e.ref.id == wanted.id && wanted.id != 0 {
			return news // This is a fault of its own, or else the hold has been passed on.
		}
		holds, here = append(holds, e), mix(here, l.gate(e.ref)+uint64(e.mode.Get()))
		if e.ordered.Get() {
			nesting++
		}
	}
	// The edges of a deep nest stand for longer ones, so they must not exclude each other.
	gated := n == nil && len(holds) <= maxNesting
	if !gated {
		here = 0
	}
	for _, from := range holds {
		hash := l.hash(from.ref, wanted)
		if hash == 0 || c.knows(hash) || c.knows(mix(hash, here)) || c.handedOn(from.hold) {
			continue
		}
		next := &novelty{level: l, held: from.fated(), hash: hash, hashHere: mix(hash, here)}
		next.held.lock = from.ref
		for _, other := range holds {
			if gated && other.hold != from.hold && other.ref.id != 0 && !c.handedOn(other.hold) {
				next.gates = append(next.gates, gate{l.gate(other.ref), other.mode.Get() == Exclusive})
			}
		}
		news = append(news, next)
	}
	return news
}

// hash names the edge between two locks, and is 0 if there is none.
func (l level) hash(held, wanted Ref) uint64 {
	from, to := l.vertices(held, wanted)
	if from.id == to.id || from.id == 0 || to.id == 0 {
		return 0
	}
	return mix(from.id, to.id)
}

// A vertex is a lock, or a class or a declaration that stands for its locks.
type vertex struct {
	id    uint64
	about *about // nil for a declaration, which is never gone
}

func (l level) vertices(held, wanted Ref) (from, to vertex) {
	if l == byDeclaration {
		return vertex{id: held.about.declaration().ID}, vertex{id: wanted.about.declaration().ID}
	}
	from, to = vertex{held.id, held.about}, vertex{wanted.id, wanted.about}
	if a, b := held.about.class.Get(), wanted.about.class.Get(); a != b {
		if a != nil {
			from = vertex{a.id.Get(), a}
		}
		if b != nil {
			to = vertex{b.id.Get(), b}
		}
	}
	return from, to
}

// gate returns the id of a lock as a [gate].
func (l level) gate(lock Ref) uint64 {
	if l == byDeclaration {
		if id := lock.about.declaration().ID; id != 0 {
			return id
		}
	}
	return lock.id
}

func (c *Checker) consider(news []*novelty, wanted use) {
	for _, n := range news {
		c.aside(func() *report.Report { return c.addEdge(n, wanted) })
	}
}

// addEdge is called aside.
func (c *Checker) addEdge(n *novelty, wanted use) *report.Report {
	graph := c.graphs[n.level]
	if graph.Full() {
		for i := range c.known {
			c.known[i].StoreLight(0)
		}
	}
	from, to := n.level.vertices(n.held.lock, wanted.lock)
	e := newEdge(n.held, wanted)
	e.level, e.gates = n.level, n.gates
	cycle := graph.Add(from.id, to.id, e)
	hash := n.hashHere
	if graph.Covers(from.id, to.id, new(edge)) {
		hash = n.hash
	}
	c.remember(hash, e.fate)
	if cycle == nil || slices.ContainsFunc(cycle, (*edge).Gone) {
		return nil
	}
	return c.finding(uint64(n.level), cycle, inversion)
}

func (c *Checker) recursiveRead(held, wanted use) {
	hash := mix(wanted.lock.id, originOf(held, wanted))
	if c.knows(hash) {
		return
	}
	c.aside(func() *report.Report {
		c.remember(hash, held.fate)
		return c.finding(uint64(report.RecursiveRead), []*edge{newEdge(held, wanted)}, secondRead)
	})
}
