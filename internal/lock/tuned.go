//go:build linux && amd64 && gc && !race && !explore

package lock

import (
	"context"
	"sync/atomic"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Each of these takes the first steps of Try or Release, and jumps to its twin
// in self.go for the rest. Callers pass a nil r: it is there so that the jump
// has somewhere to put a record.
func enterFast(l *Lock, r *record)
func exitFast(l *Lock, r *record)
func lockFast(l *Lock, r *record)
func unlockFast(l *Lock, r *record)
func enterContextFast(l *Lock, r *record, ctx context.Context) error
func lockContextFast(l *Lock, r *record, ctx context.Context) error

// What the assembly needs from other packages.
//
//lint:file-ignore U1000 The assembly uses them.
var (
	idOffset   = sys.IDOffset()
	fenceState = sys.FenceState()
)

const (
	asmFenceReady = sys.FenceReady
	asmGolden     = sys.Golden
	asmHolds      = mark.HoldsMask
	asmBiased     = mark.Biased
	asmWake       = mark.Wake
	asmLight      = mark.Light
	asmMixed      = mark.Mixed
	asmStreak     = mark.StreakMask
	asmStreakUnit = mark.StreakUnit
	asmOwnerShift = mark.OwnerShift
)

// useAssembly(false) sends every call straight to its twin.
func useAssembly(on bool) {
	var offset uintptr
	if on {
		offset = sys.IDOffset()
	}
	atomic.StoreUintptr(&idOffset, offset)
}

func serveWatcher(l *Lock, _ *record) { l.serveWatcher() }
