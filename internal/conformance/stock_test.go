package conformance_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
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

// The older wait outlasts the stall time while it is on a cycle that doesn't.
func TestG5_AYoungWaitLeavesACycle(t *testing.T) {
	const stall = 40 * soon
	in := diagnose(t, synchronized.Diagnostics{StallAfter: stall})
	var a, b synchronized.Mutex
	a.Lock()
	old := locktest.Go(t, func() { nestLocks(&b, &a) }).Blocks()
	whileSweeping(func() {
		repeat(2, func() {
			ctx, cancel := context.WithTimeout(standby.Context(t.Context()), stall*8/10)
			defer cancel()
			locktest.Is(t, b.LockContext(ctx), context.DeadlineExceeded)
		})
	})
	locktest.Until(t, "there is a report", func() bool { return len(in.of()) > 0 })
	a.Unlock()
	old.Wait()
}

// Sweeps run without a break as each hold reaches the stall time, so some do that in the
// middle of one.
func TestG5_AHoldThatComesOfAgeDuringASweep(t *testing.T) {
	const stall = time.Millisecond
	in := diagnose(t, synchronized.Diagnostics{Stalls: true, StallAfter: stall})
	hold := func(m *synchronized.Mutex) *locktest.Call {
		m.Lock()
		return locktest.Go(t, func() { nestLocks(m) }).Blocks()
	}
	var reported, later synchronized.Mutex
	first := hold(&reported)
	in.await(synchronized.Stall)
	sweepsEnd(t)
	repeat(200, func() {
		waiter := hold(&later)
		for start := time.Now(); time.Since(start) < stall*11/10; {
			waits.SweepNow()
		}
		later.Unlock()
		waiter.Wait()
	})
	in.only(synchronized.Stall)
	reported.Unlock()
	first.Wait()
}

func TestG8_ANotifiedWaiterIsNotAsOldAsItsLastWait(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var m synchronized.Monitor
	m.Lock()
	waiter := locktest.Go(t, func() { m.Do(m.Wait) }).Blocks()
	untilSwept(t)
	m.Unlock()
	untilDumpHas(t, "1 waiting")
	m.Lock()
	notified := time.Now()
	m.Notify()
	entering := waits.Glance().Locks[0].Entering
	locktest.Equal(t, "whether its wait began with the notification", entering[0].Waited <= time.Since(notified), true)
	m.Unlock()
	waiter.Wait()
}

// A sweep looks at only a few of the waits for one lock, unless it needs more.

func TestG1_ACycleThroughOneOfACrowd(t *testing.T) {
	const crowd = 200
	diagnose(t, synchronized.Diagnostics{StallAfter: never})
	var wanted synchronized.Monitor
	own := make([]synchronized.Monitor, crowd)
	var all, holding sync.WaitGroup
	wanted.Lock()
	holding.Add(crowd)
	for i := range own {
		all.Go(func() {
			own[i].Do(func() {
				holding.Done()
				wanted.Do(func() {})
			})
		})
	}
	holding.Wait()
	for i := 0; i < crowd; i += crowd / 8 {
		locktest.Is(t, own[i].LockContext(t.Context()), synchronized.ErrDeadlock)
	}
	wanted.Unlock()
	all.Wait()
}

func TestG5_OneStallInACrowdOfStandbys(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
	var m synchronized.Mutex
	var all sync.WaitGroup
	m.Lock()
	for i := range 400 {
		ctx := t.Context()
		if i != 200 {
			ctx = standby.Context(ctx)
		}
		all.Go(func() { locktest.Is(t, m.DoContext(ctx, succeed), nil) })
	}
	in.await(synchronized.Stall)
	m.Unlock()
	all.Wait()
}
