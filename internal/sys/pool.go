//go:build !explore

package sys

import "sync"

// A Pool recycles values, and gives idle ones back to the garbage collector.
// Under the race detector it keeps none, since reuse would be an edge.
type Pool[T any] struct{ pool sync.Pool }

// Get returns a value as [Pool.Put] received it, or a zero one.
func (p *Pool[T]) Get() *T {
	if !Race {
		if v, ok := p.pool.Get().(*T); ok {
			return v
		}
	}
	return new(T)
}

// Put offers v for reuse.
func (p *Pool[T]) Put(v *T) {
	if !Race {
		p.pool.Put(v)
	}
}
