package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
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

func TestB7_WhenWakesAfterEveryKindOfSection(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		increment := func(n *int) error { *n++; return nil }
		for _, change := range []func(){
			func() { g.Store(1) },
			func() { g.Do(func(n *int) { *n++ }) },
			func() { _ = g.DoContext(t.Context(), increment) },
			func() { _ = g.When(t.Context(), always, increment) },
			func() { locktest.Recovered(func() { g.Do(func(n *int) { *n++; panic("after the change") }) }) },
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

func TestB7_WhenRunsItsSectionInTheHoldThatFoundItReady(t *testing.T) {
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

func TestB7_IdleWhenIsIdleUntilItsContextEnds(t *testing.T) {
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
			// Each arrival and each departure may have all of them check again.
			if checks > 2*waiters*waiters {
				t.Errorf("%d waiters checked %d times", waiters, checks)
			}
		})
	})
}

func TestA1_WhenReleasesHoweverItEnds(t *testing.T) {
	own := errors.New("the body's own")
	each(t, func(t *testing.T, l *guardedLock, s subject) {
		when := func(ctx context.Context, f func() error) error {
			return l.g.When(ctx, always, func(*int) error { return f() })
		}
		inReady := func(f func()) { _ = l.g.When(t.Context(), func(*int) bool { f(); return true }, leaveAsIs) }
		wantReleasedHoweverItEnds(t, l, s, inReady, when)

		waiter := locktest.Go(t, func() {
			locktest.Panics(t, own, func() {
				_ = l.g.When(t.Context(), func(n *int) bool {
					if *n > 0 {
						panic(own)
					}
					return false
				}, leaveAsIs)
			})
		}).Blocks()
		l.g.Store(1)
		waiter.Wait()
		s.wantFree(t, l)
	})
}

func TestG1_AGuardedThatEntersItselfIsErrDeadlock(t *testing.T) {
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
						locktest.Panics(t, synchronized.ErrDeadlock, again, "holds itself", fmt.Sprintf("Guarded %p", g))
					}
					locktest.Is(t, g.DoContext(t.Context(), leaveAsIs), synchronized.ErrDeadlock)
					locktest.Is(t, g.When(t.Context(), always, leaveAsIs), synchronized.ErrDeadlock)
					locktest.Equal(t, "the value", *n, 0)
					locktest.Equal(t, "Holds", synchronized.Inspect(g).Holds, 1)
				})
				locktest.Equal(t, "the number of deadlock reports", len(in.of(synchronized.Deadlock)), 5)
				locktest.Equal(t, "the number of reports", len(in.of()), 5)
			})
		})
	}
}

func TestG1_ComingBackFromWhenIsNeverTheVictim(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		in := diagnose(t, synchronized.Diagnostics{})
		var outer synchronized.Guarded[int]
		ctx, cancel := context.WithCancel(t.Context())
		waiter := locktest.Go(t, func() {
			outer.Do(func(*int) { locktest.Is(t, g.When(ctx, atLeast(1), leaveAsIs), context.Canceled) })
		}).Blocks()
		entrant := locktest.Go(t, func() {
			g.Do(func(*int) { locktest.Panics(t, synchronized.ErrDeadlock, func() { outer.Load() }) })
		}).Blocks()
		in.wantNone()
		cancel()
		locktest.WaitAll(waiter, entrant)
		in.only(synchronized.Deadlock)
	})
}
