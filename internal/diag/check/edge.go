package check

import (
	"slices"
	"unique"

	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// An edge records one time that someone asked for a lock while holding another. It is a
// label of the order graph.
type edge struct {
	id           sys.ID
	held, wanted Ref
	reading      bool
	heldAt, at   unique.Handle[stack.Trace]
	origin       uint64
	alsoHeld     lockSet
	fate         *fate // of the hold
}

// A heldLock is a further lock that was held when an edge was made. Two edges that have one
// in common can't happen at once, and so can't deadlock, unless both only read it.
type heldLock struct {
	id      uint64
	written bool
}

// A lockSet is all the further locks that were held when an edge was made.
type lockSet []heldLock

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
	return slices.ContainsFunc(e.alsoHeld, func(h heldLock) bool {
		return slices.ContainsFunc(other.alsoHeld, func(o heldLock) bool { return h.id == o.id && (h.written || o.written) })
	})
}

func (e *edge) Covers(other *edge) bool {
	return !slices.ContainsFunc(e.alsoHeld, func(h heldLock) bool { return !other.alsoHeld.imply(h) })
}

func (e *edge) Meet(other *edge) *edge {
	met := *e
	met.alsoHeld = nil
	for _, h := range e.alsoHeld {
		h.written = h.written && other.alsoHeld.imply(h)
		if other.alsoHeld.imply(h) {
			met.alsoHeld = append(met.alsoHeld, h)
		}
	}
	return &met
}

// imply reports whether holding set keeps out everyone that holding h does.
func (set lockSet) imply(h heldLock) bool {
	return slices.ContainsFunc(set, func(o heldLock) bool { return h.id == o.id && (o.written || !h.written) })
}

func (e *edge) party() report.Party {
	p := report.PartyOf(e.id)
	p.Holds, p.Reading, p.HeldAt = e.held.name().String(), e.reading, e.heldAt.Value().Frames()
	p.Wants, p.Stack = e.wanted.name().String(), e.at.Value().Frames()
	return p
}
