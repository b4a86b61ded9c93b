//go:build !explore

package sys

import (
	"runtime"
	"strconv"
	"strings"
	"time"
)

var start = time.Now()

// A bubble's clock starts in the year 2000 and can run for 262 years. Now maps all of
// that below zero, and far enough above the least Duration for differences to fit.
var bubbleStart = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

const bubbleOffset = -270 * 365 * 24 * time.Hour

// Now reads the monotonic clock, which is above zero. In a testing/synctest
// bubble it reads the fake one, which is below zero whatever date it shows.
func Now() time.Duration {
	now := time.Now()
	if isFake(now) {
		return now.Sub(bubbleStart) + bubbleOffset
	}
	return now.Sub(start) + 1
}

// Since returns the time since an earlier result of Now. It costs half as much, since it
// trusts that result to tell which clock this is. Across a bubble's edge it means nothing.
func Since(then time.Duration) time.Duration {
	if then < 0 {
		return Now() - then
	}
	return time.Since(start) + 1 - then
}

// InBubble reports whether the caller is in a testing/synctest bubble.
func InBubble() bool { return isFake(time.Now()) }

// isFake reports whether now came from a bubble's clock. Only there does time.Now have no
// monotonic reading for Round to strip. Time.Equal would ignore that reading, so the
// comparison is by ==.
func isFake(now time.Time) bool { return now == now.Round(0) }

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

// Go calls f on a goroutine of its own.
func Go(f func()) { go f() }

// After calls f on a goroutine of its own once d has passed. The caller is in no bubble.
//
// After returns no way to stop the timer. Even a stopped timer can stay in the runtime's
// heap, and while it does Go won't end a program that has hung.
func After(d time.Duration, f func()) { time.AfterFunc(d, f) }
