package order

import "slices"

// The ranking finds one cycle through a new edge, among the ranked edges. When
// two of its labels exclude each other there may still be another cycle, or one
// through an edge that was kept aside. This file looks for those.

// maxDetour is how many edges one such search may try.
const maxDetour = 1024

// along returns first and a label for each edge of path, such that none
// excludes another, or nil.
func along[L Label[L]](path []*edge[L], first L) []L {
	labels := []L{first}
	for _, e := range path {
		i := slices.IndexFunc(e.labels, func(l L) bool { return fits(l, labels) })
		if i < 0 {
			return nil
		}
		labels = append(labels, e.labels[i])
	}
	return labels
}

func fits[L Label[L]](label L, others []L) bool {
	return !label.Gone() && !slices.ContainsFunc(others, label.Excludes)
}

// A walk is a path that starts with the new edge.
type walk[L Label[L]] struct {
	labels  []L
	through []*vertex[L]
}

// detour returns a shortest cycle that starts with e's label, or nil. It finds
// every cycle of two edges, and longer ones until it has tried maxDetour.
func (g *Graph[L]) detour(e *edge[L], label L) []L {
	start := e.ends[tail]
	budget := maxDetour
	if g.excused == 0 || len(start.edges[tail]) == 0 {
		budget = 0
	}
	for walks := []walk[L]{{[]L{label}, e.ends[:]}}; len(walks) > 0; walks = walks[1:] {
		w := walks[0]
		at := w.through[len(w.through)-1]
		if back := g.edges[[2]uint64{at.id, start.id}]; back != nil {
			if i := slices.IndexFunc(back.labels, func(l L) bool { return fits(l, w.labels) }); i >= 0 {
				return append(w.labels, back.labels[i])
			}
		}
		for _, next := range at.edges[head][:min(budget, len(at.edges[head]))] {
			budget--
			g.steps++
			for _, l := range next.labels {
				if to := next.ends[head]; !slices.Contains(w.through, to) && fits(l, w.labels) {
					walks = append(walks, walk[L]{append(slices.Clip(w.labels), l), append(slices.Clip(w.through), to)})
				}
			}
		}
	}
	return nil
}
