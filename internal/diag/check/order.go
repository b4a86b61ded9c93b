package check

import (
	"fmt"
	"hash/maphash"
	"slices"
	"unique"

	"github.com/go-synchronized/synchronized/internal/diag/names"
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

// Want checks a call that is about to take the lock, and that may block. It is
// not for re-entry.
func (c *Checker) Want(lock Ref, id sys.ID, mode Mode) {
	var news []use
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
		}
		for i, nesting := 0, 0; held != nil && i < maxEdgesTo && nesting < maxNesting; i++ {
			h := &held.Value
			if from := c.identified(h.lock.Get()); c.unknown(from, lock) && !h.handedOn() {
				news = append(news, use{from, h.id.Get(), h.mode.Get(), h.trace.Get()})
			}
			if held = h.older.Get(); h.ordered.Get() {
				nesting++
			}
		}
		if mode == AnyRead {
			if again := s.find(id, lock.place, mode); again != nil && again.Value.lock.Get().id == lock.id {
				news = append(news, again.Value.use())
			}
		}
	}
	s.latch.Unlock()
	if news != nil {
		c.consider(news, use{lock, id, mode, stack.Here()})
	}
}

// handedOn reports whether h is an Acquire hold in a table where those have
// been seen to pass to other goroutines. Its taker may well be done with it.
func (h *hold) handedOn() bool {
	return h.id.Get().IsProxy() && h.lock.Get().keyed().handed.Load() != 0
}

func (c *Checker) unknown(held, wanted Ref) bool {
	if held.id == wanted.id || held.id == 0 || wanted.id == 0 {
		return false
	}
	from, to := vertices(held, wanted)
	hash := mix(from.id, to.id)
	return c.slot(hash).Load() != hash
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

func (c *Checker) consider(held []use, wanted use) {
	for _, h := range held {
		if h.lock.id == wanted.lock.id {
			c.recursiveRead(h, wanted)
		} else {
			c.aside(func() *report.Report { return c.addEdge(h, wanted) })
		}
	}
}

// An edge is the first time that someone asked for one lock while holding another.
type edge struct {
	id           sys.ID
	held, wanted Ref
	reading      bool
	heldAt, at   unique.Handle[stack.Trace]
	origin       uint64
}

func newEdge(held, wanted use) *edge {
	return &edge{
		wanted.id.Principal(), held.lock, wanted.lock, held.mode != Exclusive,
		unique.Make(held.trace), unique.Make(wanted.trace), originOf(held, wanted),
	}
}

func originOf(held, wanted use) uint64 { return mix(held.trace.Hash(), wanted.trace.Hash()) }

func (e *edge) Origin() uint64 { return e.origin }

func (e *edge) Gone() bool {
	from, to := vertices(e.held, e.wanted)
	return from.about.gone() || to.about.gone()
}

func (e *edge) party() report.Party {
	p := report.PartyOf(e.id)
	p.Holds, p.Reading, p.HeldAt = e.held.name().String(), e.reading, e.heldAt.Value().Frames()
	p.Wants, p.Stack = e.wanted.name().String(), e.at.Value().Frames()
	return p
}

// addEdge is called aside.
func (c *Checker) addEdge(held, wanted use) *report.Report {
	from, to := vertices(held.lock, wanted.lock)
	var cycle []*edge
	if !c.graph.Has(from.id, to.id) {
		if c.graph.Full() {
			for i := range c.known {
				c.known[i].StoreLight(0)
			}
		}
		cycle = c.graph.Add(from.id, to.id, newEdge(held, wanted))
	}
	hash := mix(from.id, to.id)
	c.slot(hash).Store(hash)
	if cycle == nil || !c.first(signature(cycle)) {
		return nil
	}
	return inversion(cycle)
}

// signature is the same for cycles of one length that the same code makes, as
// it can with every pair of a million objects.
func signature(cycle []*edge) uint64 {
	var origins []uint64
	for _, e := range cycle {
		origins = append(origins, e.origin)
	}
	slices.Sort(origins)
	sum := uint64(len(cycle))
	for _, origin := range slices.Compact(origins) {
		sum = mix(sum, origin)
	}
	return sum
}

func inversion(cycle []*edge) *report.Report {
	names.Subscribe()
	r := &report.Report{Kind: report.OrderInversion}
	r.Cause = "Two locks are taken in both orders, so this code can deadlock. Take them in one order everywhere."
	if len(cycle) > 2 {
		r.Cause = fmt.Sprintf("%d locks are taken in an order that makes a circle, so this code can deadlock. "+
			"Take them in one order everywhere.", len(cycle))
	}
	if slices.ContainsFunc(cycle, func(e *edge) bool { from, _ := vertices(e.held, e.wanted); return from.id != e.held.id }) {
		r.Cause += "\nThe locks of a class count as one."
	}
	for _, e := range cycle {
		r.Parties = append(r.Parties, e.party())
	}
	return r
}

func (c *Checker) recursiveRead(held, wanted use) {
	origin := originOf(held, wanted)
	if c.slot(origin).Load() == origin {
		return
	}
	c.aside(func() *report.Report {
		if c.slot(origin).Store(origin); !c.first(origin) {
			return nil
		}
		names.Subscribe()
		// Nor is it news that other callers lead to the same lock and lines.
		p := newEdge(held, wanted).party()
		if !c.first(mix(wanted.lock.id, mix(siteHash(p.HeldAt), siteHash(p.Stack)))) {
			return nil
		}
		return &report.Report{
			Kind: report.RecursiveRead,
			Cause: "A goroutine asked for a read lock that it already holds. If a writer comes between the two calls,\n" +
				"each waits for the other. Take the read lock once, or use an RWMonitor.",
			Parties: []report.Party{p},
		}
	})
}

func siteHash(frames []stack.Frame) uint64 {
	if len(frames) == 0 {
		return 0
	}
	return maphash.Comparable(seed, frames[0])
}
