//go:build explore

package table

import "github.com/go-synchronized/synchronized/internal/sys"

// Hash returns key's hash, which decides its turn in a set.
func (k *Keys[K, S]) Hash(key K) uint64 {
	_, hash := k.locate(key)
	return hash
}

// Retune gives a table that was made before the search began the light exit of the machine
// that is being explored.
func (t *Table[K]) Retune() {
	if sys.Tuned {
		t.claim.Set(unclaimed)
	}
}
