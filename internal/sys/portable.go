//go:build !(linux && amd64 && gc && !race) && !explore

package sys

// tuned reports whether this build has plain stores, membarrier and assembly.
const tuned = false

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
