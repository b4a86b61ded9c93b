package queued_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

func TestLatchOpensForEveryoneAndForGood(t *testing.T) {
	l := queued.NewLatch(2)
	ctx, cancel := context.WithCancel(t.Context())
	first := locktest.Go(t, func() { locktest.Is(t, l.WaitContext(ctx), context.Canceled) }).Blocks()
	var waiters []*locktest.Call
	for range 5 {
		waiters = append(waiters, locktest.Go(t, l.Wait).Blocks())
	}
	l.CountDown()
	locktest.Equal(t, "Count", l.Count(), 1)
	cancel()
	first.Wait()
	waiters[0].Blocks()
	l.CountDown()
	locktest.WaitAll(waiters...)

	l.CountDown()
	locktest.Equal(t, "Count", l.Count(), 0)
	locktest.Elsewhere(t, l.Wait)
	locktest.Is(t, l.WaitContext(ctx), context.Canceled)
}

// With one processor a woken waiter can't run yet, so the first can't have woken the rest.
func TestLatchWakesAllAtOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	l := queued.NewLatch(1)
	var waiters []*locktest.Call
	for range 5 {
		waiters = append(waiters, locktest.Go(t, l.Wait).Blocks())
	}
	l.CountDown()
	locktest.Equal(t, "the waiters that are still asleep", locktest.Sleepers(), 0)
	locktest.WaitAll(waiters...)
}

func TestLatchOfZeroIsOpen(t *testing.T) {
	locktest.Elsewhere(t, new(queued.Latch).Wait)
	locktest.Elsewhere(t, queued.NewLatch(0).Wait)
	locktest.Panics(t, nil, func() { queued.NewLatch(-1) }, "negative")
}

// Under -race this shows that each CountDown happens before Wait returns.
func TestLatchPublishesResults(t *testing.T) {
	for range 200 {
		var done [4]bool
		l := queued.NewLatch(int64(len(done)))
		locktest.Together(t, len(done), func(i int) {
			done[i] = true
			l.CountDown()
			l.Wait()
			locktest.Equal(t, "who is done", done, [...]bool{true, true, true, true})
		})
	}
}

func TestLatchLetsABubblesClockAdvance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := queued.NewLatch(1), time.Now()
		time.AfterFunc(time.Hour, l.CountDown)
		l.Wait()
		locktest.Equal(t, "the time that passed", time.Since(start), time.Hour)
	})
}
