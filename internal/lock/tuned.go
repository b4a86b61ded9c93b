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
func tryLockFast(l *Lock, r *record) bool
func unlockFast(l *Lock, r *record)
func enterContextFast(l *Lock, r *record, ctx context.Context) error
func lockContextFast(l *Lock, r *record, ctx context.Context) error

// asmSettings is all that the assembly needs to know at run time, in one load.
// Its low half is [sys.IDOffset], or 0 to send every call straight to its twin.
var asmSettings atomic.Uint32

// plainStores is set in asmSettings once the fence is ready.
const plainStores = 1 << 16

func init() {
	useAssembly(true)
	sys.FollowFence(usePlainStores)
}

func useAssembly(on bool)    { setAsm(uint32(sys.IDOffset()), on) }
func usePlainStores(on bool) { setAsm(plainStores, on) }

func setAsm(bits uint32, on bool) {
	if on {
		asmSettings.Or(bits)
	} else {
		asmSettings.And(^bits)
	}
}

// What the assembly needs from other packages.
//
//lint:file-ignore U1000 The assembly uses them.
const (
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

func serveWatcher(l *Lock, _ *record) { l.serveWatcher() }
