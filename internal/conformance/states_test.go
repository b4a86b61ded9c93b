package conformance_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func wantState(t *testing.T, obj any, want synchronized.State) {
	t.Helper()
	if got := synchronized.Inspect(obj); got.State != want {
		t.Errorf("the lock is %v; want it %v", got, want)
	}
}

// eachInspectable runs test with a maker of Monitors, and then of Mutexes.
func eachInspectable(t *testing.T, test func(t *testing.T, make func(*synchronized.Class) anyLock)) {
	for name, make := range map[string]func() classedLock{
		"Monitor": func() classedLock { return new(synchronized.Monitor) },
		"Mutex":   func() classedLock { return new(synchronized.Mutex) },
	} {
		t.Run(name, func(t *testing.T) {
			needBias(t)
			leavesNothing(t)
			test(t, func(c *synchronized.Class) anyLock {
				l := make()
				l.SetClass(c)
				return l
			})
		})
	}
}

func TestF_TakingTurns(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		for bias, want := range map[synchronized.Bias]string{
			synchronized.BiasEager:    "biasable biased biased biased thin unlocked thin",
			synchronized.BiasOff:      "unlocked thin unlocked thin thin unlocked thin",
			synchronized.BiasAdaptive: "unlocked thin unlocked thin thin unlocked thin",
		} {
			l := make(synchronized.NewClass("turns", synchronized.ClassOptions{Bias: bias}))
			var got []string
			note := func() { got = append(got, synchronized.Inspect(l).State.String()) }
			note()
			l.Do(note)
			note()
			l.Do(note)
			locktest.Elsewhere(t, func() { l.Do(note) })
			note()
			l.Do(note)
			locktest.Equal(t, "the sequence", strings.Join(got, " "), want)
		}
	})
}

func TestF_BiasedReentryAndEmptyNotifyChangeNoState(t *testing.T) {
	needBias(t)
	m := eagerMonitor(eagerClass())
	repeat(300, m.Lock)
	m.Notify()
	m.NotifyAll()
	wantState(t, m, synchronized.Biased)
	locktest.Equal(t, "Holds", synchronized.Inspect(m).Holds, 300)
	repeat(300, m.Unlock)
	wantState(t, m, synchronized.Biased)
}

func TestF_BlockingAndWaitingInflate(t *testing.T) {
	eachObject(t, func(t *testing.T, obj any) {
		l := objectLock{obj}
		want := func(state synchronized.State, holds, entering, waiting int) {
			t.Helper()
			got := synchronized.Inspect(obj)
			if got.State != state || got.Holds != holds || got.Entering != entering || got.Waiting != waiting {
				t.Errorf("the lock is %v; want %v, holds %d, entering %d, waiting %d", got, state, holds, entering, waiting)
			}
		}
		repeat(2, l.Lock)
		w := locktest.Go(t, func() { l.Do(func() { l.Notify(); l.Wait() }) }).Blocks()
		want(synchronized.Inflated, 2, 1, 0)
		l.Wait()
		want(synchronized.Inflated, 2, 0, 1)
		repeat(2, l.Unlock)
		want(synchronized.Inflated, 0, 0, 1)
		l.Do(func() {
			l.Notify()
			want(synchronized.Inflated, 1, 1, 0)
		})
		w.Wait()
		want(synchronized.Unlocked, 0, 0, 0)

		l.Lock()
		l.Notify()
		want(synchronized.Thin, 1, 0, 0)
		ctx, cancel := context.WithCancel(t.Context())
		entrant := locktest.Go(t, func() { _ = l.LockContext(ctx) }).Blocks()
		cancel()
		entrant.Wait()
		want(synchronized.Thin, 1, 0, 0)
		l.Unlock()
	})
}

// statesInside has a new goroutine lock each of locks, and returns the first
// letter of the state that it finds inside each.
func statesInside(t *testing.T, locks []anyLock) (letters string) {
	locktest.Elsewhere(t, func() {
		for _, l := range locks {
			l.Do(func() { letters += synchronized.Inspect(l).State.String()[:1] })
		}
	})
	return letters
}

func many(n int, make func(*synchronized.Class) anyLock, c *synchronized.Class) (locks []anyLock) {
	for range n {
		locks = append(locks, make(c))
	}
	return locks
}

func wantBulk(t *testing.T, c *synchronized.Class, revocations, rebiases, revokes uint64) {
	t.Helper()
	if s := c.Stats(); s.Revocations != revocations || s.BulkRebiases != rebiases || s.BulkRevocations != revokes {
		t.Errorf("the class has %+v; want %d revocations, %d bulk rebiases and %d bulk revocations", s, revocations, rebiases, revokes)
	}
}

func TestF_BulkRebiasAndBulkRevoke(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		c, bystander := eagerClass(), make(eagerClass())
		bystander.Do(func() {})
		locks, unused := many(100, make, c), make(c)
		locktest.Equal(t, "A's round", statesInside(t, locks), strings.Repeat("b", 100))
		wantBulk(t, c, 0, 0, 0)

		round := statesInside(t, locks) // The 20th may come out either way.
		locktest.Equal(t, "B's round", round[:19]+round[20:], strings.Repeat("t", 19)+strings.Repeat("b", 80))
		wantBulk(t, c, 20, 1, 0)

		locktest.Equal(t, "C's round", statesInside(t, locks), strings.Repeat("t", 100))
		wantBulk(t, c, 40, 1, 1)
		wantState(t, make(c), synchronized.Unlocked)
		locktest.Equal(t, "a lock that was biasable", statesInside(t, []anyLock{unused}), "t")
		bystander.Do(func() { wantState(t, bystander, synchronized.Biased) })
	})
}

func TestF_BulkOperationsSpareHeldLocks(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		c := synchronized.NewClass("hasty", synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: 1, RevokeThreshold: 2})
		for round := range uint64(2) {
			contested, quiet, idle, trigger := make(c), make(c), make(c), []anyLock{make(c)}
			contested.Lock()
			quiet.Lock()
			idle.Do(func() {})
			statesInside(t, trigger)
			statesInside(t, trigger)
			wantBulk(t, c, round+1, 1, round)

			wantHeld(t, contested)
			contested.Unlock()
			quiet.Unlock()
			idle.Do(func() { wantState(t, idle, []synchronized.State{synchronized.Biased, synchronized.Thin}[round]) })
			for _, l := range []anyLock{contested, quiet} {
				subject{}.wantFree(t, l)
			}
			wantBulk(t, c, round+1, 1, round)
		}
	})
}

func TestF_Decay(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		for _, test := range []struct {
			decay, pause      time.Duration
			rebiases, revokes uint64
		}{
			{0, 25*time.Second - 1, 1, 1},
			{0, 25 * time.Second, 2, 0},
			{time.Second, time.Second - 1, 1, 1},
			{time.Second, time.Second, 2, 0},
		} {
			synctest.Test(t, func(t *testing.T) {
				c := synchronized.NewClass("decaying", synchronized.ClassOptions{Bias: synchronized.BiasEager, Decay: test.decay})
				revoke := func(n int) {
					locks := many(n, make, c)
					statesInside(t, locks)
					statesInside(t, locks)
				}
				revoke(19)
				time.Sleep(time.Hour) // A count below the first threshold doesn't decay.
				revoke(1)
				wantBulk(t, c, 20, 1, 0)
				time.Sleep(test.pause)
				revoke(20)
				wantBulk(t, c, 40, test.rebiases, test.revokes)
			})
		}
	})
}

func TestF_StartupDelay(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		synctest.Test(t, func(t *testing.T) {
			c := synchronized.NewClass("late", synchronized.ClassOptions{Bias: synchronized.BiasEager, StartupDelay: 4 * time.Second})
			time.Sleep(4*time.Second - 1)
			early := make(c)
			time.Sleep(time.Nanosecond)
			wantState(t, early, synchronized.Unlocked)
			wantState(t, make(c), synchronized.Biasable)
			locktest.Equal(t, "the early lock", statesInside(t, []anyLock{early}), "t")
		})
	})
}

// A class is often a package variable, and a bubble's clock is decades behind.
func TestF_ClassFromOutsideABubbleBiasesInside(t *testing.T) {
	needBias(t)
	c := eagerClass()
	synctest.Test(t, func(t *testing.T) { wantState(t, eagerMonitor(c), synchronized.Biasable) })
}

func TestF_AdaptiveBiasIsEarnedAndDearerAfterALoss(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		synctest.Test(t, func(t *testing.T) { // Here there is no budget of fences to run out of.
			l := make(synchronized.NewClass("adaptive", synchronized.ClassOptions{}))
			streaks := []int{1000}
			for range 3 {
				n := 0
				for ; synchronized.Inspect(l).State != synchronized.Biased && n < 1<<20; n += 100 {
					repeat(100, func() { l.Do(func() {}) })
				}
				wantState(t, l, synchronized.Biased)
				if n <= slices.Max(streaks) {
					t.Errorf("a streak of %d earned a bias after %v", n, streaks[1:])
				}
				streaks = append(streaks, n)
				locktest.Equal(t, "the state for another goroutine", statesInside(t, []anyLock{l}), "t")
			}
		})
	})
}

func TestF_NoBiasIsEarnedWhileAnyoneWaitsOrWithBiasOff(t *testing.T) {
	off := new(synchronized.Monitor)
	off.SetClass(synchronized.NewClass("off", synchronized.ClassOptions{Bias: synchronized.BiasOff}))
	waited := new(synchronized.Monitor)
	w := waiter(t, waited, waited.Wait)
	for _, m := range []*synchronized.Monitor{off, waited} {
		repeat(20_000, func() { m.Do(func() {}) })
		if synchronized.Inspect(m).State == synchronized.Biased {
			t.Errorf("the lock is %v", synchronized.Inspect(m))
		}
	}
	waited.Do(waited.Notify)
	w.Wait()
}
