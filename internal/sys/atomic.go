//go:build !explore

package sys

import (
	"sync/atomic"
	"unsafe"
)

// Exploring reports whether the schedule explorer stands in for this layer.
const Exploring = false

// A Uint64 is a shared word, aligned on 32-bit targets too. Every method but
// StoreLight is sequentially consistent.
type Uint64 struct{ v atomic.Uint64 }

// Load returns the word.
func (u *Uint64) Load() uint64 {
	hide()
	v := u.v.Load()
	show()
	return v
}

// Store replaces the word.
func (u *Uint64) Store(v uint64) {
	hide()
	if Race {
		u.v.Swap(v) // A hidden store is only a release, which a later load can overtake.
	} else {
		u.v.Store(v)
	}
	show()
}

// StoreLight replaces the word as cheaply as it can. Earlier accesses stay
// before it, but later loads may overtake it, unless the goroutine that cares
// about their order calls [Fence].
func (u *Uint64) StoreLight(v uint64) {
	if tuned && fenceState.Load() == FenceReady {
		*(*uint64)(unsafe.Pointer(&u.v)) = v
		return
	}
	u.Store(v)
}

// CompareAndSwap replaces the word if it is old, and reports whether it did.
func (u *Uint64) CompareAndSwap(old, v uint64) bool {
	hide()
	ok := u.v.CompareAndSwap(old, v)
	show()
	return ok
}

// Add adds delta, which may be negative, and returns the sum.
func (u *Uint64) Add(delta int64) uint64 {
	hide()
	v := u.v.Add(uint64(delta))
	show()
	return v
}

// A Pointer is a shared, sequentially consistent pointer.
type Pointer[T any] struct{ v atomic.Pointer[T] }

// Load returns the pointer.
func (p *Pointer[T]) Load() *T {
	hide()
	v := p.v.Load()
	show()
	return v
}

// Store replaces the pointer.
func (p *Pointer[T]) Store(v *T) {
	hide()
	if Race {
		p.v.Swap(v) // See Uint64.Store.
	} else {
		p.v.Store(v)
	}
	show()
}

// CompareAndSwap replaces the pointer if it is old, and reports whether it did.
func (p *Pointer[T]) CompareAndSwap(old, v *T) bool {
	hide()
	ok := p.v.CompareAndSwap(old, v)
	show()
	return ok
}
