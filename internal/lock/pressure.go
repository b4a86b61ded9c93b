package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A lock's history limits its own fences, but a program can go through any
// number of locks, and each fence interrupts every core. So the process has a
// pressure as well: each batch of losses that comes too fast raises it, and it
// counts as further losses for every lock. That holds the rate near one batch
// in each period. The fields are hints, and updates may be lost.
var fences struct {
	losses, batchEnded, pressure sys.Uint64
}

const (
	lossBatch  = 256
	lossPeriod = 250 * time.Millisecond
)

// noteLoss counts a fence that ended an earned mode.
func noteLoss() {
	if sys.Exploring || fences.losses.Add(1)%lossBatch != 0 {
		return
	}
	level := pressure()
	if sinceBatch() < lossPeriod {
		level = min(level+1, maxLosses)
	}
	fences.pressure.Store(uint64(level))
	fences.batchEnded.Store(uint64(sys.Now()))
}

// pressure falls by one for each period without a batch.
func pressure() uint8 {
	if sys.Exploring {
		return 0
	}
	level := fences.pressure.Load()
	if level != 0 {
		level -= min(level, uint64(sinceBatch()/lossPeriod))
	}
	return uint8(level)
}

// sinceBatch is long if the batch ended by a testing/synctest bubble's clock.
func sinceBatch() time.Duration { return (sys.Now() - time.Duration(fences.batchEnded.Load())).Abs() }

// EarnedLosses returns how many fences have ended a mode that a lock had earned.
func EarnedLosses() uint64 { return fences.losses.Load() }
