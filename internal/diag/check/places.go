package check

import (
	"iter"
	"math/bits"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A placeIndex finds a stripe's holds on one lock without looking at the rest.
// A stripe seldom has many, so a few are kept in an array, which costs less.
type placeIndex struct {
	few   [fewHolds]sys.Cell[*chain.Node[hold]]
	taken sys.Cell[uint16]                         // a bit for each of few
	lists chain.Table[sys.Cell[*chain.Node[hold]]] // the first of the others at each place
}

const fewHolds = 16

// indexed is where a hold is in the index.
type indexed struct {
	slot       sys.Cell[int] // fewHolds if it is in a list
	prev, next sys.Cell[*chain.Node[hold]]
}

// placeHash is different for every place.
func placeHash(place uint64) uint64 { return place * sys.Golden }

func (x *placeIndex) add(n *chain.Node[hold], place uint64) {
	slot := bits.TrailingZeros16(^x.taken.Get())
	n.Value.slot.Set(slot)
	if slot < fewHolds {
		x.few[slot].Set(n)
		x.taken.Set(x.taken.Get() | 1<<slot)
		return
	}
	list := x.lists.First(placeHash(place))
	if list == nil {
		list = new(chain.Node[sys.Cell[*chain.Node[hold]]])
		x.lists.Insert(placeHash(place), list)
	} else {
		list.Value.Get().Value.prev.Set(n)
	}
	n.Value.next.Set(list.Value.Get())
	list.Value.Set(n)
}

func (x *placeIndex) remove(n *chain.Node[hold]) {
	h := &n.Value
	if slot := h.slot.Get(); slot < fewHolds {
		x.few[slot].Set(nil)
		x.taken.Set(x.taken.Get() &^ (1 << slot))
		return
	}
	prev, next := h.prev.Get(), h.next.Get()
	if next != nil {
		next.Value.prev.Set(prev)
	}
	if prev != nil {
		prev.Value.next.Set(next)
	} else if list := x.lists.First(placeHash(h.lock.Get().place)); next != nil {
		list.Value.Set(next)
	} else {
		x.lists.Remove(list)
	}
	h.prev.Set(nil)
	h.next.Set(nil)
}

// at yields the holds at place. The loop's body may remove the one that it is given.
func (x *placeIndex) at(place uint64) iter.Seq[*chain.Node[hold]] {
	return func(yield func(*chain.Node[hold]) bool) {
		for i := range x.few {
			if n := x.few[i].Get(); n != nil && n.Value.lock.Get().place == place && !yield(n) {
				return
			}
		}
		if list := x.lists.First(placeHash(place)); list != nil {
			for n := list.Value.Get(); n != nil; {
				next := n.Value.next.Get()
				if !yield(n) {
					return
				}
				n = next
			}
		}
	}
}
