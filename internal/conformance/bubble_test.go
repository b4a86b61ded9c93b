package conformance_test

import (
	"context"
	"io"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// timesOut checks that wait lets a bubble's clock run to its deadline.
func timesOut(t *testing.T, wait func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	start := time.Now()
	locktest.Is(t, wait(ctx), context.DeadlineExceeded)
	locktest.Equal(t, "the time that passed", time.Since(start), time.Second)
}

// eachInBubbles runs test in two bubbles with one lock, and uses that outside
// them before, between and after.
func eachInBubbles[L anyLock](t *testing.T, test func(t *testing.T, l L)) {
	each(t, func(t *testing.T, l L, s subject) {
		if s.visited {
			return // Its visitor is outside, and a bubble can't end that wait.
		}
		for range 2 {
			synctest.Test(t, func(t *testing.T) { test(t, l) })
			exercise(t, l)
		}
	})
}

func TestA8_CancellableLockWaitsLetTheClockAdvance(t *testing.T) {
	eachInBubbles(t, func(t *testing.T, l anyLock) {
		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			l.Lock()
			locktest.Elsewhere(t, func() { timesOut(t, l.LockContext) })
			entrant := locktest.Go(t, func() { locktest.Is(t, l.DoContext(ctx, func() error { return nil }), nil) })
			time.Sleep(time.Second)
			l.Unlock()
			entrant.Wait()
		}
	})
}

func TestA8_ConditionWaitsLetTheClockAdvance(t *testing.T) {
	eachInBubbles(t, func(t *testing.T, m anyMonitor) {
		m.Lock()
		defer m.Unlock()
		timesOut(t, m.WaitContext)
		if m, ok := m.(*synchronized.Monitor); ok {
			timesOut(t, func(ctx context.Context) error { return m.Await(ctx, func() bool { return false }) })
		}
		start := time.Now()
		time.AfterFunc(time.Hour, func() {
			m.Do(func() {
				m.Notify()
				time.Sleep(time.Hour) // The waiter is now in the entry queue.
			})
		})
		m.Wait()
		locktest.Equal(t, "the time that passed", time.Since(start), 2*time.Hour)
	})
}

func TestA8_AnAwaiterThatFindsTheMonitorTakenLetsTheClockAdvance(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	eachInBubbles(t, func(t *testing.T, m *synchronized.Monitor) {
		ready := false
		awaiter := locktest.Go(t, func() {
			m.Do(func() { locktest.Is(t, m.Await(t.Context(), func() bool { return ready }), nil) })
		})
		synctest.Wait()
		m.Do(nothing)
		m.Do(func() {
			time.Sleep(time.Second)
			ready = true
		})
		awaiter.Wait()
	})
}

func TestA8_CancelledWaitLetsTheClockAdvanceUntilItHasTheLock(t *testing.T) {
	eachInBubbles(t, func(t *testing.T, m anyMonitor) {
		ctx, cancel := context.WithCancel(t.Context())
		m.Lock()
		defer m.Unlock()
		time.AfterFunc(time.Second, func() {
			m.Do(func() {
				cancel()
				time.Sleep(time.Second)
			})
		})
		locktest.Is(t, m.WaitContext(ctx), context.Canceled)
	})
}

func TestA8_PlainLockIsSharedByBubblesAndTheOutside(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if s.visited {
			return
		}
		const rounds = 100
		count := 0
		work := func() { repeat(rounds, func() { l.Do(func() { count++ }) }) }
		bubble := func() { synctest.Test(t, func(*testing.T) { work() }) }

		// Everyone is queued at the start, so each is woken from another world.
		l.Lock()
		done := make(chan bool)
		for _, f := range []func(){bubble, bubble, work} {
			queued := locktest.Sleepers()
			go func() {
				f()
				done <- true
			}()
			locktest.Until(t, "it is queued", func() bool { return locktest.Sleepers() > queued })
		}
		l.Unlock()
		repeat(3, func() { <-done })
		locktest.Equal(t, "the count", count, 3*rounds)
	})
}

func TestA4_NobodyStarvesWhileTheClockStandsStill(t *testing.T) {
	eachInBubbles(t, func(t *testing.T, l anyLock) {
		l.Lock()
		if n := overtakes(t, l, fewMilliseconds, func() { _ = l.LockContext(t.Context()) }, func() {}); n == fewMilliseconds {
			t.Errorf("a waiter was overtaken %d times", n)
		}
	})
}

func TestA4_WaiterGetsInWithinAFewFakeMilliseconds(t *testing.T) {
	eachInBubbles(t, func(t *testing.T, l anyLock) {
		const hold, limit = 100 * time.Microsecond, 30
		l.Lock()
		if n := overtakes(t, l, limit, func() { _ = l.LockContext(t.Context()) }, func() { time.Sleep(hold) }); n == limit {
			t.Errorf("a waiter was overtaken by %d holds of %v", n, hold)
		}
	})
}

// The search for a deadlock, and Dump, look at other goroutines' contexts.
func TestA8_TheOutsideLeavesABubblesContextAlone(t *testing.T) {
	var shared synchronized.Mutex
	var blocked, dumped atomic.Bool
	outsider := locktest.Go(t, func() {
		locktest.Until(t, "the bubble's goroutine is blocked", blocked.Load)
		locktest.Is(t, synchronized.Dump(io.Discard), nil)
		dumped.Store(true)
		shared.Do(func() {})
	})
	synctest.Test(t, func(t *testing.T) {
		var local synchronized.Mutex
		local.Lock()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go shared.Do(func() { locktest.Is(t, local.LockContext(ctx), context.Canceled) })
		synctest.Wait()
		blocked.Store(true)
		for !dumped.Load() || !outsiderSleeps() {
			runtime.Gosched()
		}
	})
	outsider.Wait()
}

// inPlainSleep matches the state of a goroutine that sleeps as a plain Lock does.
var inPlainSleep = regexp.MustCompile(`\[sync\.(RW)?Mutex\.Lock`)

// outsiderSleeps reports whether a plain Lock has got past its search.
func outsiderSleeps() bool {
	buf := make([]byte, 1<<20)
	for trace := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if inPlainSleep.MatchString(trace) && strings.Contains(trace, "TheOutsideLeavesABubblesContextAlone") {
			return true
		}
	}
	return false
}

func TestG3_ACancelledWaitInTheSameBubbleIsNoEdge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a, b synchronized.Monitor
		b.Lock()
		defer b.Unlock()
		ctx, cancel := context.WithCancel(t.Context())
		go a.Do(func() { locktest.Is(t, b.LockContext(ctx), context.Canceled) })
		synctest.Wait()
		cancel()
		locktest.Is(t, a.DoContext(t.Context(), func() error { return nil }), nil)
	})
}

// The waiters go on to a plain Lock, which the outside may end.
func TestA8_SignalledWaitersMayWaitForTheOutside(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if s.visited {
			return
		}
		var waiting, held, signalled atomic.Bool
		outsider := locktest.Go(t, func() {
			locktest.Until(t, "the waiters are asleep", waiting.Load)
			l.Lock()
			defer l.Unlock()
			held.Store(true)
			locktest.Until(t, "they want the lock", func() bool { return signalled.Load() && asleepOutsideTheClock() == 2 })
		})
		synctest.Test(t, func(t *testing.T) {
			c := synchronized.NewCond(l)
			var woken sync.WaitGroup
			for range 2 {
				woken.Go(func() { l.Do(c.Wait) })
				synctest.Wait()
			}
			for waiting.Store(true); !held.Load(); {
				runtime.Gosched()
			}
			c.Broadcast()
			signalled.Store(true)
			woken.Wait()
		})
		outsider.Wait()
	})
}

// asleepOutsideTheClock counts the calls of Cond.Wait that sleep as a plain Lock does.
func asleepOutsideTheClock() (n int) {
	buf := make([]byte, 1<<20)
	for trace := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if inPlainSleep.MatchString(trace) && strings.Contains(trace, "synchronized.(*Cond).Wait") {
			n++
		}
	}
	return n
}
