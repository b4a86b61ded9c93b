package conformance_test

import (
	"context"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// Use may earn a lock a cheaper way to work. These tests check that nobody can tell.

func useAlone(l sync.Locker, times int) {
	for range times {
		l.Lock()
		nothing()
		l.Unlock()
	}
}

// useInTurns warms l without letting one goroutine have a long streak.
func useInTurns(t *testing.T, l sync.Locker) {
	for range 4 {
		locktest.Elsewhere(t, func() { useAlone(l, 1) })
		useAlone(l, 600)
	}
}

func TestD4_UnlockAndTryLockCannotMissEachOther(t *testing.T) {
	if runtime.GOMAXPROCS(0) == 1 {
		t.Skip("one processor sees its own stores in order")
	}
	each(t, func(t *testing.T, l anyLock, s subject) {
		if s.visited {
			return // Its visitor is a third goroutine, which may make a TryLock fail.
		}
		type race struct {
			name string
			held sync.Locker
			try  func() bool
			undo func()
		}
		races := []race{{"Unlock and TryLock", l, l.TryLock, l.Unlock}}
		if rw, ok := l.(rwLock); ok {
			races = append(races,
				race{"Unlock and TryRLock", rw, rw.TryRLock, rw.RUnlock},
				race{"RUnlock and TryLock", rw.RLocker(), rw.TryLock, rw.Unlock})
		}
		rng := rand.New(rand.NewPCG(4, 4))
		for _, r := range races {
			// The first batch finds the lock as its row left it. A failed try may
			// cool it, so it is warmed again for each of the others.
			for timeLeft, batch := stressFor(15*time.Millisecond), 0; batch < 2 || timeLeft(); batch++ {
				if n := missedPosts(t, rng, r.held, r.try, r.undo); n > 0 {
					t.Fatalf("%s missed each other %d times in batch %d", r.name, n, batch)
				}
				useInTurns(t, l)
			}
		}
	})
}

// missedPosts has the caller release held and look for work, just as another
// goroutine posts work and calls try. It counts the rounds in which neither saw
// the other.
func missedPosts(t *testing.T, rng *rand.Rand, held sync.Locker, try func() bool, undo func()) (missed int) {
	const rounds = 200
	var started, posted, took, ended struct {
		atomic.Int32
		_ [128]byte
	}
	poster := locktest.Go(t, func() {
		for round := int32(1); round <= rounds; round++ {
			spinUntil(func() bool { return started.Load() == round })
			posted.Store(round)
			if try() {
				took.Store(round)
				undo()
			}
			ended.Store(round)
		}
	})
	for round, aim := int32(1), 256; round <= rounds; round++ {
		delay := rng.IntN(2 * aim)
		held.Lock()
		started.Store(round)
		dally(delay)
		held.Unlock()
		saw := posted.Load() == round
		spinUntil(func() bool { return ended.Load() == round })
		if !saw && took.Load() != round {
			missed++
		}
		// Steer the release towards the moment of the post.
		if saw {
			aim -= aim / 8
		} else {
			aim = min(aim+aim/8+1, 4096)
		}
	}
	poster.Wait()
	return missed
}

// A history is some use that leaves a mutex idle.
type history struct {
	name string
	live func(*testing.T, anyLock)
	// brief ones are quick enough to put hundreds of locks through.
	brief, reads bool
}

var histories = []history{
	{name: "alone", brief: true, live: func(_ *testing.T, l anyLock) { useAlone(l, 3000) }},
	{name: "in turns", live: func(t *testing.T, l anyLock) { useInTurns(t, l) }},
	{name: "an entrant", brief: true, live: func(t *testing.T, l anyLock) { deflated.reach(t, l) }},
	{name: "a crowd", live: func(t *testing.T, l anyLock) {
		locktest.Together(t, 4, func(int) { repeat(500, func() { l.Do(runtime.Gosched) }) })
	}},
	{name: "a failed try", brief: true, live: func(t *testing.T, l anyLock) {
		l.Do(func() {
			wantHeld(t, l)
			if rw, ok := l.(rwLock); ok {
				wantReadable(t, rw, false)
			}
		})
	}},
	{name: "a cancelled entrant", live: func(t *testing.T, l anyLock) { l.Do(func() { giveUp(t, l.LockContext) }) }},
	{name: "a condition", live: func(t *testing.T, l anyLock) {
		c := synchronized.NewCond(l)
		w := waiter(t, l, c.Wait)
		l.Do(c.Signal)
		w.Wait()
	}},
	{name: "one reader", reads: true, live: func(_ *testing.T, l anyLock) { useAlone(l.(rwLock).RLocker(), 3000) }},
	{name: "a reader held back", reads: true, live: func(t *testing.T, l anyLock) {
		l.Lock()
		reader := locktest.Go(t, func() { reading(l.(rwLock), nothing) }).Blocks()
		l.Unlock()
		reader.Wait()
	}},
	{name: "a writer that gave up", reads: true, live: func(t *testing.T, l anyLock) {
		reading(l.(rwLock), func() { giveUp(t, l.LockContext) })
	}},
	{name: "overlapping readers, then a write", reads: true, brief: true, live: func(t *testing.T, l anyLock) { readTogether(t, l.(rwLock), 500) }},
	{name: "spread readers, then a write", reads: true, live: func(t *testing.T, l anyLock) { readTogether(t, l.(rwLock), 50_000) }},
}

// giveUp has another goroutine block in lock, and cancels it.
func giveUp(t *testing.T, lock func(context.Context) error) {
	ctx, cancel := context.WithCancel(t.Context())
	entrant := locktest.Go(t, func() { locktest.Is(t, lock(ctx), context.Canceled) }).Blocks()
	cancel()
	entrant.Wait()
}

// readTogether has several readers overlap, and ends with a write.
func readTogether(t *testing.T, rw rwLock, reads int) {
	reading(rw, func() { locktest.Together(t, 3, func(int) { useAlone(rw.RLocker(), reads) }) })
	rw.Do(nothing)
}

// eachMutexType gives test a maker of fresh locks, and the histories that they can have.
func eachMutexType(t *testing.T, test func(t *testing.T, make func() anyLock, all []history)) {
	var exclusive []history
	for _, h := range histories {
		if !h.reads {
			exclusive = append(exclusive, h)
		}
	}
	diagnose(t, synchronized.Diagnostics{})
	t.Run("Mutex", func(t *testing.T) { test(t, func() anyLock { return new(synchronized.Mutex) }, exclusive) })
	t.Run("RWMutex", func(t *testing.T) { test(t, func() anyLock { return new(synchronized.RWMutex) }, histories) })
}

func TestD5_IdleMutexEqualsAFreshOne(t *testing.T) {
	eachMutexType(t, func(t *testing.T, make func() anyLock, all []history) {
		for _, h := range all {
			for _, uses := range []int{0, 10_000} {
				l := make()
				useAlone(l, uses)
				h.live(t, l)
				if !reflect.DeepEqual(l, make()) {
					t.Errorf("after %d uses and %s, it is %+v", uses, h.name, l)
				}
			}
		}
	})
}

// A lock that equals a fresh one could still have memory kept for it elsewhere.
func TestD5_IdleMutexKeepsNoMemory(t *testing.T) {
	const n, mostForEach = 200, 32 // the least that a table entry would take
	if testing.Short() {
		t.Skip("it warms hundreds of locks")
	}
	eachMutexType(t, func(t *testing.T, make func() anyLock, all []history) {
		// The process allocates some things once, and others now and then, such as a thread.
		// Memory that is kept for each lock shows in every batch.
		var batches [8][n]anyLock
		kept := int64(n * mostForEach)
		for b := 0; b < len(batches) && kept >= n*mostForEach; b++ {
			for i := range n {
				batches[b][i] = make()
			}
			before := liveBytes(t)
			for _, l := range batches[b] {
				for _, h := range all {
					if h.brief {
						h.live(t, l)
					}
				}
			}
			kept = liveBytes(t) - before
		}
		if kept >= n*mostForEach {
			t.Errorf("in each of %d batches, idle locks keep memory: in the last, %d bytes each", len(batches), kept/n)
		}
		runtime.KeepAlive(&batches)
	})
}
