//go:build !explore

package sys

import (
	"runtime"
	"time"
)

// Yield lets other goroutines run.
func Yield() { runtime.Gosched() }

// BackOff is one round, counted from 0, of a wait for a goroutine that has lost its processor
// in the middle of a few instructions. That one may be queued behind a long computation, and
// only a processor with nothing else to do takes it from there. So the later rounds sleep,
// except in a testing/synctest bubble, where a sleep would let the clock move.
func BackOff(round int) {
	const yieldRounds, doublings = 32, 10
	if round < yieldRounds || InBubble() {
		Yield()
	} else {
		time.Sleep(time.Microsecond << min(round-yieldRounds, doublings))
	}
}

// A goroutine that yields waits behind all that can run, where one that is woken runs next.
// So in a process with more work than processors, a yield can take far longer than a sleep.
const (
	slowYield = 100 * time.Microsecond
	// One slow yield after this many quick ones is put down to the operating system.
	quickYields = 256
	// After any other, nobody yields for this many times as long as it took, up to a minute.
	yieldPenalty = 100
)

var yields struct{ quick, resumeAt Hint }

// YieldIfQuick yields unless that has lately been slow, and reports whether it did. It never
// does in a testing/synctest bubble, whose clock can't tell.
func YieldIfQuick() bool {
	before := Now()
	if before < time.Duration(yields.resumeAt.Get()) {
		return false
	}
	Yield()
	noteYield(before, Since(before))
	return true
}

func noteYield(at, took time.Duration) {
	switch quick := yields.quick.Get(); {
	case took < slowYield && quick < quickYields:
		yields.quick.Set(quick + 1)
	case took >= slowYield:
		yields.quick.Set(0)
		if quick < quickYields {
			yields.resumeAt.Set(int64(at + min(yieldPenalty*took, time.Minute)))
		}
	}
}
