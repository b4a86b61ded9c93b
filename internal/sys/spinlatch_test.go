//go:build !explore

package sys

import (
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

// outwaiting returns how many goroutines wait for a stalled latch in the function named in.
func outwaiting(in string) (n int) {
	for trace := range strings.SplitSeq(locktest.Stacks(), "\n\n") {
		if strings.Contains(trace, in+"(") && strings.Contains(trace, ".outwait(") {
			n++
		}
	}
	return n
}

// A waiter that only yielded would keep its processor from taking over the latch's holder.
func TestALatchsWaiterComesToSleep(t *testing.T) {
	var l SpinLatch
	l.Lock()
	waiter := locktest.Go(t, l.Lock)
	locktest.Until(t, "it sleeps", func() bool { return outwaiting("time.Sleep") == 1 })
	l.Unlock()
	waiter.Wait()
}

func TestOnlyOneWaiterKeepsLookingAtAStalledLatch(t *testing.T) {
	if Race {
		t.Skip("no stall is shared under the race detector")
	}
	const waiters = 100
	l := new(SpinLatch)
	l.Lock()
	var calls []*locktest.Call
	for range waiters {
		calls = append(calls, locktest.Go(t, func() { l.Lock(); defer l.Unlock() }))
	}
	locktest.Until(t, "all but one sleep", func() bool { return outwaiting("RWMutex).RLock") == waiters-1 })
	l.Unlock()
	locktest.WaitAll(calls...)
	locktest.Equal(t, "the stall that is left", l.stallPlace().Load(), nil)
}

// The holder of one stalled latch waits for another, whose stall belongs in the same place.
func TestAStallIsNotJoinedForAnotherLatch(t *testing.T) {
	latches := make([]SpinLatch, 64<<stallBits)
	outer, inner := &latches[0], &latches[1]
	for i := 2; inner.stallPlace() != outer.stallPlace(); i++ {
		inner = &latches[i]
	}
	outer.Lock()
	inner.Lock()
	behindOuter := locktest.Go(t, outer.Lock)
	locktest.Until(t, "the first stall has begun", func() bool { return outwaiting("time.Sleep") == 1 })
	holder := locktest.Go(t, func() { inner.Lock(); outer.Unlock() })
	locktest.Until(t, "both look for themselves", func() bool { return outwaiting("time.Sleep") == 2 })
	inner.Unlock()
	locktest.WaitAll(holder, behindOuter)
}
