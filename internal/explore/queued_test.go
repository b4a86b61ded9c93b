//go:build explore

package explore_test

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/queued"
)

// semaphore has two permits, so a loan of both is a writer and of one a reader.
type semaphore struct {
	*queued.Semaphore
	room
}

func (s *semaphore) borrow(ctx context.Context, n int64) func() {
	return func() {
		if !outcome(s.Acquire(ctx, n)) {
			return
		}
		if n == 2 {
			s.visit()
		} else {
			s.look()
		}
		s.Release(n)
	}
}

func releaseVsCancel(newSemaphore func(int64) *queued.Semaphore) func() {
	return func() {
		s := &semaphore{Semaphore: newSemaphore(2)}
		s.TryAcquire(2)
		ctx, _ := explore.WithCancel()
		explore.Run(func() { s.Release(1); s.Release(1) }, s.borrow(ctx, 2), s.borrow(context.Background(), 1))
		must(s.TryAcquire(2), "every permit back")
	}
}

var queuedScenarios = []scenario{
	{name: "semaphore-release-vs-cancel", bound: 2, reach: bothOutcomes, body: releaseVsCancel(queued.NewSemaphore)},
	{name: "fair-semaphore-release-vs-cancel", bound: 2, reach: bothOutcomes, body: releaseVsCancel(queued.NewFairSemaphore)},
	{name: "semaphore-barger-vs-starving", bound: 3, ticks: 1, body: func() {
		s := &semaphore{Semaphore: queued.NewSemaphore(2)}
		one := s.borrow(context.Background(), 1)
		explore.Run(steps(one, one, one), s.borrow(context.Background(), 2))
		must(s.TryAcquire(2), "every permit back")
	}},
	// The permit that one task takes exclusively is given back by another, perhaps
	// before the first has left the queue.
	{name: "exclusive-acquire-vs-foreign-release", bound: 2, body: func() {
		var s queued.Synchronizer
		take := func() {
			err := s.Acquire(context.Background(), func(n int64) (int64, bool) { return 0, n == 1 })
			must(err == nil, "Acquire to succeed")
		}
		give := func(n int64) (int64, bool) { return 1, n == 0 }
		explore.Run(take, take, func() {
			for s.Release(give); !s.Release(give); {
				explore.Yield()
			}
		})
	}},
	{name: "latch-opens-for-all", bound: 2, body: func() {
		l := queued.NewLatch(1)
		var data explore.Plain[int]
		wait := func() { l.Wait(); must(data.Get() == 1, "an open latch") }
		explore.Run(wait, wait, func() { data.Set(1); l.CountDown() })
	}},
	{name: "latch-opens-vs-cancel", bound: 2, reach: bothOutcomes, body: func() {
		l := queued.NewLatch(2)
		ctx, _ := explore.WithCancel()
		explore.Run(func() { outcome(l.WaitContext(ctx)) }, l.Wait, steps(l.CountDown, l.CountDown))
	}},
	{name: "semaphore-shrinks-vs-release", bound: 2, reach: bothOutcomes, body: func() {
		s := &semaphore{Semaphore: queued.NewSemaphore(2)}
		s.TryAcquire(1)
		explore.Run(func() { s.Release(1) }, s.borrow(context.Background(), 2), func() { s.Resize(1) })
		must(s.Available() == 1, "every permit back")
	}},
	// Only the Resize can end the wait of a request that it makes too large.
	{name: "semaphore-shrinks-under-a-waiter", bound: 3, body: func() {
		s := queued.NewSemaphore(2)
		s.TryAcquire(1)
		explore.Run(func() { must(s.Acquire(context.Background(), 2) != nil, "an error") }, func() { s.Resize(1) })
		must(s.Available() == 0, "the same loans")
	}},
	{name: "semaphore-grows-for-two-waiters", bound: 2, body: func() {
		s := queued.NewSemaphore(1)
		s.TryAcquire(1)
		take := func() { must(s.Acquire(context.Background(), 1) == nil, "Acquire to succeed") }
		explore.Run(take, take, func() { s.Resize(3) })
		must(s.Available() == 0, "three loans")
	}},
	{name: "semaphore-resizes-vs-loans", bound: 3, body: func() {
		s := &semaphore{Semaphore: queued.NewSemaphore(2)}
		one := s.borrow(context.Background(), 1)
		explore.Run(steps(one, one), func() { s.Resize(1); s.Resize(3); s.Resize(2) })
		must(s.Available() == 2, "every permit back")
	}},
}
