package conformance_test

import (
	"reflect"
	"testing"

	"github.com/go-synchronized/synchronized"
)

// Each pair of objects lies as far apart as their two types do, or a multiple of that. So a hash
// that only adds the type to the address would have the checker take one pair for a single lock.
func TestG4_NeighboursOfDifferentTypesAreToldApart(t *testing.T) {
	type left byte
	type right byte
	const most = 32
	apart := int(reflect.ValueOf(reflect.TypeFor[*left]()).Pointer() - reflect.ValueOf(reflect.TypeFor[*right]()).Pointer())
	middle := most * max(apart, -apart)
	memory := make([]byte, 2*middle+1)
	for times := -most; times <= most; times++ {
		a, b := (*left)(&memory[middle]), (*right)(&memory[middle+times*apart])
		if synchronized.IdentityHash(a) == synchronized.IdentityHash(b) {
			t.Errorf("a %T and a %T that are %d bytes apart have one hash", a, b, times*apart)
		}
	}

	in := checked(t)
	a, b := objectLock{(*left)(&memory[middle])}, objectLock{(*right)(&memory[middle+apart])}
	var m synchronized.Monitor
	a.Do(func() {
		b.Do(func() { wantText(t, dump(t), " 2 locks") })
		m.Do(nothing)
	})
	nestLocks(&m, a)
	in.only(synchronized.OrderInversion)
}
