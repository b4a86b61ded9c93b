//go:build !explore

package sys

import "runtime"

var fenceState Uint64

// WantFence asks the kernel for fences, once and in the background, and returns
// the answer so far. Nothing may come to need a fence unless that is FenceReady.
func WantFence() FenceState {
	if !Tuned {
		return FenceReady
	}
	if FenceState(fenceState.Load()) == FenceUnasked && fenceState.CompareAndSwap(uint64(FenceUnasked), uint64(FenceAsked)) {
		go func() {
			answer := FenceRefused
			if registerMembarrier() {
				answer = FenceReady
			}
			fenceState.Store(uint64(answer))
		}()
	}
	return FenceState(fenceState.Load())
}

func fenceAllCores() {
	if FenceState(fenceState.Load()) == FenceReady && membarrier() {
		return
	}
	// A seccomp filter came late, or the process was restored from a checkpoint.
	// Stopping the world makes every running goroutine pass through the scheduler,
	// whose atomic operations drain its core's store buffer.
	fenceState.Store(uint64(FenceRefused))
	runtime.ReadMemStats(new(runtime.MemStats))
}
