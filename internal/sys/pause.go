//go:build !explore

package sys

import (
	"math"
	"time"
)

// A processor's pause instruction takes from 1 to 50 ns, so the length of a step is
// measured once, and everything else is given in time.
var stepsPerMicrosecond = calibrate(idle)

// calibrate takes the quickest of a few runs, since an interruption only adds time.
func calibrate(idle func(steps int)) int64 {
	const runs, steps, usual = 5, 128, 25 * time.Nanosecond
	quickest := time.Duration(math.MaxInt64)
	for range runs {
		begun := time.Now()
		idle(steps)
		quickest = min(quickest, time.Since(begun))
	}
	if quickest <= 0 {
		quickest = steps * usual // The clock is too coarse to tell.
	}
	return max(int64(steps*time.Microsecond/quickest), 1)
}

// Pause idles the core for about d, which is at most some microseconds.
func Pause(d time.Duration) { idle(int(max(int64(d)*stepsPerMicrosecond/int64(time.Microsecond), 1))) }
