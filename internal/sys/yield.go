//go:build !explore

package sys

import (
	"runtime"
	"time"
)

// Yield lets other goroutines run.
func Yield() { runtime.Gosched() }

// A BackOff paces a wait for a goroutine that has lost its processor in the middle of a few
// instructions. That one may be queued behind a long computation, and only a processor with
// nothing else to do takes it from there. So a long wait sleeps, except in a testing/synctest
// bubble, where a sleep would let the clock move.
type BackOff struct{ since time.Duration }

// Wait comes before each new look.
func (b *BackOff) Wait() {
	if b.since == 0 {
		b.since = Now()
	}
	if b.since < 0 || Since(b.since) < time.Millisecond {
		Yield()
	} else {
		time.Sleep(time.Millisecond)
	}
}

// Two goroutines that signal each other in quick turns do best to yield, which costs a third of
// a sleep. But one that yields waits behind all that can run, where one that is woken runs next.
// So only such a pair yields, which waits as long whenever its time slice ends, and only while
// yields are quick.
const (
	quickTurn = 100 * time.Microsecond
	// A caller yields after this many quick turns in a row at its address.
	quickTurns = 16
	// One slow yield after this many quick ones is put down to the operating system.
	quickYields = 256
	// After any other, nobody yields for this many times as long as it took, up to a minute.
	yieldPenalty = 20
)

var yields struct {
	owed     Hint // the quick ones that must yet come for a slow one to be excused
	resumeAt Hint
}

// YieldTurn is for a caller that waits for a signal at word. It yields if that is likely to bring
// the signal, and reports whether it did. It never does in a bubble, whose clock can't tell.
func YieldTurn(word *Uint64) bool {
	now := Now()
	if Repeatable.Get() || !habitOf(word).takesTurns(now) || now < time.Duration(yields.resumeAt.Get()) {
		return false
	}
	Yield()
	noteYield(now, Since(now))
	return true
}

// takesTurns counts a turn at the time now, and reports whether enough have been quick.
func (h *habit) takesTurns(now time.Duration) bool {
	turns := min(h.turns.Get()+1, quickTurns)
	if now-time.Duration(h.lastTurn.Get()) >= quickTurn {
		turns = 0
	}
	h.turns.Set(turns)
	h.lastTurn.Set(int64(now))
	return turns == quickTurns
}

func noteYield(at, took time.Duration) {
	switch owed := yields.owed.Get(); {
	case took >= quickTurn:
		yields.owed.Set(quickYields)
		if owed > 0 {
			yields.resumeAt.Set(int64(at + min(yieldPenalty*took, time.Minute)))
		}
	case owed > 0:
		yields.owed.Set(owed - 1)
	}
}
