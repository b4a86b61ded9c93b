//go:build !explore

package sys

import "time"

// A caller that finds a lock taken looks again a few times before it sleeps, in case
// the hold is short. If the lock comes free but doesn't stay as it is, another core
// is using it as fast as it can, and each look takes its cache line from that core.
// Both get more done by taking turns, so the caller stands aside for a while.
const (
	// The pauses are in steps of Pause. Each look's is twice the one before.
	looks, firstPause      = 7, 2
	stillLooks, stillPause = 5, 2

	aside = 25 * time.Microsecond
)

// Spin watches word until none of the bits in taken is set and try succeeds. It
// gives up after a few microseconds.
func Spin(word *Uint64, taken uint64, try func() bool) bool {
	stoodAside := false
	for i := 0; i < Spins(looks); i++ {
		Pause(firstPause << i)
		switch w := word.Load(); {
		case w&taken != 0:
		case !stoodAside && !staysAt(word, w):
			standAside()
			stoodAside, i = true, -1
		case try():
			return true
		}
	}
	return false
}

func staysAt(word *Uint64, w uint64) bool {
	for range stillLooks {
		if Pause(stillPause); word.Load() != w {
			return false
		}
	}
	return true
}

// standAside also counts its pauses, for a clock that stands still.
func standAside() {
	for i, until := 0, Now()+aside; i < 32 && Now() < until; i++ {
		Pause(128)
	}
}
