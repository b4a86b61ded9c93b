//go:build !explore

package sys

import (
	"sync/atomic"
	"unsafe"
)

// The methods in this file are written for the inliner, which charges nothing
// for a branch on a constant. Even so they cost it several times what a field does,
// so each type's value is a field named Raw, for the one fast path that has no
// room for more. The explorer can't see such a use.

// A Uint64 is a shared word. Every method but StoreLight is sequentially
// consistent.
type Uint64 struct {
	_   [0]atomic.Uint64 // aligns Raw on 32-bit targets
	Raw uint64
}

// Load returns the word.
func (u *Uint64) Load() uint64 {
	if Race {
		hide()
		defer show()
	}
	return atomic.LoadUint64(&u.Raw)
}

// LoadLight is Load for a word that is only compared. In the tuned build the compiler can
// fold it into the comparison, and still moves it across no store and no Load.
func (u *Uint64) LoadLight() uint64 {
	if Tuned {
		return u.Raw
	} else {
		return u.Load()
	}
}

// Store replaces the word.
func (u *Uint64) Store(v uint64) {
	if Race {
		u.Swap(v) // A hidden store is only a release, which a later load can overtake.
	} else {
		atomic.StoreUint64(&u.Raw, v)
	}
}

// StoreLight replaces the word as cheaply as it can. Earlier accesses stay
// before it, but later loads may overtake it, unless this goroutine calls
// [Barrier] or the one that cares about their order calls [Fence].
func (u *Uint64) StoreLight(v uint64) {
	if Tuned {
		u.Raw = v
	} else {
		u.Store(v)
	}
}

// Swap replaces the word, and returns what it was.
func (u *Uint64) Swap(v uint64) uint64 {
	if Race {
		hide()
		defer show()
	}
	return atomic.SwapUint64(&u.Raw, v)
}

// CompareAndSwap replaces the word if it is old, and reports whether it did.
func (u *Uint64) CompareAndSwap(old, v uint64) bool {
	if Race {
		hide()
		defer show()
	}
	return atomic.CompareAndSwapUint64(&u.Raw, old, v)
}

// Add adds delta, which may be negative, and returns the sum.
func (u *Uint64) Add(delta int64) uint64 {
	if Race {
		hide()
		defer show()
	}
	return atomic.AddUint64(&u.Raw, uint64(delta))
}

// A Pointer is a shared pointer, ordered as a [Uint64] is.
type Pointer[T any] struct{ Raw *T }

// Load returns the pointer.
func (p *Pointer[T]) Load() *T {
	if Race {
		hide()
		defer show()
	}
	return (*T)(atomic.LoadPointer((*unsafe.Pointer)(unsafe.Pointer(p))))
}

// LoadLight is as [Uint64.LoadLight].
func (p *Pointer[T]) LoadLight() *T {
	if Tuned {
		return p.Raw
	} else {
		return p.Load()
	}
}

// Store replaces the pointer.
func (p *Pointer[T]) Store(v *T) {
	hide()
	atomic.SwapPointer((*unsafe.Pointer)(unsafe.Pointer(p)), unsafe.Pointer(v)) // See Uint64.Store.
	show()
}

// StoreLight is as [Uint64.StoreLight].
func (p *Pointer[T]) StoreLight(v *T) {
	if Tuned {
		p.Raw = v
	} else {
		p.Store(v)
	}
}

// CompareAndSwap replaces the pointer if it is old, and reports whether it did.
func (p *Pointer[T]) CompareAndSwap(old, v *T) bool {
	hide()
	ok := atomic.CompareAndSwapPointer((*unsafe.Pointer)(unsafe.Pointer(p)), unsafe.Pointer(old), unsafe.Pointer(v))
	show()
	return ok
}

// Barrier keeps the caller's later loads from overtaking its light stores.
func Barrier() { CountBarrier(new(Hint)) }

// CountBarrier is a Barrier that adds one to count at no further cost, and returns the sum. Only the
// tuned build counts, since no other needs barriers.
func CountBarrier(count *Hint) int64 {
	if Tuned {
		return atomic.AddInt64(&count.Raw, 1)
	}
	return 0
}
