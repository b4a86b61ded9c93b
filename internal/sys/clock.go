//go:build !explore

package sys

import (
	"runtime"
	"strconv"
	"strings"
	"time"
)

var start = time.Now()

// Now reads the monotonic clock, which is above zero. In a testing/synctest
// bubble it reads the fake one, which starts decades below zero.
func Now() time.Duration { return time.Since(start) + 1 }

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

// Yield lets other goroutines run.
func Yield() { runtime.Gosched() }

// Go calls f on a goroutine of its own.
func Go(f func()) { go f() }

// A Timer calls a function on a goroutine of its own. Only those who are outside
// any bubble may make or reset one.
type Timer struct{ t *time.Timer }

// NewTimer returns a stopped timer.
func NewTimer(f func()) Timer {
	t := time.AfterFunc(time.Hour, f)
	t.Stop()
	return Timer{t}
}

// Reset has the timer go off once, after d.
func (t Timer) Reset(d time.Duration) { t.t.Reset(d) }

// Stop undoes Reset.
func (t Timer) Stop() { t.t.Stop() }
