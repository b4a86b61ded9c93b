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
		var backOff BackOff
		backOff.Wait()
		time.Sleep(time.Second)
		before := time.Now()
		backOff.Wait()
		for range 2 * quickTurns {
			locktest.Equal(t, "YieldTurn", YieldTurn(word), false)
		}
		locktest.Equal(t, "the time that has passed", time.Since(before), 0)
	})
}

// A lone signal must not wait behind all the goroutines that can run.
func TestOnlyQuickTurnsInARowYield(t *testing.T) {
	var h habit
	now := time.Hour
	yieldsOf := func(turns int, gap time.Duration) (n int) {
		for range turns {
			now += gap
			if h.takesTurns(now) {
				n++
			}
		}
		return n
	}
	locktest.Equal(t, "the yields of slow turns", yieldsOf(100, quickTurn), 0)
	locktest.Equal(t, "the yields of quick turns", yieldsOf(quickTurns+4, time.Microsecond), 5)
	locktest.Equal(t, "the yields after a pause", yieldsOf(1, time.Second)+yieldsOf(quickTurns-1, time.Microsecond), 0)
}

func TestSlowYieldsStopTheYielding(t *testing.T) {
	const at, slow = time.Hour, 10 * time.Millisecond
	defer yields.resumeAt.Set(0)
	pause := func() time.Duration { return max(time.Duration(yields.resumeAt.Get())-at, 0) }
	for range quickYields {
		noteYield(at, time.Microsecond)
	}
	noteYield(at, slow)
	locktest.Equal(t, "the pause after one slow yield among many quick ones", pause(), 0)
	noteYield(at, time.Microsecond)
	noteYield(at, slow)
	locktest.Equal(t, "the pause after a second", pause(), yieldPenalty*slow)
	for range 2 * quickTurns {
		locktest.Equal(t, "YieldTurn in the pause", YieldTurn(word), false)
	}
	noteYield(at, time.Hour)
	locktest.Equal(t, "the pause after the process was stopped", pause(), time.Minute)
}
