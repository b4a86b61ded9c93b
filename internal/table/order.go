package table

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Key is a key with its hash, and how it is to be held.
type Key[K comparable] struct {
	Hash uint64
	Key  K
	Mode watch.Mode
}

// Order sorts keys in place and drops duplicates, keeping a write over a read.
// Until done is called, every other call of Order puts any two of these keys in the
// same order.
//
// The order is by hash. Keys have no order of their own, so unequal ones with
// one hash are given records, pinned, and ordered by the records' addresses.
func (t *Table[K]) Order(keys []Key[K]) (ordered []Key[K], done func()) {
	type pin struct {
		hash uint64
		node *chain.Node[record[K]]
	}
	var pins map[K]pin
	sort := func() {
		address := func(k Key[K]) uintptr { return uintptr(unsafe.Pointer(pins[k.Key].node)) }
		slices.SortFunc(keys, func(a, b Key[K]) int {
			if a.Hash != b.Hash {
				return cmp.Compare(a.Hash, b.Hash)
			}
			return cmp.Or(cmp.Compare(address(a), address(b)), cmp.Compare(a.Mode, b.Mode))
		})
	}
	sort()
	for i := 1; i < len(keys); i++ {
		if keys[i-1].Hash != keys[i].Hash || keys[i-1].Key == keys[i].Key {
			continue
		}
		if pins == nil {
			pins = map[K]pin{}
		}
		for _, k := range keys[i-1 : i+1] {
			if pins[k.Key].node == nil {
				pins[k.Key] = pin{k.Hash, t.pin(k.Hash, k.Key)}
			}
		}
	}
	done = nothing
	if held := pins; held != nil {
		sort()
		done = func() {
			for _, p := range held {
				t.unpin(p.hash, p.node)
			}
		}
	}
	return slices.CompactFunc(keys, func(a, b Key[K]) bool { return a.Key == b.Key }), done
}

// nothing stands in for an empty function literal, which a generic function would allocate.
func nothing() {}

// pin returns key's record, making one if need be, and keeps it until unpin.
func (t *Table[K]) pin(hash uint64, key K) *chain.Node[record[K]] {
	s := t.latchSteady(hash, 0)
	defer s.latch.Unlock()
	n := s.find(hash, key)
	if s.has(hash, key) {
		n = t.inflate(s, 0)
	} else if n == nil {
		n = t.insert(s, hash, key, 0, 0)
	}
	n.Value.addUsers(1)
	return n
}
