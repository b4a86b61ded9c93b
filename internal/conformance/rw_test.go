package conformance_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

type rwLock interface {
	anyLock
	RLock()
	RLockContext(context.Context) error
	TryRLock() bool
	RUnlock()
	RLocker() sync.Locker
	RDo(func())
	RDoContext(context.Context, func() error) error
}

type reentrantRW interface {
	rwLock
	HoldCount() int
	ReadHoldCount() int
}

func reading(rw rwLock, f func()) {
	rw.RLock()
	defer rw.RUnlock()
	f()
}

func wantReadable(t *testing.T, rw rwLock, want bool) {
	t.Helper()
	var got bool
	locktest.Elsewhere(t, func() {
		if got = rw.TryRLock(); got {
			rw.RUnlock()
		}
	})
	locktest.Equal(t, "a newcomer's TryRLock", got, want)
}

func TestE1_ReadersShareAndAWriterExcludes(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		b := locktest.NewActor(t)
		rw.RLock()
		b.Do(rw.RLocker().Lock)
		wantReadable(t, rw, true)
		wantHeld(t, rw)
		rw.RUnlock()
		wantHeld(t, rw)
		b.Do(rw.RLocker().Unlock)
		s.wantFree(t, rw)

		// Each of these stays inside until all are.
		var inside sync.WaitGroup
		var readers []*locktest.Call
		rw.Lock()
		wantReadable(t, rw, false)
		inside.Add(4)
		for range 4 {
			readers = append(readers, locktest.Go(t, func() { reading(rw, func() { inside.Done(); inside.Wait() }) }).Blocks())
		}
		rw.Unlock()
		locktest.WaitAll(readers...)
		s.wantFree(t, rw)
	})
}

func TestE1_ACrowdOfReadersEntersTogether(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		crowd := 10 * runtime.GOMAXPROCS(0)
		var inside sync.WaitGroup
		var readers []*locktest.Call
		inside.Add(crowd)
		rw.Lock()
		for i := range crowd {
			readers = append(readers, locktest.Go(t, func() {
				if i%7 == 3 {
					locktest.Is(t, rw.RLockContext(t.Context()), nil)
				} else {
					rw.RLock()
				}
				defer rw.RUnlock()
				inside.Done()
				inside.Wait()
			}).Blocks())
		}
		rw.Unlock()
		locktest.WaitAll(readers...)
		s.wantFree(t, rw)
	})
}

// In a convoy each write puts the whole crowd to sleep again. The bubble keeps a slow machine
// from ending the readers' yields.
func TestACrowdOfReadersStartsNoConvoy(t *testing.T) {
	defer sys.CountProcessors()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	sys.CountProcessors()
	const crowd, reads = 200, 100
	for _, rw := range []classedRW{new(synchronized.RWMutex), new(synchronized.RWMonitor), crowdedRWKey(t, 0)} {
		c := synchronized.NewClass("crowded", synchronized.ClassOptions{})
		rw.SetClass(c)
		synctest.Test(t, func(t *testing.T) {
			var all sync.WaitGroup
			rw.Lock()
			for range crowd {
				all.Go(func() {
					for range reads {
						reading(rw, nothing)
					}
					rw.Do(nothing)
				})
			}
			for c.Stats().Queued < crowd {
				runtime.Gosched()
			}
			rw.Unlock()
			all.Wait()
		})
		if waits := c.Stats().Waits; waits > 10*crowd {
			t.Errorf("%d goroutines slept %d times on a %T", crowd, waits, rw)
		}
	}
}

func TestE1_WaitingWriterHoldsBackNewReaders(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		wrote := false
		rw.RLock()
		writer := locktest.Go(t, func() { rw.Do(func() { wrote = true }) }).Blocks()
		wantReadable(t, rw, false)
		reader := locktest.Go(t, func() { reading(rw, func() { locktest.Equal(t, "whether the writer went first", wrote, true) }) }).Blocks()
		rw.RUnlock()
		reading(rw, func() { locktest.Equal(t, "whether the writer went first", wrote, true) })
		locktest.WaitAll(writer, reader)
	})
}

// The second writer is queued behind the first, rather than waiting for readers.
func TestE1_QueuedWriterDoesNotStarveBehindReaders(t *testing.T) {
	for _, procs := range []int{1, runtime.GOMAXPROCS(0)} {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
		each(t, func(t *testing.T, rw rwLock, s subject) {
			wrote, n := false, 0
			rw.Lock()
			writer := locktest.Go(t, func() { rw.Do(func() { wrote = true }) }).Blocks()
			rw.Unlock()
			for seen := false; !seen && n < fewMilliseconds; n++ {
				reading(rw, func() { seen = wrote })
			}
			if n == fewMilliseconds {
				t.Errorf("%d new readers overtook a waiting writer", n)
			}
			writer.Wait()
		})
	}
}

func TestE1_ReaderDoesNotStarveBehindAWriter(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		read := false
		rw.Lock()
		reader := locktest.Go(t, func() { reading(rw, func() { read = true }) }).Blocks()
		if n := retakes(rw, reader, &read, fewMilliseconds, func() {}); n == fewMilliseconds {
			t.Errorf("a reader was overtaken %d times", n)
		}
	})
}

func TestE1_FairClassOrdersReadersAndWritersAlike(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		if !s.fair {
			return
		}
		var order []int
		var calls []*locktest.Call
		rw.Lock()
		for i := range 5 {
			note := func() { order = append(order, i) }
			calls = append(calls, locktest.Go(t, func() {
				if i%2 == 0 {
					rw.Do(note)
				} else {
					reading(rw, note)
				}
			}).Blocks())
		}
		rw.Unlock()
		reading(rw, func() { order = append(order, 5) })
		locktest.WaitAll(calls...)
		if want := []int{0, 1, 2, 3, 4, 5}; !slices.Equal(order, want) {
			t.Errorf("granted in the order %v, want %v", order, want)
		}
	})
}

func TestE2_ReadersGoOnWhenAWriterIsCancelled(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		for _, queue := range []string{"wr", "wrr", "wwr", "wrwr"} {
			ctx, cancel := context.WithCancel(t.Context())
			var calls []*locktest.Call
			rw.RLock()
			for _, kind := range queue {
				calls = append(calls, locktest.Go(t, func() {
					if kind == 'w' {
						locktest.Is(t, rw.LockContext(ctx), context.Canceled)
					} else {
						reading(rw, nothing)
					}
				}).Blocks())
			}
			cancel()
			locktest.WaitAll(calls...)
			wantReadable(t, rw, true)
			rw.RUnlock()
			s.wantFree(t, rw)
		}
	})
}

func TestA1_RDoReleasesHoweverItEnds(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		wantReleasedHoweverItEnds(t, rw, s, rw.RDo, rw.RDoContext)
		rw.RDo(func() { wantReadable(t, rw, true) })
		_ = rw.RDoContext(t.Context(), func() error { wantReadable(t, rw, true); return nil })
	})
}

func TestA2_DoneContextFailsARead(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		fails := func() {
			locktest.Is(t, rw.RLockContext(locktest.Cancelled()), context.Canceled)
			locktest.Is(t, rw.RDoContext(locktest.Cancelled(), succeed), context.Canceled)
		}
		fails()
		reading(rw, fails)
		rw.Do(func() {
			fails()
			ctx, cancel := context.WithCancel(t.Context())
			reader := locktest.Go(t, func() { locktest.Is(t, rw.RLockContext(ctx), context.Canceled) }).Blocks()
			cancel()
			reader.Wait()
		})
		s.wantFree(t, rw)
	})
}

func TestA3_WriterCancelledAsTheLastReaderLeaves(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		for round := range 12 {
			ctx, cancel := context.WithCancel(t.Context())
			rw.RLock()
			doomed := locktest.Go(t, func() { _ = rw.DoContext(ctx, func() error { return nil }) }).Blocks()
			reader := locktest.Go(t, func() { reading(rw, nothing) }).Blocks()
			writer := locktest.Go(t, func() { rw.Do(nothing) }).Blocks()
			[]func(){cancel, func() { go cancel() }, nothing}[round%3]()
			rw.RUnlock()
			cancel()
			locktest.WaitAll(doomed, reader, writer)
			s.wantFree(t, rw)
		}
	})
}

func TestA8_ReadWriteWaitsLetTheClockAdvance(t *testing.T) {
	eachInBubbles(t, func(t *testing.T, rw rwLock) {
		rw.Do(func() { locktest.Elsewhere(t, func() { timesOut(t, rw.RLockContext) }) })
		reading(rw, func() { locktest.Elsewhere(t, func() { timesOut(t, rw.LockContext) }) })
	})
}

func TestA9_ReadHoldLimit(t *testing.T) {
	if testing.Short() || sys.Race {
		t.Skip("takes 2^24 holds of each lock")
	}
	for _, rw := range []rwLock{new(synchronized.RWMutex), new(synchronized.RWMonitor)} {
		// An RWMonitor's count is a number in a table, so the middle of its range is one jump.
		const limit, ends = 1 << 24, 10_000
		up, down := func() { repeat(limit-ends, rw.RLock) }, func() { repeat(limit-2*ends, rw.RUnlock) }
		if m, ok := rw.(*synchronized.RWMonitor); ok {
			set := func(holds int) {
				rwMonitorEngine(m).Suspend(sys.Self())
				rwMonitorEngine(m).Resume(sys.Self(), 0, holds, false)
			}
			up, down = func() { set(limit - ends) }, func() { set(ends) }
		}
		up()
		repeat(ends, rw.RLock)
		locktest.Panics(t, nil, rw.RLock, "16777216")
		locktest.Panics(t, nil, func() { rw.TryRLock() }, "16777216")
		locktest.Panics(t, nil, func() { _ = rw.RLockContext(t.Context()) }, "16777216")
		repeat(ends, rw.RUnlock)
		down()
		repeat(ends-1, rw.RUnlock)
		wantHeld(t, rw)
		rw.RUnlock()
		subject{}.wantFree(t, rw)
	}
}

func TestReleasingTheWrongSideIsErrNotOwner(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		locktest.Panics(t, synchronized.ErrNotOwner, rw.RUnlock)
		rw.Do(func() {
			locktest.Panics(t, synchronized.ErrNotOwner, rw.RUnlock)
			wantReadable(t, rw, false)
		})
		rw.RLock()
		locktest.Panics(t, synchronized.ErrNotOwner, rw.Unlock)
		writer := locktest.Go(t, func() { rw.Do(nothing) }).Blocks()
		locktest.Panics(t, synchronized.ErrNotOwner, rw.Unlock)
		writer.Blocks()
		rw.RUnlock()
		writer.Wait()
		s.wantFree(t, rw)
	})
}

func TestD1_RWMutexReadHoldsBelongToNobody(t *testing.T) {
	each(t, func(t *testing.T, rw *synchronized.RWMutex, s subject) {
		repeat(2, rw.RLock)
		rw.AssertRHeld()
		locktest.Equal(t, "a reader's TryLock", rw.TryLock(), false)
		locktest.Elsewhere(t, rw.RUnlock)
		wantHeld(t, rw)
		locktest.Elsewhere(t, rw.RUnlock)
		rw.Do(func() { locktest.Equal(t, "the writer's TryRLock", rw.TryRLock(), false) })
		wantIdle(t, rw)
	})
}

func TestD1_AssertHeldOfAnRWMutexMeansTheWriteHold(t *testing.T) {
	each(t, func(t *testing.T, rw *synchronized.RWMutex, s subject) {
		locktest.Panics(t, synchronized.ErrNotOwner, rw.AssertRHeld)
		rw.RLock()
		locktest.Panics(t, synchronized.ErrNotOwner, rw.AssertHeld, "AssertRHeld")
		writer := locktest.Go(t, func() { rw.Do(func() { rw.AssertHeld(); rw.AssertRHeld() }) }).Blocks()
		locktest.Panics(t, synchronized.ErrNotOwner, rw.AssertHeld)
		rw.RUnlock()
		writer.Wait()
	})
}

func TestB2_RWMonitorReadHoldsBelongToTheReader(t *testing.T) {
	each(t, func(t *testing.T, rw reentrantRW, s subject) {
		reading(rw, func() {
			locktest.Elsewhere(t, func() {
				locktest.Equal(t, "a stranger's ReadHoldCount", rw.ReadHoldCount(), 0)
				locktest.Panics(t, synchronized.ErrNotOwner, rw.RUnlock)
			})
			locktest.Equal(t, "ReadHoldCount", rw.ReadHoldCount(), 1)
		})
		s.wantFree(t, rw)

		if _, ok := rw.(rwKeyLock[string]); ok { // The row's own table must end empty.
			rw = rwKeyLock[string]{new(synchronized.RWKeyed[string]), "key"}
		}
		locktest.Elsewhere(t, rw.RLock) // B3: it ends without releasing.
		locktest.Elsewhere(t, func() { locktest.Panics(t, synchronized.ErrNotOwner, rw.RUnlock) })
		wantHeld(t, rw)
	})
}

func TestE3_ReaderReentersPastAQueuedWriter(t *testing.T) {
	each(t, func(t *testing.T, rw reentrantRW, s subject) {
		rw.RLock()
		writer := locktest.Go(t, func() { rw.Do(nothing) }).Blocks()
		rw.RLock()
		locktest.Is(t, rw.RLockContext(t.Context()), nil)
		locktest.Equal(t, "TryRLock", rw.TryRLock(), true)
		locktest.Equal(t, "ReadHoldCount", rw.ReadHoldCount(), 4)
		repeat(3, rw.RUnlock)
		writer.Blocks()
		rw.RUnlock()
		writer.Wait()
	})
}

func TestE3_WriterDowngrades(t *testing.T) {
	each(t, func(t *testing.T, rw reentrantRW, s subject) {
		rw.Lock()
		rw.RLock()
		rw.Do(nothing) // A writer that also reads is not upgrading.
		reader := locktest.Go(t, func() { reading(rw, nothing) }).Blocks()
		rw.Unlock()
		reader.Wait()
		locktest.Equal(t, "HoldCount", rw.HoldCount(), 0)
		wantNoUpgrade(t, rw)
		rw.RUnlock()

		wrote := false
		rw.Lock()
		writer := locktest.Go(t, func() { rw.Do(func() { wrote = true }) }).Blocks()
		locktest.Equal(t, "the writer's TryRLock", rw.TryRLock(), true)
		rw.Unlock()
		writer.Blocks()
		locktest.Equal(t, "whether a writer came between", wrote, false)
		rw.RUnlock()
		writer.Wait()
	})
}

func wantNoUpgrade(t *testing.T, l anyLock) {
	t.Helper()
	locktest.Is(t, l.LockContext(t.Context()), synchronized.ErrUpgrade)
	locktest.Is(t, l.DoContext(t.Context(), func() error { return nil }), synchronized.ErrUpgrade)
	locktest.Panics(t, synchronized.ErrUpgrade, l.Lock, "RUnlock")
	locktest.Panics(t, synchronized.ErrUpgrade, func() { l.Do(nothing) })
	locktest.Equal(t, "a reader's TryLock", l.TryLock(), false)
}

func TestE3_ReaderCannotUpgrade(t *testing.T) {
	each(t, func(t *testing.T, rw reentrantRW, s subject) {
		rw.RLock()
		wantNoUpgrade(t, rw)
		wantReadable(t, rw, true)
		writer := locktest.Go(t, func() { rw.Do(nothing) }).Blocks()
		wantNoUpgrade(t, rw)
		locktest.Equal(t, "ReadHoldCount", rw.ReadHoldCount(), 1)
		rw.RUnlock()
		writer.Wait()
	})
}

// Readers that collide for long enough spread out, and each write gathers them.
func TestStressReadMostly(t *testing.T) {
	for _, rw := range []rwLock{new(synchronized.RWMutex), new(synchronized.RWMonitor), crowdedRWKey(t, 0)} {
		leavesNothing(t)
		const readers = 4
		c, timeLeft := &cell{t: t, lock: rw}, stressFor(200*time.Millisecond)
		var reads atomic.Int64
		// Each bout is short, so that one that doesn't end is a hang.
		for more := true; more; more = timeLeft() {
			locktest.Together(t, readers, func(int) {
				for round := range 16 {
					repeat(1000, func() { reading(rw, func() { c.read(nothing) }) })
					if _, anyoneUnlocks := rw.(anyMutex); anyoneUnlocks && round%4 == 0 {
						rw.RLock()
						locktest.Elsewhere(t, func() { c.read(nothing); rw.RUnlock() })
					}
					if reads.Add(1)%8 == 0 {
						rw.Do(func() { c.write(runtime.Gosched) })
					}
				}
			})
		}
		locktest.Equal(t, "the number of writes", int64(c.version), reads.Load()/8)
		subject{}.wantFree(t, rw)
	}
}
