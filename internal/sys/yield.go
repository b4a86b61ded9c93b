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
// nothing else to do takes it from there. Or the kernel may have given its core to the waiter's thread.
// So a long wait sleeps, except in a testing/synctest bubble, where a sleep would let the clock move.
type BackOff struct{ since time.Duration }

// Wait comes before each new look.
func (b *BackOff) Wait() {
	const patience = 200 * time.Microsecond
	if b.since == 0 {
		b.since = Now()
	}
	if b.since < 0 || Since(b.since) < patience {
		Yield()
	} else {
		time.Sleep(patience)
	}
}
