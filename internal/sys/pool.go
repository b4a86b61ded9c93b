//go:build !explore

package sys

import (
	"runtime"
	"sync"
	"weak"
)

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

// A Weak is a pointer that keeps nothing alive.
type Weak[T any] = weak.Pointer[T]

// MakeWeak returns a Weak for p, which is a value from a [Pool], and has gone called once p
// has been collected. Under the race detector pools keep nothing, so it reports false and
// gone is never called.
func MakeWeak[T any](p *T, gone func()) (w Weak[T], pooled bool) {
	if !Race {
		runtime.AddCleanup(p, func(gone func()) { gone() }, gone)
	}
	return weak.Make(p), !Race
}
