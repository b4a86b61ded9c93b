package queued_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

func eachSemaphore(t *testing.T, test func(t *testing.T, make func(int64) *queued.Semaphore, fair bool)) {
	t.Run("barging", func(t *testing.T) { test(t, queued.NewSemaphore, false) })
	t.Run("fair", func(t *testing.T) { test(t, queued.NewFairSemaphore, true) })
	locktest.Equal(t, "the number of sleepers left", locktest.Sleepers(), 0)
}

func TestAContextThatEndsWithNoErrorGetsNoPermit(t *testing.T) {
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, _ bool) {
		s := make(1)
		locktest.Equal(t, "TryAcquire", s.TryAcquire(1), true)
		locktest.Is(t, s.Acquire(locktest.EndedWithNoError(), 1), context.Canceled)
	})
}

func wantPermits(t *testing.T, s *queued.Semaphore, n int64) {
	t.Helper()
	if s.TryAcquire(n+1) || !s.TryAcquire(n) {
		t.Fatalf("the semaphore doesn't have exactly %d free permits", n)
	}
	s.Release(n)
}

func TestSemaphoreRefusesBadCounts(t *testing.T) {
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, _ bool) {
		locktest.Panics(t, nil, func() { make(-1) }, "negative")
		s := make(3)
		s.TryAcquire(1)
		locktest.Panics(t, nil, func() { _ = s.Acquire(t.Context(), -1) }, "negative")
		locktest.Panics(t, nil, func() { s.TryAcquire(-1) }, "negative")
		locktest.Panics(t, nil, func() { s.Release(-1) }, "negative")
		locktest.Panics(t, nil, func() { s.Resize(-1) }, "Resize", "negative")
		locktest.Panics(t, nil, func() { s.Release(2) }, "more than")
		if s.Acquire(t.Context(), 4) == nil {
			t.Error("got more permits than there are")
		}
		locktest.Is(t, s.Acquire(locktest.Cancelled(), 1), context.Canceled)
		wantPermits(t, s, 2)

		huge := make(math.MaxInt64)
		huge.TryAcquire(2)
		wantPermits(t, huge, math.MaxInt64-2)
		huge.TryAcquire(math.MaxInt64 - 2)
		huge.Resize(0)
		locktest.Equal(t, "Available", huge.Available(), -math.MaxInt64)
		huge.Release(math.MaxInt64)
		locktest.Panics(t, nil, func() { huge.Release(1) }, "more than")
		huge.Resize(math.MaxInt64)
		locktest.Equal(t, "Available", huge.Available(), math.MaxInt64)
	})
}

func TestSemaphoreMatchesAModel(t *testing.T) {
	type request struct {
		n      int64
		cancel func()
		result chan error
	}
	errTooLarge := errors.New("more than there are")
	eachSemaphore(t, func(t *testing.T, makeSemaphore func(int64) *queued.Semaphore, fair bool) {
		for seed := range uint64(100) {
			synctest.Test(t, func(t *testing.T) {
				var size, free int64 = 6, 6
				s, rng := makeSemaphore(size), rand.New(rand.NewPCG(seed, 0))
				fits := func(n int64) bool { return n <= max(free, 0) }
				var queue []request
				for step := range 100 {
					returned := func(r request, want error) {
						if len(r.result) == 0 || <-r.result != want {
							t.Fatalf("seed %d, step %d: a request for %d didn't return %v", seed, step, r.n, want)
						}
					}
					switch n := rng.Int64N(size + 1); rng.IntN(7) {
					case 0:
						if s.TryAcquire(n) != fits(n) {
							t.Fatalf("seed %d, step %d: TryAcquire(%d) is wrong with %d free", seed, step, n, free)
						} else if fits(n) {
							free -= n
						}
					case 1, 2:
						ctx, cancel := context.WithCancel(t.Context())
						r := request{n, cancel, make(chan error, 1)}
						go func() {
							err := s.Acquire(ctx, n)
							if err != nil && strings.Contains(err.Error(), "in all") {
								err = errTooLarge
							}
							r.result <- err
						}()
						synctest.Wait()
						if !fair && fits(n) && len(r.result) > 0 { // It may overtake.
							returned(r, nil)
							free -= n
						} else {
							queue = append(queue, r)
						}
					case 3:
						if len(queue) > 0 {
							i := rng.IntN(len(queue))
							queue[i].cancel()
							synctest.Wait()
							returned(queue[i], context.Canceled)
							queue = slices.Delete(queue, i, i+1)
						}
					case 4:
						n = rng.Int64N(9)
						s.Resize(n)
						size, free = n, free+n-size
						synctest.Wait()
					default:
						n = rng.Int64N(size - free + 1)
						s.Release(n)
						free += n
						synctest.Wait()
					}
					for ; len(queue) > 0 && (fits(queue[0].n) || queue[0].n > size); queue = queue[1:] {
						if queue[0].n > size {
							returned(queue[0], errTooLarge)
						} else {
							returned(queue[0], nil)
							free -= queue[0].n
						}
					}
					if slices.ContainsFunc(queue, func(r request) bool { return len(r.result) > 0 }) {
						t.Fatalf("seed %d, step %d: a request returned out of turn", seed, step)
					}
					if s.Available() != free || s.Waiting() != len(queue) {
						t.Fatalf("seed %d, step %d: %d are available and %d wait, want %d and %d", seed, step, s.Available(), s.Waiting(), free, len(queue))
					}
				}
			})
		}
	})
}

func TestOnlyABargingSemaphoreLetsASmallRequestPass(t *testing.T) {
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, fair bool) {
		synctest.Test(t, func(t *testing.T) {
			s := make(2)
			s.TryAcquire(1)
			go s.Acquire(t.Context(), 2)
			synctest.Wait()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			locktest.Equal(t, "whether it passed", s.Acquire(ctx, 1) == nil, !fair)
		})
	})
}

// Two small users take turns, so that both permits are never free by chance.
func TestLargeRequestDoesNotStarve(t *testing.T) {
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, _ bool) {
		synctest.Test(t, func(t *testing.T) {
			const hold = 200 * time.Microsecond
			s := make(2)
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
			defer cancel()
			for range 2 {
				go func() {
					for s.Acquire(ctx, 1) == nil {
						time.Sleep(hold)
						s.Release(1)
					}
				}()
				time.Sleep(hold / 2)
			}
			locktest.Is(t, s.Acquire(ctx, 2), nil)
			time.Sleep(hold)
		})
	})
}

func TestWaiterDoesNotStarveOnOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, _ bool) {
		synctest.Test(t, func(t *testing.T) { // The clock stands still, too.
			const limit = 10_000
			s, served, n := make(1), false, 0
			s.TryAcquire(1)
			go func() {
				_ = s.Acquire(t.Context(), 1)
				served = true
				s.Release(1)
			}()
			for synctest.Wait(); !served && n < limit; n++ {
				s.Release(1)
				_ = s.Acquire(t.Context(), 1)
			}
			s.Release(1)
			if synctest.Wait(); n == limit {
				t.Errorf("a waiter was overtaken %d times", n)
			}
		})
	})
}

// Those with no deadline would hang if a cancelled one took their wake-up.
func TestSemaphoreUnderContention(t *testing.T) {
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, _ bool) {
		const size = 4
		s := make(size)
		var lent atomic.Int64
		for round := range uint64(100) {
			locktest.Together(t, 6, func(worker int) {
				rng := rand.New(rand.NewPCG(round, uint64(worker)))
				for range 20 {
					ctx, cancel := context.WithCancel(t.Context())
					if worker%2 == 0 {
						go cancel()
					}
					if n := 1 + rng.Int64N(size); s.Acquire(ctx, n) == nil {
						if all := lent.Add(n); all > size {
							t.Errorf("%d permits are lent out", all)
						}
						runtime.Gosched()
						lent.Add(-n)
						s.Release(n)
					}
					cancel()
				}
			})
		}
		wantPermits(t, s, size)
	})
}

// No request is larger than the least size, so each must succeed and be given back.
func TestResizeUnderContention(t *testing.T) {
	eachSemaphore(t, func(t *testing.T, make func(int64) *queued.Semaphore, _ bool) {
		const least, most, resizers = 2, 6, 2
		s := make(most)
		var lent atomic.Int64
		locktest.Together(t, resizers+4, func(worker int) {
			rng := rand.New(rand.NewPCG(1, uint64(worker)))
			for range 3000 {
				if worker < resizers {
					s.Resize(least + rng.Int64N(most-least+1))
					runtime.Gosched()
					continue
				}
				n := 1 + rng.Int64N(least)
				locktest.Is(t, s.Acquire(t.Context(), n), nil)
				if all := lent.Add(n); all > most {
					t.Errorf("%d permits are lent out", all)
				}
				runtime.Gosched()
				lent.Add(-n)
				s.Release(n)
			}
		})
		s.Resize(most)
		wantPermits(t, s, most)
	})
}
