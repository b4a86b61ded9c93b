package table

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
)

// A Key is a key with its hash.
type Key[K comparable] struct {
	Hash uint64
	Key  K
}

// Order sorts keys in place and drops duplicates. Until done is called, every
// other call of Order puts any two of these keys in the same order.
//
// The order is by hash. Keys have no order of their own, so unequal ones with
// one hash are given records, pinned, and ordered by the records' addresses.
func (t *Table[K]) Order(keys []Key[K]) (ordered []Key[K], done func()) {
	byHash := func(a, b Key[K]) int { return cmp.Compare(a.Hash, b.Hash) }
	slices.SortFunc(keys, byHash)
	keys = slices.Compact(keys)

	var pins map[Key[K]]*chain.Node[record[K]]
	for i := 1; i < len(keys); i++ {
		if keys[i-1].Hash != keys[i].Hash {
			continue
		}
		if pins == nil {
			pins = map[Key[K]]*chain.Node[record[K]]{}
		}
		for _, k := range keys[i-1 : i+1] {
			if pins[k] == nil {
				pins[k] = t.pin(k.Hash, k.Key)
			}
		}
	}
	if pins == nil {
		return keys, func() {}
	}
	address := func(k Key[K]) uintptr { return uintptr(unsafe.Pointer(pins[k])) }
	slices.SortFunc(keys, func(a, b Key[K]) int { return cmp.Or(byHash(a, b), cmp.Compare(address(a), address(b))) })
	return slices.Compact(keys), func() {
		for k, n := range pins {
			t.unpin(t.stripe(k.Hash), n)
		}
	}
}

// pin returns key's record, making one if need be, and keeps it until unpin.
func (t *Table[K]) pin(hash uint64, key K) *chain.Node[record[K]] {
	s := t.stripe(hash)
	s.latch.Lock()
	defer s.latch.Unlock()
	n := s.find(hash, key)
	if s.inSlot(hash, key) {
		n = t.inflate(s)
	} else if n == nil {
		n = t.insert(s, hash, key, 0, 0)
	}
	n.Value.use(1)
	return n
}
