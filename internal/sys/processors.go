//go:build !explore

package sys

import (
	"math/bits"
	"runtime"
)

var alone Flag

func init() { CountProcessors() }

// CountProcessors brings [Spins] up to date with GOMAXPROCS. It takes the
// scheduler's lock, so it is for now and then.
func CountProcessors() {
	if now := min(runtime.GOMAXPROCS(0), runtime.NumCPU()) == 1; now != alone.Get() {
		alone.Set(now)
	}
}

// Spins returns n, the turns that a spin is to last, or 0 if no other goroutine
// could make progress during it.
func Spins(n int) int {
	if alone.Get() {
		return 0
	}
	return n
}

// Shards is how many counters keep running goroutines apart. It is a power of two.
var Shards = min(max(4<<bits.Len(uint(runtime.NumCPU()-1)), 32), 256)
