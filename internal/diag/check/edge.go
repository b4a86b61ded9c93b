package check

import (
	"slices"
	"unique"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An edge is a time that someone asked for one lock while holding another.
type edge struct {
	id           sys.ID
	held, wanted Ref
	reading      bool
	heldAt, at   unique.Handle[stack.Trace]
	origin       uint64
	gates        gates
	fate         *fate // of the hold
}

// A gate is a further lock that was held at the time. Two goroutines can't both
// be behind one gate unless both are reading.
type gate struct {
	id      uint64
	written bool
}

type gates []gate

func newEdge(held, wanted use) *edge {
	return &edge{
		id: wanted.id.Principal(), held: held.lock, wanted: wanted.lock, reading: held.mode != Exclusive,
		heldAt: unique.Make(held.trace), at: unique.Make(wanted.trace), origin: originOf(held, wanted), fate: held.fate,
	}
}

func originOf(held, wanted use) uint64 { return mix(held.trace.Hash(), wanted.trace.Hash()) }

func (e *edge) Origin() uint64 { return e.origin }

func (e *edge) Gone() bool {
	from, to := vertices(e.held, e.wanted)
	return e.fate.handed.Get() || from.about.gone() || to.about.gone()
}

func (e *edge) Excludes(other *edge) bool {
	return slices.ContainsFunc(e.gates, func(g gate) bool {
		return slices.ContainsFunc(other.gates, func(o gate) bool { return g.id == o.id && (g.written || o.written) })
	})
}

func (e *edge) Covers(other *edge) bool {
	return !slices.ContainsFunc(e.gates, func(g gate) bool { return !other.gates.imply(g) })
}

func (e *edge) Meet(other *edge) *edge {
	met := *e
	met.gates = nil
	for _, g := range e.gates {
		if g.written = g.written && other.gates.imply(g); other.gates.imply(g) {
			met.gates = append(met.gates, g)
		}
	}
	return &met
}

// imply reports whether gs keep out everyone that g does.
func (gs gates) imply(g gate) bool {
	return slices.ContainsFunc(gs, func(o gate) bool { return g.id == o.id && (o.written || !g.written) })
}

func (e *edge) party() report.Party {
	p := report.PartyOf(e.id)
	p.Holds, p.Reading, p.HeldAt = e.held.name().String(), e.reading, e.heldAt.Value().Frames()
	p.Wants, p.Stack = e.wanted.name().String(), e.at.Value().Frames()
	return p
}
