package conformance_test

import (
	"context"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/standby"
)

// Sweeps leave a wait alone once it has been reported. These are the ways in which such a
// wait comes to matter again.

func TestG1_ACycleThroughAWaitThatWasReported(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
	var a, b synchronized.Monitor
	b.Lock()
	old := locktest.Go(t, func() { a.Do(func() { b.Do(func() {}) }) })
	in.await(synchronized.Stall)
	sweepsEnd(t)

	locktest.Is(t, a.LockContext(t.Context()), synchronized.ErrDeadlock)
	b.Unlock()
	old.Wait()
}

func TestG5_AWaitThatWasReportedStallsBehindTheNextHold(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{Stalls: true, StallAfter: soon})
	var m synchronized.Mutex
	m.Lock()
	first := locktest.Go(t, m.Lock).Blocks()
	second := locktest.Go(t, m.Lock).Blocks()
	in.await(synchronized.Stall)
	sweepsEnd(t)

	m.Unlock()
	first.Wait()
	locktest.Until(t, "the next hold is reported", func() bool { return len(in.of(synchronized.Stall)) == 2 })
	m.Unlock()
	second.Wait()
}

func TestG5_ACycleThatWasReportedLeavesAStall(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{ReportOnly: true, StallAfter: soon})
	var a, b synchronized.Monitor
	ctx, giveUp := context.WithCancel(standby.Context(t.Context())) // So its own wait is no stall.
	defer giveUp()
	hasA, hasB, finish := make(chan struct{}), make(chan struct{}), make(chan struct{})
	quitter := locktest.Go(t, func() {
		a.Do(func() {
			close(hasA)
			<-hasB
			locktest.Is(t, b.LockContext(ctx), context.Canceled)
			<-finish
		})
	})
	stayer := locktest.Go(t, func() {
		b.Do(func() {
			close(hasB)
			<-hasA
			a.Do(func() {})
		})
	})
	in.await(synchronized.Deadlock)
	untilSwept(t) // By now the holds are old enough for the waits to be left alone.
	sweepsEnd(t)

	giveUp()
	locktest.Until(t, "the wait that is left has been reported", func() bool { return len(in.of(synchronized.Stall)) > 0 })
	close(finish)
	quitter.Wait()
	stayer.Wait()
}
