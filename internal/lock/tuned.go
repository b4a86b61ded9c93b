//go:build linux && amd64 && gc && !go1.28 && !race && !synchronized_portable && !explore

package lock

import (
	"sync/atomic"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// These functions are in tuned_amd64.s. Callers pass a nil r and a false grabbed: those
// parameters are there so that the jump to the slow path has somewhere to put what it knows.
func lockFast(l *Lock)
func grabFast(l *Lock) bool
func pairFast(l *Lock, grabbed bool)
func enterFast(l *Lock, r *record)
func exitFast(l *Lock, r *record)

// idOffset is [sys.IDOffset], or 0 to send every call to its slow path.
var idOffset atomic.Uintptr

func useAssembly(on bool) {
	if on {
		idOffset.Store(sys.IDOffset())
	} else {
		idOffset.Store(0)
	}
}

var _, _ = exitReleased, pairSlow // Only the assembly calls them.
