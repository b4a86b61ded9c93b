package conformance_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestG1_ALongCycleHasOneVictim(t *testing.T) {
	const n = 1000
	run := func(t *testing.T, ctx context.Context) {
		in := diagnose(t, synchronized.Diagnostics{})
		locks, errs := make([]synchronized.Monitor, n), make([]error, n)
		var all sync.WaitGroup
		others, ask := locktest.Sleepers(), make([]chan struct{}, n)
		for i := range n {
			ask[i] = make(chan struct{})
			all.Go(func() {
				locks[i].Do(func() {
					ask[i] <- struct{}{}
					<-ask[i]
					asker(ctx, &locks[(i+1)%n], &errs[i])()
				})
			})
			<-ask[i]
		}
		for i := range n - 1 {
			close(ask[i])
			locktest.Until(t, "it is queued", func() bool { return synchronized.Inspect(&locks[i+1]).Entering == 1 })
		}
		// One that is queued, but has yet to look for a cycle, would be a closer too.
		locktest.Until(t, "all are asleep", func() bool { return locktest.Sleepers()-others == n-1 })
		close(ask[n-1])
		all.Wait()
		wantVictim(t, errs, n-1)
		r := in.only(synchronized.Deadlock)
		locktest.Equal(t, "the number of parties", len(r.Parties), n)
		locktest.Equal(t, "whether the first is the victim", r.Parties[0].Victim, true)
	}
	t.Run("outside a bubble", func(t *testing.T) { run(t, t.Context()) })
	t.Run("in a bubble", func(t *testing.T) { synctest.Test(t, func(t *testing.T) { run(t, t.Context()) }) })
}

// Everyone on the cycle is asleep before it closes. The signal moves a waiter to
// the entry queue and wakes nobody, so the signaller must ask for the sweep.
func TestG1_ASignallerThatHoldsNoLockClosesACycle(t *testing.T) {
	for _, fair := range []bool{false, true} {
		for _, inner := range []classedLock{new(synchronized.Monitor), new(synchronized.RWMonitor)} {
			t.Run(fmt.Sprintf("%T,Fair=%v", inner, fair), func(t *testing.T) {
				leavesNothing(t)
				in := diagnose(t, synchronized.Diagnostics{NoStalls: true})
				inner.SetClass(synchronized.NewClass("inner", synchronized.ClassOptions{Fair: fair}))
				var outer synchronized.Monitor
				c := synchronized.NewCond(inner)
				bystander := waiter(t, inner, c.Wait)
				holder := locktest.Go(t, func() { outer.Do(func() { inner.Do(c.Wait) }) }).Blocks()
				victim := locktest.Go(t, func() {
					inner.Do(func() { wantDeadlock(t, outer.LockContext(t.Context()), "Cond.Wait") })
				}).Blocks()
				sweepsEnd(t)
				if fair {
					c.Signal()
					bystander.Blocks()
					in.wantNone()
					c.Signal()
				} else {
					c.Broadcast()
				}
				locktest.WaitAll(victim, holder, bystander)
				locktest.Equal(t, "the number of parties", len(in.only(synchronized.Deadlock).Parties), 2)
			})
		}
	}
}
