//go:build !(linux && amd64 && gc && !go1.28 && !race && !synchronized_portable) && !explore

package sys

// Tuned reports whether this build has plain stores, membarrier and assembly.
const Tuned = false

func registerMembarrier() bool { return false }
func membarrier() bool         { return false }
func wordOfG(uintptr) ID       { return 0 }

// Self returns the ID of the calling goroutine.
func Self() ID { return selfSlow() }

// idle stands in for this many pause instructions.
//
//go:noinline
func idle(steps int) {
	for range steps * 32 {
	}
}
