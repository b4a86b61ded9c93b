package conformance_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A context makes its channel when that is first asked for, and one that is made in a bubble can't be closed outside it.
func TestAnAwaitThatIsReadyLeavesItsContextAlone(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	synctest.Test(t, func(t *testing.T) {
		var m synchronized.Monitor
		m.Do(func() { locktest.Is(t, m.Await(ctx, func() bool { return true }), nil) })
	})
}

func TestB7_AwaitNeedsNoNotify(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		for _, depth := range depths {
			for _, release := range []string{"Unlock", "Exit", "Wait", "Await"} {
				ready, seen := false, false
				repeat(depth, m.Lock)
				setter := locktest.Go(t, func() {
					m.Lock()
					ready = true
					switch release {
					case "Exit":
						synchronized.Exit(m)
						return
					case "Wait":
						m.Wait()
					case "Await":
						locktest.Is(t, m.Await(t.Context(), func() bool { return seen }), nil)
					}
					m.Unlock()
				})
				caller := sys.Self()
				locktest.Is(t, m.Await(t.Context(), func() bool {
					locktest.Equal(t, "the goroutine that runs ready", sys.Self(), caller)
					locktest.Equal(t, "HoldCount in ready", m.HoldCount(), depth)
					return ready
				}), nil)
				locktest.Equal(t, "ready", ready, true)
				locktest.Equal(t, "HoldCount", m.HoldCount(), depth)
				seen = true
				m.Notify()
				repeat(depth, m.Unlock)
				setter.Wait()
			}
		}
	})
}

func TestB7_AwaitKeepsItsHoldsWhenItFails(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		repeat(9, m.Lock)
		locktest.Is(t, m.Await(locktest.Cancelled(), func() bool { return true }), context.Canceled)

		ctx, cancel := context.WithCancel(t.Context())
		canceller := locktest.Go(t, func() { m.Do(cancel) })
		locktest.Is(t, m.Await(ctx, func() bool { return false }), context.Canceled)
		canceller.Wait()

		own, visited := errors.New("ready's own"), false
		visitor := locktest.Go(t, func() { m.Do(func() { visited = true }) })
		locktest.Panics(t, own, func() {
			_ = m.Await(t.Context(), func() bool {
				if visited {
					panic(own)
				}
				return false
			})
		})
		visitor.Wait()
		locktest.Equal(t, "HoldCount", m.HoldCount(), 9)
		repeat(9, m.Unlock)
		s.wantFree(t, m)
	})
}

func TestB7_IdleAwaitersDoNotWakeEachOther(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		const awaiters, releases = 4, 5
		var checks atomic.Int32
		var calls []*locktest.Call
		turn := -1
		for i := range awaiters {
			calls = append(calls, locktest.Go(t, func() {
				m.Do(func() {
					locktest.Is(t, m.Await(t.Context(), func() bool { checks.Add(1); return turn == i }), nil)
					turn--
				})
			}))
		}
		asleep := func() {
			locktest.Until(t, "all are asleep", func() bool {
				now := synchronized.Inspect(m)
				return now.Waiting >= awaiters && now.Entering+now.Holds == 0 && (!s.visited || now.Waiting > awaiters)
			})
		}
		asleep()
		checks.Store(0)
		for range releases {
			m.Do(func() {})
			asleep()
		}
		if n := checks.Load(); n > awaiters*releases {
			t.Errorf("%d releases made %d awaiters check %d times", releases, awaiters, n)
		}
		m.Do(func() { turn = awaiters - 1 }) // Each then readies the one before it.
		locktest.WaitAll(calls...)
	})
}

func TestB7_AFairMonitorsAwaiterSeesWhatEachReleaseLeaves(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		if !s.fair {
			return
		}
		ready, seen := false, false
		w := waiter(t, m, func() {
			locktest.Is(t, m.Await(t.Context(), func() bool { return ready }), nil)
			seen = true
		})
		m.Do(func() { ready = true })
		m.Do(func() { locktest.Equal(t, "whether the awaiter went first", seen, true) })
		w.Wait()
	})
}

// Two goroutines pass the one processor between them, and give the monitor up only in Await. The
// bubble's clock stands still, so the entrant's patience lasts for a number of turns.
func TestA4_AwaitersThatTakeTurnsStarveNobody(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const limit = 9000
	synctest.Test(t, func(t *testing.T) {
		var m synchronized.Monitor
		served, turns := false, 0
		takeTurns := func(me int) {
			for ; !served && turns < limit; turns++ {
				locktest.Is(t, m.Await(t.Context(), func() bool { return served || turns%2 == me }), nil)
			}
		}
		go m.Do(func() { takeTurns(1) })
		synctest.Wait()
		m.Do(func() {
			go func() { _ = m.DoContext(t.Context(), func() error { served = true; return nil }) }()
			synctest.Wait()
			takeTurns(0)
		})
		synctest.Wait()
		if turns >= limit {
			t.Errorf("an entrant was overtaken by %d turns", turns)
		}
	})
}

func TestB7_AwaitConsumesNoNotify(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		woke := false
		awaiter := waiter(t, m, func() { locktest.Is(t, m.Await(t.Context(), func() bool { return woke }), nil) })
		w := waiter(t, m, func() {
			m.Wait()
			woke = true
		})
		m.Do(m.Notify)
		locktest.WaitAll(w, awaiter)
	})
}

// The cancelled one is first in line when the release comes.
func TestB7_CancelledAwaiterStrandsNobody(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		ctx, cancel := context.WithCancel(t.Context())
		ready := false
		a := waiter(t, m, func() { _ = m.Await(ctx, func() bool { return false }) })
		b := waiter(t, m, func() { locktest.Is(t, m.Await(t.Context(), func() bool { return ready }), nil) })
		m.Do(func() {
			ready = true
			cancel()
		})
		locktest.WaitAll(a, b)
	})
}
