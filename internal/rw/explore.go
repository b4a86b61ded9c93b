//go:build explore

package rw

// Spread stands in for the collision that makes readers open the shards.
func (m *Mutex) Spread() { m.openShards() }
