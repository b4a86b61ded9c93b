//go:build linux && amd64 && gc && !go1.28 && !race && !synchronized_portable && !explore

package lock

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/watch"
)

// Count is the same as its twin in count.go, with every call written out to fit the
// inliner's budget. A test keeps the two in step. On amd64 each of these loads is atomic,
// and the compiler moves none across the store.
func (o *Owner) Count(l *Lock, step uint64, slow func(*Owner, *Lock, *record) error) error {
	r := l.record.Raw
	if watch.Tracing.Raw || r == nil || r.favoured.Raw != o.id.Raw || r.biasOf.Raw != uintptr(unsafe.Pointer(l)) {
		r = nil
	} else if r.holds.Raw += step; r.holds.Raw < r.limit.Raw.Raw {
		return nil
	}
	return slow(o, l, r)
}
