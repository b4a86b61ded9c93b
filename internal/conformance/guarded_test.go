package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func eachGuarded(t *testing.T, test func(t *testing.T, g *synchronized.Guarded[int])) {
	each(t, func(t *testing.T, l *guardedLock, s subject) {
		test(t, &l.g)
		s.wantFree(t, l)
	})
}

func always(*int) bool     { return true }
func leaveAsIs(*int) error { return nil }

func atLeast(n int) func(*int) bool { return func(value *int) bool { return *value >= n } }

func TestGuardedKeepsItsValue(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		locktest.Equal(t, "the first value", g.Load(), 0)
		g.Store(1)
		g.Do(func(n *int) { *n *= 2 })
		_ = g.DoContext(t.Context(), func(n *int) error { *n *= 3; return errors.New("no rollback") })
		_ = g.When(t.Context(), always, func(n *int) error { *n *= 7; return nil })
		locktest.Equal(t, "the value", g.Load(), 42)
	})
}

func TestGuardedLoadAndStoreWaitForASection(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		var call *locktest.Call
		g.Do(func(n *int) {
			call = locktest.Go(t, func() { locktest.Equal(t, "Load", g.Load(), 1) }).Blocks()
			*n = 1
		})
		call.Wait()
		g.Do(func(n *int) {
			call = locktest.Go(t, func() { g.Store(3) }).Blocks()
			*n = 2
		})
		call.Wait()
		locktest.Equal(t, "the value", g.Load(), 3)
	})
}

func TestV2_WhenWakesAfterEveryKindOfSection(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		increment := func(n *int) error { *n++; return nil }
		for _, change := range []func(){
			func() { g.Store(1) },
			func() { g.Do(func(n *int) { *n++ }) },
			func() { _ = g.DoContext(t.Context(), increment) },
			func() { _ = g.When(t.Context(), always, increment) },
			func() { _ = g.Repair(increment) },
			func() { _ = g.UnmarshalJSON([]byte("1")) },
			func() {
				_ = synchronized.DoBoth(t.Context(), g, guardedOf(""), func(n *int, _ *string) error { return increment(n) })
			},
		} {
			g.Store(0)
			// Only the second waiter's section makes the first one ready.
			first := locktest.Go(t, func() { locktest.Is(t, g.When(t.Context(), atLeast(2), increment), nil) }).Blocks()
			second := locktest.Go(t, func() { locktest.Is(t, g.When(t.Context(), atLeast(1), increment), nil) }).Blocks()
			change()
			locktest.WaitAll(first, second)
			locktest.Equal(t, "the value", g.Load(), 3)
		}
	})
}

func TestV2_WhenRunsItsSectionInTheHoldThatFoundItReady(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		const slots = 2
		locktest.Together(t, 6, func(worker int) {
			step := worker%2*2 - 1
			fits := func(n *int) bool { return *n+step >= 0 && *n+step <= slots }
			for range 200 {
				locktest.Is(t, g.When(t.Context(), fits, func(n *int) error {
					if runtime.Gosched(); !fits(n) {
						t.Errorf("a section that adds %d found %d", step, *n)
					}
					*n += step
					return nil
				}), nil)
			}
		})
		locktest.Equal(t, "the value", g.Load(), 0)
	})
}

func TestV2_IdleWhenIsIdleUntilItsContextEnds(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		synctest.Test(t, func(t *testing.T) {
			never := func(*int) error { return errors.New("the body ran") }
			locktest.Is(t, g.When(locktest.Cancelled(), always, never), context.Canceled)
			const waiters = 3
			checks := 0
			locktest.Together(t, waiters, func(int) {
				timesOut(t, func(ctx context.Context) error {
					return g.When(ctx, func(*int) bool { checks++; return false }, never)
				})
			})
			locktest.Equal(t, "the number of checks", checks, waiters)
		})
	})
}

func TestV2_ASectionThatChangesNothingWakesNoWhen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waiters = 1000
		var g synchronized.Guarded[int]
		checks := 0
		for range waiters {
			go func() {
				locktest.Is(t, g.When(t.Context(), func(n *int) bool { checks++; return *n > 0 }, leaveAsIs), nil)
			}()
			synctest.Wait()
		}
		g.Load()
		_, _ = g.MarshalJSON()
		locktest.Equal(t, "the text", fmt.Sprint(&g), "0")
		synctest.Wait()
		locktest.Equal(t, "the checks before a change", checks, waiters)
		g.Store(1)
		synctest.Wait()
		locktest.Equal(t, "the checks after it", checks, 2*waiters)
	})
}

func TestV2_WhenEndsWithItsContextWhileTheLockIsHeld(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		ctx, cancel := context.WithCancel(t.Context())
		waiter := locktest.Go(t, func() { locktest.Is(t, g.When(ctx, atLeast(1), leaveAsIs), context.Canceled) }).Blocks()
		g.Do(func(*int) {
			cancel()
			waiter.Wait()
		})
	})
}

func TestV2_DumpListsTheWaitersInWhen(t *testing.T) {
	var g synchronized.Guarded[int]
	waiter := locktest.Go(t, func() { locktest.Is(t, g.When(t.Context(), atLeast(1), leaveAsIs), nil) }).Blocks()
	var dump strings.Builder
	locktest.Is(t, synchronized.Dump(&dump), nil)
	wantText(t, dump.String(), fmt.Sprintf("Guarded %p", &g), "1 waiting", t.Name())
	g.Store(1)
	waiter.Wait()
}

func TestV7_AGuardedThatEntersItselfIsErrDeadlock(t *testing.T) {
	for _, check := range []bool{false, true} {
		t.Run(fmt.Sprint("Check=", check), func(t *testing.T) {
			eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
				in := diagnose(t, synchronized.Diagnostics{Check: check, StallAfter: never})
				g.Do(func(n *int) {
					for _, again := range []func(){
						func() { g.Do(func(n *int) { *n++ }) },
						func() { g.Load() },
						func() { g.Store(1) },
					} {
						err, _ := locktest.Recovered(again).(error)
						wantDeadlock(t, err, "holds itself", fmt.Sprintf("Guarded %p", g))
					}
					locktest.Is(t, g.DoContext(t.Context(), leaveAsIs), synchronized.ErrDeadlock)
					locktest.Is(t, g.When(t.Context(), always, leaveAsIs), synchronized.ErrDeadlock)
					locktest.Is(t, g.Repair(leaveAsIs), synchronized.ErrDeadlock)
					locktest.Equal(t, "the value", *n, 0)
					locktest.Equal(t, "Holds", synchronized.Inspect(g).Holds, 1)
				})
				locktest.Equal(t, "the number of deadlock reports", len(in.of(synchronized.Deadlock)), 6)
				locktest.Equal(t, "the number of reports", len(in.of()), 6)
			})
		})
	}
}
