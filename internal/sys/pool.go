//go:build !explore

package sys

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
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

// A Spares is a [Pool] for values that a goroutine needs again and again, one at a time.
// It keeps a few dozen where they are found by the goroutine's ID, at a fifth of the cost.
type Spares[T any] struct {
	byID [64]struct {
		value unsafe.Pointer // a *T, or nil
		_     [CacheLine - 8]byte
	}
	rest Pool[T]
}

// Get returns a value as [Spares.Put] received it, or a zero one.
func (s *Spares[T]) Get(id ID) *T {
	if !Race {
		if v := atomic.SwapPointer(&s.byID[id%ID(len(s.byID))].value, nil); v != nil {
			return (*T)(v)
		}
	}
	return s.rest.Get()
}

// Put offers v for reuse. If two goroutines fill one place at once, one value is dropped.
func (s *Spares[T]) Put(id ID, v *T) {
	switch place := &s.byID[id%ID(len(s.byID))].value; {
	case Race || atomic.LoadPointer(place) != nil:
		s.rest.Put(v)
	case Tuned:
		*place = unsafe.Pointer(v)
	default:
		atomic.StorePointer(place, unsafe.Pointer(v))
	}
}
