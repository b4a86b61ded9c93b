//go:build !explore

package sys

import (
	"math/bits"
	"runtime"
)

var processors Hint

func init() { CountProcessors() }

// CountProcessors brings [Processors] up to date with GOMAXPROCS. It takes the scheduler's
// lock, so it should be called only now and then.
func CountProcessors() {
	if now := min(runtime.GOMAXPROCS(0), runtime.NumCPU()); now != Processors() {
		processors.Set(int64(now))
	}
}

// Processors returns how many goroutines can run at once.
func Processors() int { return int(processors.Get()) }

// CanSpin reports whether another goroutine could make progress while the caller spins.
func CanSpin() bool { return Processors() > 1 }

// Shards is how many ways to split a counter so that running goroutines seldom share a
// part. It is a power of two.
var Shards = min(max(4<<bits.Len(uint(runtime.NumCPU()-1)), 32), 256)
