//go:build !explore

package sys

import (
	"runtime"
	"strconv"
	"strings"
	"time"
)

var start = time.Now()

// Now reads the monotonic clock, or the fake one in a testing/synctest bubble.
// Only differences mean anything, and only between readings of one clock.
func Now() time.Duration { return time.Since(start) }

// InBubble reports whether the caller is in a testing/synctest bubble, the one
// place where time.Now has no monotonic reading to strip.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) // Equal would ignore the reading.
}

// OwnBubble returns the caller's bubble. It is slow inside one.
func OwnBubble() Bubble {
	if !InBubble() {
		return 0
	}
	var buf [128]byte
	_, rest, _ := strings.Cut(string(buf[:runtime.Stack(buf[:], false)]), "synctest bubble ")
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return Bubble(n)
	}
	return unknownBubble
}

// Multicore reports whether another goroutine can make progress while the
// caller spins.
var Multicore = runtime.NumCPU() > 1

// Yield lets other goroutines run.
func Yield() { runtime.Gosched() }
