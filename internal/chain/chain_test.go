package chain

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestTableMatchesAMapAsItGrowsAndShrinks(t *testing.T) {
	const most, hashes = 2000, 700
	hashOf := func(n *Node[int]) uint64 { return sys.Mix(uintptr(n.Value)) }
	rng := rand.New(rand.NewPCG(1, 2))
	var table Table[int]
	var nodes []*Node[int]
	counts := map[int]int{}
	for _, target := range []int{most, 3, most / 2, 0} {
		for len(nodes) != target {
			if grow := rng.IntN(4) > 0 == (len(nodes) < target); grow || len(nodes) == 0 {
				n := &Node[int]{Value: rng.IntN(hashes)}
				table.Insert(hashOf(n), n)
				nodes = append(nodes, n)
				counts[n.Value]++
			} else {
				i := rng.IntN(len(nodes))
				table.Remove(nodes[i])
				counts[nodes[i].Value]--
				nodes = slices.Delete(nodes, i, i+1)
			}
			probe, found := &Node[int]{Value: rng.IntN(hashes)}, 0
			for n := table.First(hashOf(probe)); n != nil; n = n.Next() {
				if found++; n.Value != probe.Value {
					t.Fatalf("looking for %d found %d", probe.Value, n.Value)
				}
			}
			if found != counts[probe.Value] || table.Len() != len(nodes) {
				t.Fatalf("found %d among %d, want %d among %d", found, table.Len(), counts[probe.Value], len(nodes))
			}
		}
		all := slices.Collect(table.All())
		if len(all) != len(nodes) || slices.ContainsFunc(nodes, func(n *Node[int]) bool { return !slices.Contains(all, n) }) {
			t.Fatalf("All yields %d nodes that aren't the %d in the table", len(all), len(nodes))
		}
	}
	if size := len(table.heads.Get()); size != minHeads {
		t.Errorf("an empty table keeps %d chains", size)
	}
}

// This is what keeps the cost of a call flat, however many locks are held.
func TestChainsStayShortForEvenlySpacedAddresses(t *testing.T) {
	for _, stride := range []uintptr{1, 8, 48, 64, 4096, 8192} {
		var table Table[int]
		for i := range uintptr(1 << 18) {
			if hash := sys.Mix(i * stride); hash>>60 == 0 { // One stripe's share.
				table.Insert(hash, new(Node[int]))
			}
		}
		for i := range table.heads.Get() {
			length := 0
			for n := table.heads.Get()[i].Get(); n != nil; n = n.next.Get() {
				length++
			}
			if length > 16 {
				t.Fatalf("a stride of %d makes a chain of %d", stride, length)
			}
		}
	}
}
