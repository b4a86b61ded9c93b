package check

import (
	"slices"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Each of a holder's newest holds gets an edge to the lock that it asks for next. Older
// holds need none, since the graph leads from them to the newer ones. So the walk back
// stops after maxNesting holds that the graph leads to in that way. It doesn't lead to a
// lock that was tried or was taken in a set, so those count only towards maxEdgesTo.
const (
	maxNesting = 8
	maxEdgesTo = 256
)

// Want checks a call that is about to take the lock, and that may block. It is
// not for re-entry.
func (c *Checker) Want(lock Ref, id sys.ID, mode Mode) {
	c.tellWant(lock, id, mode)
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
			if held.Value.older.Get() != nil || !c.knows(edgeHash(c.identified(held.Value.lock.Get()), lock)) {
				news = c.novelties(held, lock)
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
		c.consider(news, wanted)
		if again != nil {
			c.recursiveRead(*again, wanted)
		}
	}
}

// A novelty is an edge that the graph may lack, or may have only with more locks held
// beside it.
type novelty struct {
	held     use
	alsoHeld lockSet
	// One of these goes in Checker.known: hash once the graph has the edge with no other
	// lock held, and otherwise hashHere, which also covers this set of holds.
	hash, hashHere uint64
}

// novelties returns the novelties that come of asking for wanted while holding newest and
// the holds before it. The caller has the latch.
func (c *Checker) novelties(newest *chain.Node[hold], wanted Ref) (news []*novelty) {
	type entry struct {
		*hold
		ref Ref
	}
	var room [maxNesting]entry
	holds, here, n := room[:0], uint64(0), newest
	for nesting := 0; n != nil && len(holds) < maxEdgesTo && nesting < maxNesting; n = n.Value.older.Get() {
		e := entry{&n.Value, c.identified(n.Value.lock.Get())}
		if e.ref.id == wanted.id && wanted.id != 0 {
			return nil // This is a fault of its own, or else the hold has been passed on.
		}
		holds, here = append(holds, e), mix(here, e.ref.id+uint64(e.mode.Get()))
		if e.ordered.Get() {
			nesting++
		}
	}
	// The edges of a deep nest stand for longer ones, so they must not exclude each other.
	shallow := n == nil && len(holds) <= maxNesting
	if !shallow {
		here = 0
	}
	for _, from := range holds {
		hash := edgeHash(from.ref, wanted)
		if hash == 0 || c.knows(hash) || c.knows(mix(hash, here)) || c.handedOn(from.hold) {
			continue
		}
		next := &novelty{held: from.fated(), hash: hash, hashHere: mix(hash, here)}
		next.held.lock = from.ref
		for _, other := range holds {
			if shallow && other.hold != from.hold && other.ref.id != 0 && !c.handedOn(other.hold) {
				next.alsoHeld = append(next.alsoHeld, heldLock{other.ref.id, other.mode.Get() == Exclusive})
			}
		}
		news = append(news, next)
	}
	return news
}

// edgeHash names the edge between two locks, and is 0 if there is none.
func edgeHash(held, wanted Ref) uint64 {
	from, to := vertices(held, wanted)
	if from.id == to.id || from.id == 0 || to.id == 0 {
		return 0
	}
	return mix(from.id, to.id)
}

// A vertex is a lock, or a class that stands for its locks.
type vertex struct {
	id    uint64
	about *about
}

func vertices(held, wanted Ref) (from, to vertex) {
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

func (c *Checker) consider(news []*novelty, wanted use) {
	for _, n := range news {
		c.aside(func() *report.Report { return c.addEdge(n, wanted) })
	}
}

// addEdge adds n to the graph, and returns the report on a cycle that it closes, or nil. It
// is called aside.
func (c *Checker) addEdge(n *novelty, wanted use) *report.Report {
	graph := c.graph
	if graph.Full() {
		for i := range c.known {
			c.known[i].StoreLight(0)
		}
	}
	from, to := vertices(n.held.lock, wanted.lock)
	e := newEdge(n.held, wanted)
	e.alsoHeld = n.alsoHeld
	cycle := graph.Add(from.id, to.id, e)
	hash := n.hashHere
	if graph.Covers(from.id, to.id, new(edge)) {
		hash = n.hash
	}
	c.remember(hash, e.fate)
	if cycle == nil || slices.ContainsFunc(cycle, (*edge).Gone) {
		return nil
	}
	return c.finding(uint64(report.OrderInversion), cycle, inversion)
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
