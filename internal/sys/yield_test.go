//go:build !explore

package sys

import (
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A waiter that only yielded would keep its processor from taking over the latch's holder.
func TestALatchsWaiterComesToSleep(t *testing.T) {
	var l SpinLatch
	l.Lock()
	waiter := locktest.Go(t, l.Lock)
	buf := make([]byte, 1<<20)
	locktest.Until(t, "it sleeps", func() bool {
		for trace := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
			if strings.Contains(trace, "time.Sleep") && strings.Contains(trace, "lockSlow") {
				return true
			}
		}
		return false
	})
	l.Unlock()
	waiter.Wait()
}

func TestYieldsLeaveABubblesClockAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := time.Now()
		BackOff(1000)
		locktest.Equal(t, "YieldIfQuick", YieldIfQuick(), false)
		locktest.Equal(t, "the time that has passed", time.Since(before), 0)
	})
}

func TestSlowYieldsStopTheYielding(t *testing.T) {
	const at, slow = time.Hour, 10 * time.Millisecond
	forget := func() { yields.quick.Set(0); yields.resumeAt.Set(0) }
	forget()
	defer forget()
	pause := func() time.Duration { return max(time.Duration(yields.resumeAt.Get())-at, 0) }
	for range quickYields {
		noteYield(at, time.Microsecond)
	}
	locktest.Equal(t, "YieldIfQuick at first", YieldIfQuick(), true)
	yields.quick.Set(quickYields) // That yield may have been slow.
	noteYield(at, slow)
	locktest.Equal(t, "the pause after one slow yield among many quick ones", pause(), 0)
	noteYield(at, time.Microsecond)
	noteYield(at, slow)
	locktest.Equal(t, "the pause after a second", pause(), time.Second)
	locktest.Equal(t, "YieldIfQuick in the pause", YieldIfQuick(), false)
	noteYield(at, time.Hour)
	locktest.Equal(t, "the pause after the process was stopped", pause(), time.Minute)
}
