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

func TestBackingOffLeavesABubblesClockAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backOff BackOff
		backOff.Wait()
		time.Sleep(time.Second)
		before := time.Now()
		backOff.Wait()
		locktest.Equal(t, "the time that has passed", time.Since(before), 0)
	})
}
