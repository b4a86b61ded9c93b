package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A mode is one of the two that a lock can earn, light release and bias.
//
// A lock's history limits its own fences, but a program can go through any
// number of locks, and each fence interrupts every core. So a mode has a
// pressure as well: each batch of losses that comes too fast raises it, and it
// counts as further losses for every lock. That holds the rate near one batch
// in each period. Its counters are hints, and updates may be lost.
type mode struct {
	streaks                   uint16 // how many earn it, before any loss
	losses, batchEnded, level sys.Uint64
}

// Leaving either mode costs a fence, about as much as a thousand atomic
// acquisitions. A light release is left only by someone who is about to sleep
// anyway, and so is given sooner.
var lightMode, biasMode = mode{streaks: 4}, mode{streaks: streaksToBias}

const (
	streaksToBias = 32 // of mark.MaxStreak acquisitions each
	lossBatch     = 256
	lossPeriod    = 500 * time.Millisecond
)

// earned reports whether a lock with this history may have the mode.
func (m *mode) earned(streaks uint16, losses uint8) bool {
	// The first test spares most reviews the clock.
	return streaks >= m.streaks<<losses && streaks >= m.streaks<<min(losses+m.pressure(), maxLosses)
}

// noteLoss counts a fence that ended the mode. A bubble's clock can't tell how
// fast they come.
func (m *mode) noteLoss() {
	if !sys.Exploring && m.losses.Add(1)%lossBatch == 0 && !sys.InBubble() {
		m.endBatch()
	}
}

func (m *mode) endBatch() {
	level := m.pressure()
	if m.sinceBatch() < lossPeriod {
		level = min(level+1, maxLosses)
	}
	m.level.Store(uint64(level))
	m.batchEnded.Store(uint64(sys.Now()))
}

// pressure falls by one for each period without a batch.
func (m *mode) pressure() uint8 {
	if sys.Exploring {
		return 0
	}
	level := m.level.Load()
	if level != 0 {
		level -= min(level, uint64(m.sinceBatch()/lossPeriod))
	}
	return uint8(level)
}

// sinceBatch is long by a testing/synctest bubble's clock.
func (m *mode) sinceBatch() time.Duration {
	return (sys.Now() - time.Duration(m.batchEnded.Load())).Abs()
}

// EarnedLosses returns how many fences have ended a mode that a lock had earned.
func EarnedLosses() uint64 { return lightMode.losses.Load() + biasMode.losses.Load() }
