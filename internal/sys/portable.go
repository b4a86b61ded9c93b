//go:build !(linux && amd64 && gc && !race && !synchronized_portable) && !explore

package sys

// Tuned reports whether this build has plain stores, membarrier and assembly.
const Tuned = false

func registerMembarrier() bool { return false }
func membarrier() bool         { return false }
func wordOfG(uintptr) ID       { return 0 }

// Self returns the ID of the calling goroutine.
func Self() ID { return selfSlow() }

// Pause idles the core for n short steps, of some tens of nanoseconds each.
//
//go:noinline
func Pause(n int) {
	for range n * 64 {
	}
}
