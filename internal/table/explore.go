//go:build explore

package table

// Hash returns key's hash, which decides its turn in a set.
func (k *Keys[K, S]) Hash(key K) uint64 {
	_, hash := k.locate(key)
	return hash
}
