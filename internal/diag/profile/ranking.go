package profile

import (
	"cmp"
	"slices"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A ranking is a table that keeps its heaviest entries. Each is known by its hash
// alone. A latch guards it.
type ranking[T any] struct{ entries chain.Table[sys.Cell[T]] }

func (r *ranking[T]) find(hash uint64) *sys.Cell[T] {
	if n := r.entries.First(hash); n != nil {
		return &n.Value
	}
	return nil
}

func (r *ranking[T]) insert(hash uint64, v T) *sys.Cell[T] {
	n := new(chain.Node[sys.Cell[T]])
	n.Value.Set(v)
	r.entries.Insert(hash, n)
	return &n.Value
}

// trim drops the lighter half of the entries once there are more than most. That
// gives a newcomer time to gain weight.
func (r *ranking[T]) trim(most int, weight func(T) int64, dropped func(T)) {
	if r.entries.Len() <= most {
		return
	}
	type weighed struct {
		node   *chain.Node[sys.Cell[T]]
		weight int64
	}
	all := make([]weighed, 0, r.entries.Len())
	for n := range r.entries.All() {
		all = append(all, weighed{n, weight(n.Value.Get())})
	}
	slices.SortFunc(all, func(a, b weighed) int { return cmp.Compare(a.weight, b.weight) })
	for _, light := range all[:len(all)/2] {
		r.entries.Remove(light.node)
		dropped(light.node.Value.Get())
	}
}

func (r *ranking[T]) appendTo(all []T) []T {
	for n := range r.entries.All() {
		all = append(all, n.Value.Get())
	}
	return all
}
