package conformance_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestA1_DoReleasesHoweverItEnds(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) { wantReleasedHoweverItEnds(t, l, s, l.Do, l.DoContext) })
}

func wantReleasedHoweverItEnds(t *testing.T, l anyLock, s subject, plain func(func()), cancellable func(context.Context, func() error) error) {
	own := errors.New("the body's own")
	for _, do := range []func(func()){
		plain,
		func(f func()) { locktest.Is(t, cancellable(t.Context(), func() error { f(); return own }), own) },
	} {
		locktest.Equal(t, "the panic", locktest.Recovered(func() { do(func() { panic(own) }) }), any(own))
		s.wantFree(t, l)

		ran := 0
		do(func() {
			ran++
			wantHeld(t, l)
		})
		locktest.Equal(t, "the number of calls", ran, 1)
		s.wantFree(t, l)

		locktest.Elsewhere(t, func() {
			do(runtime.Goexit)
			t.Error("Do returned after Goexit")
		})
		s.wantFree(t, l)
	}
}

func TestA2_DoneContextFailsTheCall(t *testing.T) {
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	withCause, cancelCause := context.WithCancelCause(t.Context())
	cancelCause(errors.New("a cause"))

	each(t, func(t *testing.T, l anyLock, s subject) {
		fails := func() {
			for _, ctx := range []context.Context{locktest.Cancelled(), expired, withCause} {
				locktest.Is(t, l.LockContext(ctx), ctx.Err())
				locktest.Is(t, l.DoContext(ctx, func() error { return errors.New("the body ran") }), ctx.Err())
			}
		}
		fails()
		locktest.Is(t, l.LockContext(t.Context()), nil)
		fails()
		locktest.Elsewhere(t, fails)
		wantHeld(t, l)
		l.Unlock()
		s.wantFree(t, l)
	})
}

func TestA2_WaiterHoldsTheLockOnlyIfItSucceeds(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		ctx, cancel := context.WithCancel(t.Context())
		b := locktest.NewActor(t)
		l.Lock()
		call := b.Start(func() { locktest.Is(t, l.LockContext(ctx), context.Canceled) }).Blocks()
		cancel()
		call.Wait()
		wantHeld(t, l)
		l.Unlock()
		s.wantFree(t, l)

		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			l.Lock()
			call = b.Start(func() { locktest.Is(t, l.LockContext(ctx), nil) }).Blocks()
			l.Unlock()
			call.Wait()
			wantHeld(t, l)
			b.Do(l.Unlock)
		}
	})
}

func TestA2_AContextThatEndsWithNoErrorFailsTheCall(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		l.Lock()
		locktest.Elsewhere(t, func() { locktest.Is(t, l.LockContext(locktest.EndedWithNoError()), context.Canceled) })
		l.Unlock()
		s.wantFree(t, l)
	})
}

// A brokenContext is done, and its Err panics after the first call.
type brokenContext struct {
	context.Context
	asked *atomic.Bool
}

func (c brokenContext) Err() error {
	if c.asked.Swap(true) {
		panic("broken")
	}
	return nil
}

func TestA2_AContextThatPanicsLeavesNoWriterQueued(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		rw.Lock()
		locktest.Elsewhere(t, func() {
			ctx := brokenContext{locktest.Cancelled(), new(atomic.Bool)}
			locktest.Equal(t, "the panic", locktest.Recovered(func() { _ = rw.LockContext(ctx) }), "broken")
		})
		rw.Unlock()
		wantReadable(t, rw, true)
	})
}

func TestA2_NilContextPanicsAndHoldsNothing(t *testing.T) {
	var none context.Context
	each(t, func(t *testing.T, l anyLock, s subject) {
		locktest.Panics(t, nil, func() { _ = l.LockContext(none) })
		s.wantFree(t, l)
	})
}

func TestA3_CancelledWaitersStrandNobody(t *testing.T) {
	// c can be cancelled, and p can't.
	queues := []string{"cp", "pc", "ccp", "cpcp", "pccc", "ccc"}
	each(t, func(t *testing.T, l anyLock, s subject) {
		for _, queue := range queues {
			for _, when := range []string{"long before", "just before", "just after", "during"} {
				ctx, cancel := context.WithCancel(t.Context())
				entered, succeeded := 0, make(chan bool, len(queue))
				var all, doomed []*locktest.Call
				l.Lock()
				for _, kind := range queue {
					call := locktest.Go(t, func() {
						if kind == 'p' {
							l.Lock()
						} else if err := l.LockContext(ctx); err != nil {
							locktest.Is(t, err, context.Canceled)
							return
						}
						entered++
						succeeded <- true
						l.Unlock()
					}).Blocks()
					if all = append(all, call); kind == 'c' {
						doomed = append(doomed, call)
					}
				}
				switch when {
				case "long before":
					cancel()
					locktest.WaitAll(doomed...)
				case "just before":
					cancel()
				case "during":
					go cancel()
				}
				l.Unlock()
				cancel()
				locktest.WaitAll(all...)
				locktest.Equal(t, "the number that entered", entered, len(succeeded))
				s.wantFree(t, l)
			}
		}
	})
}

// overtakes returns how often the caller, who holds l, can release and retake
// it before a queued waiter gets in. It gives up at limit.
func overtakes(t *testing.T, l anyLock, limit int, enter, work func()) (n int) {
	served := false
	waiter := locktest.Go(t, func() {
		enter()
		served = true
		l.Unlock()
	}).Blocks()
	return retakes(l, waiter, &served, limit, work)
}

// retakes is overtakes for a waiter that is under way, and that sets *served under l.
func retakes(l anyLock, waiter *locktest.Call, served *bool, limit int, work func()) (n int) {
	for ; !*served && n < limit; n++ {
		work()
		l.Unlock()
		l.Lock()
	}
	l.Unlock()
	waiter.Wait()
	return n
}

// fewMilliseconds is how many empty critical sections fit in that long.
const fewMilliseconds = 200_000

func TestA4_NobodyStarves(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		for _, enter := range []func(){l.Lock, func() { _ = l.LockContext(t.Context()) }} {
			l.Lock()
			if n := overtakes(t, l, fewMilliseconds, enter, func() {}); n == fewMilliseconds {
				t.Errorf("a waiter was overtaken %d times", n)
			}
		}
	})
}

func TestA4_NobodyStarvesOnOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	TestA4_NobodyStarves(t)
}

func TestA4_NobodyStarvesBehindLongHolds(t *testing.T) {
	// A slow machine makes each hold longer, and so the count lower.
	const hold, limit = 250 * time.Microsecond, 20
	each(t, func(t *testing.T, l anyLock, s subject) {
		l.Lock()
		n := overtakes(t, l, limit, l.Lock, func() {
			for start := time.Now(); time.Since(start) < hold; {
			}
		})
		if n == limit {
			t.Errorf("a waiter was overtaken by %d holds of %v", n, hold)
		}
	})
}

func TestA4_FairGrantsInArrivalOrder(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if !s.fair {
			return
		}
		var order []int
		var calls []*locktest.Call
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		l.Lock()
		for i := range 6 {
			note := func() error { order = append(order, i); return nil }
			calls = append(calls, locktest.Go(t, func() {
				switch {
				case i == 2:
					_ = l.DoContext(ctx, note)
				case i%2 == 0:
					_ = l.DoContext(t.Context(), note)
				default:
					l.Do(func() { _ = note() })
				}
			}).Blocks())
		}
		cancel()
		calls[2].Wait()
		l.Unlock()
		l.Do(func() { order = append(order, 6) })
		locktest.WaitAll(calls...)
		if want := []int{0, 1, 3, 4, 5, 6}; !slices.Equal(order, want) {
			t.Errorf("granted in the order %v, want %v", order, want)
		}
	})
}

func TestA5_LocksReleaseInAnyOrder(t *testing.T) {
	each(t, func(t *testing.T, first anyLock, s subject) {
		locks := []anyLock{first, s.make(t), s.make(t)}
		for _, order := range [][]int{{0, 1, 2}, {1, 0, 2}, {1, 2, 0}, {2, 1, 0}} {
			for _, l := range locks {
				l.Lock()
			}
			for i, which := range order {
				locks[which].Unlock()
				s.wantFree(t, locks[which])
				for _, later := range order[i+1:] {
					wantHeld(t, locks[later])
				}
			}
		}
	})
}

func TestA6_NoGoroutineRemains(t *testing.T) {
	before := runtime.NumGoroutine()
	each(t, func(t *testing.T, l anyLock, s subject) { deflated.reach(t, l) })
	locktest.Until(t, "the goroutines end", func() bool { return runtime.NumGoroutine() <= before })
}

// Nothing but the lock orders these goroutines, so under -race this also shows
// that every way in and out has its edge.
func TestA7_OneLockGuardsItsData(t *testing.T) {
	const workers, rounds = 4, 300
	each(t, func(t *testing.T, l anyLock, s subject) {
		count := 0
		add := func() {
			n := count
			if n%32 == 0 {
				runtime.Gosched()
			}
			count = n + 1
		}
		ctx := t.Context()
		work := func(int) {
			for i := range rounds {
				switch {
				case i%3 == 0 && l.TryLock():
					add()
					l.Unlock()
				case i%3 == 1:
					_ = l.DoContext(ctx, func() error { add(); return nil })
				default:
					l.Do(add)
				}
			}
		}
		others := locktest.Go(t, func() { locktest.Together(t, workers-1, work) })
		work(0) // This goroutine may have the bias.
		others.Wait()
		locktest.Equal(t, "the count", count, workers*rounds)
	})
}

func TestA9_HoldCountLimit(t *testing.T) {
	if testing.Short() || sys.Race {
		t.Skip("takes 2^24 holds of each lock")
	}
	const limit = 1 << 24
	each(t, func(t *testing.T, l reentrantLock, s subject) {
		if !slices.Contains([]string{"Monitor,eager", "Monitor,off", "RWMonitor,eager", "pointer"}, s.name) {
			return
		}
		walk := walkHolds
		if _, inTable := l.(objectLock); inTable { // The table counts the holds too.
			walk = func(_ anyLock, _, _ int, step func()) { repeat(limit, step) }
		}
		walk(l, 0, limit, l.Lock)
		refused := func() {
			locktest.Panics(t, nil, l.Lock, "16777216")
			locktest.Panics(t, nil, func() { l.TryLock() }, "16777216")
			locktest.Panics(t, nil, func() { _ = l.LockContext(t.Context()) }, "16777216")
			locktest.Equal(t, "HoldCount", l.HoldCount(), limit)
		}
		refused()
		l.Unlock()
		l.Lock()
		wantHeld(t, l)
		refused()
		walk(l, limit, 0, l.Unlock)
		s.wantFree(t, l)
	})
}

func TestReleasingAFreeLockIsErrNotOwner(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		for range 2 {
			locktest.Panics(t, synchronized.ErrNotOwner, l.Unlock)
			locktest.Elsewhere(t, func() { locktest.Panics(t, synchronized.ErrNotOwner, l.Unlock) })
			l.Do(func() {})
		}
		s.wantFree(t, l)
	})
}
