// Package order is the lock-order graph: a plain data structure that knows
// nothing of locks, and that its caller must guard.
//
// The graph has no cycle, since an edge that would close one is kept aside.
// So its vertices can be ranked such that every edge leads upwards,
// and a new edge that does needs no search. For any other, the search runs from
// both ends in turn and stops when either runs out, so a vertex with a million
// neighbours costs nothing to join to a fresh one. The side that ran out has no
// edge from, or to, the rest, and so moves to that end of the ranking.
package order

import (
	"cmp"
	"slices"
)

// A Label is what the caller knows about one way in which an edge came about.
type Label[L any] interface {
	// Gone reports whether it has ceased to count. It never turns false again.
	Gone() bool
	// Origin is the same for labels that come from the same code.
	Origin() uint64
	// Excludes reports whether the two can't be part of one cycle.
	Excludes(L) bool
	// Covers reports whether the other label excludes all that this one does.
	Covers(L) bool
	// Meet returns a label like this one that covers both.
	Meet(L) L
}

// A Graph holds up to a fixed number of edges.
type Graph[L Label[L]] struct {
	limit    int
	byAge    []*edge[L]
	edges    map[[2]uint64]*edge[L]
	vertices map[uint64]*vertex[L]

	excused         int   // edges in that state
	lowest, highest int64 // of the ranks given out
	searches        uint64
	steps           int // edges that searches have followed
}

type edge[L Label[L]] struct {
	ends   [2]*vertex[L]
	labels []L // none covers another
	state  state
}

type state uint8

const (
	ranked  state = iota // it leads upwards
	excused              // it closes a cycle, but one whose labels exclude each other
	retired              // it has closed a cycle that was returned, or is gone
)

// maxLabels is how many labels an edge keeps apart.
const maxLabels = 4

// Arrays of two are indexed by the end of an edge. A search towards the head
// follows edges forwards.
const tail, head = 0, 1

type vertex[L Label[L]] struct {
	id    uint64
	rank  int64
	edges [2][]*edge[L] // by the end that is the other vertex
	// The last search that reached the vertex in each direction, and the way it came.
	reached [2]uint64
	via     [2]*edge[L]
}

// New returns a graph of at most limit edges.
func New[L Label[L]](limit int) *Graph[L] {
	return &Graph[L]{limit: limit, edges: map[[2]uint64]*edge[L]{}, vertices: map[uint64]*vertex[L]{}}
}

// Covers reports whether the edge has a label that covers this one.
func (g *Graph[L]) Covers(from, to uint64, label L) bool {
	e := g.edges[[2]uint64{from, to}]
	return e != nil && slices.ContainsFunc(e.labels, func(l L) bool { return l.Covers(label) && !l.Gone() })
}

// Full reports whether adding an edge will make the graph forget others.
func (g *Graph[L]) Full() bool { return len(g.byAge) >= g.limit }

// Add gives a label to the edge between two different vertices. If that makes a
// cycle of labels of which none excludes another, it returns them, the new one first.
func (g *Graph[L]) Add(from, to uint64, label L) (cycle []L) {
	if g.Covers(from, to, label) {
		return nil
	}
	e := g.edges[[2]uint64{from, to}]
	if e != nil && !e.gone() {
		label = e.widen(label)
	} else {
		if g.Full() {
			g.prune()
		}
		e = &edge[L]{ends: g.ends(from, to), labels: []L{label}}
		path := g.rank(e)
		if path != nil {
			cycle, e.state = along(path, label), retired
			if cycle == nil {
				e.state = excused
			}
		}
		g.byAge = append(g.byAge, e)
		g.link(e)
	}
	if e.state != retired || len(cycle) > 2 {
		if shortest := g.detour(e, label); shortest != nil {
			return shortest
		}
	}
	return cycle
}

// rank makes e lead upwards, or else returns a path from its head to its tail.
func (g *Graph[L]) rank(e *edge[L]) []*edge[L] {
	for e.ends[tail].rank >= e.ends[head].rank {
		path := g.search(e)
		if i := slices.IndexFunc(path, (*edge[L]).gone); i >= 0 {
			path[i].state = retired
		} else if path != nil {
			return path
		}
	}
	return nil
}

func (e *edge[L]) gone() bool {
	return !slices.ContainsFunc(e.labels, func(l L) bool { return !l.Gone() })
}

func (e *edge[L]) origin() uint64 { return e.labels[0].Origin() }

// widen adds a label, and returns it as it is kept.
func (e *edge[L]) widen(label L) L {
	e.labels = slices.DeleteFunc(e.labels, func(l L) bool { return label.Covers(l) || l.Gone() })
	if len(e.labels) == maxLabels {
		return e.widen(label.Meet(e.labels[maxLabels-1]))
	}
	e.labels = append(e.labels, label)
	return label
}

// ends finds two vertices. It ranks a new one next to the other, so that it
// fits between that and most others.
func (g *Graph[L]) ends(from, to uint64) [2]*vertex[L] {
	t, h := g.vertices[from], g.vertices[to]
	if t == nil {
		t = (&vertex[L]{id: from})
		if h != nil {
			t.rank = h.rank - 1
		}
	}
	if h == nil {
		h = &vertex[L]{id: to, rank: t.rank + 1}
	}
	g.lowest, g.highest = min(g.lowest, t.rank), max(g.highest, h.rank)
	return [2]*vertex[L]{t, h}
}

// outermost returns a rank well below all others for tail, and well above for head.
func (g *Graph[L]) outermost(end int) int64 {
	const room = 64
	if end == tail {
		g.lowest -= room
		return g.lowest
	}
	g.highest += room
	return g.highest
}

func (g *Graph[L]) link(e *edge[L]) {
	if e.state == excused {
		g.excused++
	}
	g.edges[[2]uint64{e.ends[tail].id, e.ends[head].id}] = e
	for end, v := range e.ends {
		g.vertices[v.id] = v
		if e.state != retired {
			v.edges[1-end] = append(v.edges[1-end], e)
		}
	}
}

// prune forgets the edges that are gone, and more until half the room is free.
// Those come from the origins that have the most, oldest first, so that a flood
// of short-lived locks doesn't wash out what is known about the others.
func (g *Graph[L]) prune() {
	live := slices.DeleteFunc(g.byAge, (*edge[L]).gone)
	newer, seen := make(map[*edge[L]]int, len(live)), map[uint64]int{}
	for _, e := range slices.Backward(live) {
		newer[e] = seen[e.origin()]
		seen[e.origin()]++
	}
	if keep := g.limit / 2; len(live) > keep {
		// Each origin keeps its newest edges, up to the largest quota that fits.
		atDepth := make([]int, len(live))
		for _, depth := range newer {
			atDepth[depth]++
		}
		quota := 1
		for kept := atDepth[0]; kept+atDepth[quota] <= keep; quota++ {
			kept += atDepth[quota]
		}
		live = slices.DeleteFunc(live, func(e *edge[L]) bool { return newer[e] >= quota })
		live = slices.Delete(live, 0, max(len(live)-keep, 0))
	}

	for _, v := range g.vertices {
		*v = vertex[L]{id: v.id, rank: v.rank}
	}
	clear(g.vertices)
	clear(g.edges)
	g.byAge, g.excused = live, 0
	for _, e := range live {
		g.link(e)
	}
}

// A side is a breadth-first search in one direction.
type side[L Label[L]] struct {
	reached      []*vertex[L]
	vertex, edge int // the next of reached to leave, and by which of its edges
}

// search returns a path from the head of e to its tail. If there is none, it
// changes the ranks so that e leads upwards.
func (g *Graph[L]) search(e *edge[L]) (path []*edge[L]) {
	g.searches++
	var sides [2]side[L]
	for end, v := range e.ends {
		v.reached[end], v.via[end] = g.searches, nil
		sides[end].reached = []*vertex[L]{v}
	}
	for end := tail; ; end = 1 - end {
		g.steps++
		s := &sides[end]
		next := s.next(end)
		if next == nil {
			g.moveOut(s.reached, end)
			return nil
		}
		v := next.ends[end]
		if next.state != ranked || v.reached[end] == g.searches {
			continue
		}
		v.reached[end], v.via[end] = g.searches, next
		if v.reached[1-end] == g.searches {
			path = v.wayBack(head)
			slices.Reverse(path)
			return append(path, v.wayBack(tail)...)
		}
		s.reached = append(s.reached, v)
	}
}

func (s *side[L]) next(end int) *edge[L] {
	for ; s.vertex < len(s.reached); s.vertex, s.edge = s.vertex+1, 0 {
		if edges := s.reached[s.vertex].edges[end]; s.edge < len(edges) {
			s.edge++
			return edges[s.edge-1]
		}
	}
	return nil
}

// wayBack returns the edges by which the search towards end came to v, last first.
func (v *vertex[L]) wayBack(end int) (path []*edge[L]) {
	for ; v.via[end] != nil; v = v.via[end].ends[1-end] {
		path = append(path, v.via[end])
	}
	return path
}

// moveOut ranks vertices beyond all others, and keeps their order.
func (g *Graph[L]) moveOut(vertices []*vertex[L], end int) {
	slices.SortFunc(vertices, func(a, b *vertex[L]) int { return cmp.Compare(a.rank, b.rank) })
	if end == tail {
		slices.Reverse(vertices)
	}
	for _, v := range vertices {
		v.rank = g.outermost(end)
	}
}
