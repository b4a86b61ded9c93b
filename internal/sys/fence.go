//go:build !explore

package sys

import (
	"runtime"
	"sync/atomic"

	"github.com/go-synchronized/synchronized/internal/settings"
)

// The states of the heavy fence. They only move down this list. A light store
// is plain in FenceReady and atomic in all the others; see also [FollowFence].
const (
	fenceUnasked     = iota // nobody has wanted it yet
	fenceUnavailable        // not yet granted, or refused: no store was ever plain
	FenceReady              // membarrier works
	fenceWithdrawn          // it worked once and then failed: plain stores may be in flight
)

var fenceState atomic.Uint32

// FenceState exposes the state to tests.
func FenceState() *atomic.Uint32 { return &fenceState }

var follower = func(plain bool) {}

// FollowFence is for the one package that makes light stores in assembly, to
// call from its init. f hears whether they may be plain, just after each change.
// It does no harm to hear late: in any state after FenceReady, Fence works.
func FollowFence(f func(plain bool)) { follower = f }

func setFenceState(state uint32) {
	fenceState.Store(state)
	follower(state == FenceReady)
	if fenceState.Load() != state {
		follower(false) // It has been withdrawn, and the follower may have heard that first.
	}
}

// WantFence asks the kernel for the heavy fence, once. That takes it several
// milliseconds, so the request runs beside the caller. It reports false when
// fences have become so dear that no lock should come to need one.
func WantFence() bool {
	if !tuned || !fastID || settings.Env.NoBias {
		return true
	}
	if fenceState.Load() == fenceUnasked && fenceState.CompareAndSwap(fenceUnasked, fenceUnavailable) {
		go func() {
			if registerMembarrier() {
				setFenceState(FenceReady)
			}
		}()
	}
	return fenceState.Load() != fenceWithdrawn
}

// Fence is the partner of [Uint64.StoreLight]. If one goroutine stores X
// lightly and then loads Y, while another stores Y, calls Fence and loads X,
// at least one of them sees the other's store.
//
// Skipping the fence before FenceReady is safe: a goroutine that goes on to
// find FenceReady does so after the caller's store, and so sees that too.
func Fence() {
	if !tuned {
		return
	}
	switch fenceState.Load() {
	case FenceReady:
		if membarrier() {
			return
		}
		// A seccomp filter came late, or the process was restored from a
		// checkpoint.
		setFenceState(fenceWithdrawn)
		stopTheWorld()
	case fenceWithdrawn:
		stopTheWorld()
	}
}

// stopTheWorld makes every running goroutine pass through the scheduler, whose
// atomic operations drain its core's store buffer.
func stopTheWorld() { runtime.ReadMemStats(new(runtime.MemStats)) }
