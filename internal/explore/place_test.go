//go:build explore

package explore_test

import (
	"reflect"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
)

// engine returns the lock that comes first in an L.
func engine[L any](l *L) *lock.Lock { return (*lock.Lock)(unsafe.Pointer(l)) }

// A lock's address picks its gate, and its turn in DoAll. So that no schedule
// depends on the allocator, the nth lock of each is always at the same address.
type spot struct {
	typ  reflect.Type
	nth  int64
	gate uint8
}

var (
	spots  = map[spot]unsafe.Pointer{}
	placed explore.Hint
)

// place returns a zero L, which must begin with a lock.Lock. That has a gate of its
// own, unless the search is one in which locks collide.
func place[L any]() *L {
	placed.Set(placed.Get() + 1)
	s := spot{typ: reflect.TypeFor[L](), nth: placed.Get()}
	if !explore.Colliding() {
		s.gate = uint8(s.nth - 1)
	}
	if spots[s] == nil {
		spots[s] = unsafe.Pointer(behindGate[L](s.gate))
	}
	l, zero := (*L)(spots[s]), new(L)
	overwrite(l, zero)
	return l
}

func behindGate[L any](gate uint8) *L {
	candidates := make([]L, 1024)
	for i := range candidates {
		if uint8(engine(&candidates[i]).Gate()) == gate {
			return &candidates[i]
		}
	}
	panic("no address has that gate; change the size of the type")
}
