//go:build !(linux && amd64 && gc && !go1.28 && !race && !synchronized_portable) || explore

package lock

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Count enters or leaves a monitor that is biased to o, and otherwise calls slow.
// It must be passed In and [CountInSlow], or Out and [CountOutSlow].
func (o *Owner) Count(l *Lock, step uint64, slow func(*Owner, *Lock, *record) error) error {
	r := l.record.Load()
	if sys.Race || watch.Tracing.Get() || r == nil || r.favoured.Get() != o.id.Get() || r.biasOf.Get() != l.Address() {
		r = nil
	} else if n := r.holds.Load() + step; r.storeHolds(n) {
		return nil
	}
	return slow(o, l, r)
}
