package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func stallsSoon(t *testing.T) *inbox {
	return diagnose(t, synchronized.Diagnostics{Check: true, StallAfter: soon})
}

func dump(t *testing.T) string {
	var b strings.Builder
	locktest.Is(t, synchronized.Dump(&b), nil)
	return b.String()
}

// untilDumpHas waits for a goroutine to get to where no event tells of it.
func untilDumpHas(t *testing.T, phrase string) {
	t.Helper()
	locktest.Until(t, "the dump has "+phrase, func() bool { return strings.Contains(dump(t), phrase) })
}

// untilSwept returns once a sweep has seen all who wait now.
func untilSwept(t *testing.T) {
	d := synchronized.CurrentDiagnostics()
	d.NoStalls = true
	defer synchronized.SetDiagnostics(d)()
	sweepsEnd(t)
}

func TestG5_AHolderThatReturnedEarly(t *testing.T) {
	in := stallsSoon(t)
	var m synchronized.Mutex
	taken := lineBelow(1)
	locktest.Elsewhere(t, func() { m.Lock() })
	untilDumpHas(t, "[ended]")
	wanted := lineBelow(1)
	waiter := locktest.Go(t, func() { m.Do(func() {}) })

	r := in.await(synchronized.Stall)
	holder, stuck := r.Parties[0], r.Parties[1]
	locktest.Equal(t, "the holder's state", holder.State, "ended")
	locktest.Equal(t, "where it took the lock", topLine(holder.HeldAt), taken)
	locktest.Equal(t, "where the waiter is", topLine(stuck.Stack), wanted)
	locktest.Equal(t, "it has waited the stall time", stuck.Waited >= soon, true)
	wantText(t, r.String(), "ended without unlocking", taken, wanted)
	m.Unlock()
	waiter.Wait()
}

func TestG5_WhatTheHolderIsBlockedOn(t *testing.T) {
	ch := make(chan int)
	var group sync.WaitGroup
	group.Add(1)
	var other synchronized.Monitor
	for state, c := range map[string]struct{ block, unblock func() }{
		"chan send":           {func() { ch <- 1 }, func() { <-ch }},
		"sync.WaitGroup.Wait": {group.Wait, group.Done},
		"Monitor.Wait":        {func() { other.Do(other.Wait) }, func() { other.Do(other.Notify) }},
	} {
		t.Run(state, func(t *testing.T) {
			in := stallsSoon(t)
			var m synchronized.Monitor
			blocked := lineBelow(4)
			holder := locktest.Go(t, func() {
				m.Lock()
				defer m.Unlock()
				c.block()
			})
			untilDumpHas(t, "["+state+"]:\n    holds")
			waiter := locktest.Go(t, func() { nestLocks(&m) })
			r := in.await(synchronized.Stall)
			locktest.Equal(t, "the holder's state", r.Parties[0].State, state)
			wantText(t, r.String(), "now in ["+state+"] at "+blocked)
			c.unblock()
			locktest.WaitAll(holder, waiter)
		})
	}
}

func TestG5_EveryLockInEveryState(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, _ subject) {
		in := checked(t)
		l.Lock()
		t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: soon}))
		waiter := locktest.Go(t, func() { nestLocks(l) })
		r := in.await(synchronized.Stall)
		if holder := r.Parties[0]; len(holder.HeldAt) == 0 || holder.Holds != r.Parties[1].Wants {
			t.Errorf("the holder is not known in\n%s", r)
		}
		l.Unlock()
		waiter.Wait()
	})
}

func TestG5_AWriterBehindOneOfSeveralReaders(t *testing.T) {
	type rwLock interface {
		sync.Locker
		RLock()
		RUnlock()
	}
	for _, rw := range []rwLock{new(synchronized.RWMutex), new(synchronized.RWMonitor)} {
		t.Run(fmt.Sprintf("%T", rw), func(t *testing.T) {
			in := stallsSoon(t)
			gone, first, second := locktest.NewActor(t), locktest.NewActor(t), locktest.NewActor(t)
			sites := []string{lineBelow(1), lineBelow(2), lineBelow(3)}
			first.Do(func() { rw.RLock() })
			second.Do(func() { rw.RLock() })
			gone.Do(func() { rw.RLock() })
			gone.Do(rw.RUnlock)
			writer := locktest.Go(t, func() { nestLocks(rw) })

			r := in.await(synchronized.Stall)
			locktest.Equal(t, "the number of parties", len(r.Parties), 3)
			locktest.Equal(t, "the first is a reader", r.Parties[0].Reading, true)
			wantText(t, r.String(), sites[0]+"\n", sites[1]+"\n")
			locktest.Equal(t, "the reader that left is named", strings.Contains(r.String(), sites[2]+"\n"), false)
			first.Do(rw.RUnlock)
			second.Do(rw.RUnlock)
			writer.Wait()
		})
	}
}

func TestG5_TheCauseComesFirst(t *testing.T) {
	in := checked(t)
	var a, b synchronized.Mutex
	b.Lock()
	between := locktest.Go(t, func() { nestLocks(&a, &b) }).Blocks()
	last := locktest.Go(t, func() { nestLocks(&a) }).Blocks()
	untilSwept(t)
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: 1}))
	var chain []string
	for _, p := range in.await(synchronized.Stall).Parties {
		chain = append(chain, p.Holds+">"+p.Wants)
	}
	locktest.Equal(t, "the chain", strings.Join(chain, ", "), fmt.Sprintf("Mutex %p>, Mutex %p>Mutex %[1]p, >Mutex %[2]p", &b, &a))
	b.Unlock()
	locktest.WaitAll(between, last)
}

func TestG5_AWaitStallsOnlyOnceItIsNotified(t *testing.T) {
	in := stallsSoon(t)
	var m synchronized.Monitor
	waiter := locktest.Go(t, func() { m.Do(m.Wait) }).Blocks()
	m.Lock()
	sweepsEnd(t)
	in.wantNone()
	m.Notify()
	locktest.Equal(t, "the waiter's state", in.await(synchronized.Stall).Parties[1].State, "Monitor.Wait")
	m.Unlock()
	waiter.Wait()
}

func TestG5_ThousandsMakeOneReport(t *testing.T) {
	const n = 2000
	for name, keys := range map[string]int{"one lock": 1, "many locks": 100} {
		t.Run(name, func(t *testing.T) {
			in := checked(t)
			var keyed synchronized.Keyed[int]
			for key := range keys {
				keyed.Lock(key)
			}
			var stuck sync.WaitGroup
			for i := range n {
				stuck.Go(func() { keyed.Do(i%keys, func() {}) })
			}
			locktest.Until(t, "all are asleep", func() bool { return locktest.Sleepers() >= n })
			untilSwept(t)

			stops := worldStops()
			t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: 1}))
			r := in.await(synchronized.Stall)
			locktest.Until(t, "no sweep is due", func() bool { return !waits.SweepDue() })
			if stops = worldStops() - stops; stops > 3 {
				t.Errorf("the world was stopped %d times", stops)
			}
			in.only(synchronized.Stall)
			if count := numberAfter(r.String(), "stall\n"); count < n || len(r.Parties[1].Goroutines) < n || len(r.String()) > 5000 {
				t.Errorf("want a short report on at least %d goroutines, got\n%s", n, r)
			}
			for key := range keys {
				keyed.Unlock(key)
			}
			stuck.Wait()
		})
	}
}

func TestG5_LocksTakenBeforeCheckMakeOneReport(t *testing.T) {
	const n = 20
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{}))
	var keyed synchronized.Keyed[int]
	for key := range n {
		keyed.Lock(key)
	}
	in := stallsSoon(t)
	var stuck []*locktest.Call
	for key := range n {
		stuck = append(stuck, locktest.Go(t, func() { keyed.Do(key, func() {}) }).Blocks())
		in.await(synchronized.Stall)
	}
	sweepsEnd(t)
	in.only(synchronized.Stall)
	for key := range n {
		keyed.Unlock(key)
	}
	locktest.WaitAll(stuck...)
}

func TestG8_OwnersAtTheSameLinesAreListedOnce(t *testing.T) {
	const n = 5
	diagnose(t, synchronized.Diagnostics{})
	var m synchronized.Monitor
	m.Lock()
	var stuck []*locktest.Call
	for range n {
		stuck = append(stuck, locktest.Go(t, func() { synchronized.NewOwner("guest").Do(&m, func() {}) }).Blocks())
	}
	wantText(t, dump(t), fmt.Sprint(n, " goroutines ("))
	m.Unlock()
	locktest.WaitAll(stuck...)
}

func TestG5_ALaterStallIsReportedAgain(t *testing.T) {
	in := stallsSoon(t)
	var m synchronized.Mutex
	for i := range 2 {
		m.Lock()
		waiter := locktest.Go(t, func() { nestLocks(&m) })
		locktest.Until(t, "it is reported", func() bool { return len(in.of(synchronized.Stall)) == i+1 })
		m.Unlock()
		waiter.Wait()
	}
}

func TestG5_NoTimedReportInABubble(t *testing.T) {
	in := stallsSoon(t)
	synctest.Test(t, func(t *testing.T) {
		var m synchronized.Mutex
		m.Lock()
		defer m.Unlock()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		locktest.Is(t, m.LockContext(ctx), context.DeadlineExceeded)
	})
	in.wantNone()
}

func TestA8_ABubbleAtAnyDateAffectsNoLaterReport(t *testing.T) {
	in := stallsSoon(t)
	for _, date := range []time.Time{time.Now().Add(time.Second), time.Now().AddDate(5, 0, 0), time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(date))
			locktest.Equal(t, "whether the engine's clock is real", sys.Now() > 0, false)
			var m synchronized.Mutex
			m.Lock()
			defer m.Unlock()
			repeat(3, func() { timesOut(t, m.LockContext) })
		})
	}
	sweepsEnd(t)
	in.wantNone()
	var m synchronized.Mutex
	stuck := locktest.Go(t, func() {
		m.Lock()
		nestLocks(&m)
	})
	in.await(synchronized.Deadlock)
	m.Unlock()
	stuck.Wait()
}

func TestG8_ListsLocksThatHaveWaiters(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{})
	var wanted, waitedOn, merelyHeld synchronized.Monitor
	merelyHeld.Lock()
	wanted.Lock()
	sites := []string{lineBelow(1), lineBelow(2), lineBelow(3)}
	entrant := locktest.Go(t, func() { wanted.Do(func() {}) }).Blocks()
	waiter := locktest.Go(t, func() { waitedOn.Do(func() { waitedOn.Wait() }) }).Blocks()
	text := dump(t)
	wantText(t, text, append(sites[:2], "0 wait cycles", "TestG8_ListsLocksThatHaveWaiters",
		fmt.Sprintf("Monitor %p: 1 known holder, 1 entering, 0 waiting", &wanted),
		fmt.Sprintf("Monitor %p: 0 known holders, 0 entering, 1 waiting", &waitedOn))...)
	locktest.Equal(t, "a lock without waiters is listed", strings.Contains(text, fmt.Sprintf("%p", &merelyHeld)), false)
	wanted.Unlock()
	waitedOn.Do(waitedOn.Notify)
	locktest.WaitAll(entrant, waiter)
	wantText(t, dump(t), " 0 locks")
}

func TestG8_ListsHeldLocksWithCheck(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, _ subject) {
		checked(t)
		l.Lock()
		wantText(t, dump(t), "1 known holder", "taken at", "TestG8_ListsHeldLocksWithCheck")
		l.Unlock()
		locktest.Equal(t, "a released hold is listed", strings.Contains(dump(t), "TestG8_ListsHeldLocksWithCheck"), false)
	})
}

func TestG8_ShowsACycle(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{StallAfter: never})
	var a, b synchronized.Mutex
	holder := locktest.NewActor(t)
	holder.Do(a.Lock)
	first := locktest.Go(t, func() { nestLocks(&b, &a) }).Blocks()
	second := holder.Start(func() { nestLocks(&b) }).Blocks()
	wantText(t, dump(t), "2 locks, 1 wait cycle", "unless another goroutine unlocks", fmt.Sprintf("waits for Mutex %p, held by goroutine", &a))
	a.Unlock()
	locktest.WaitAll(first, second)
}

// A rudeKey must never be asked for its name, nor its pointer followed.
type rudeKey struct {
	name    string
	guarded *int
}

func (rudeKey) String() string { panic("a report ran the user's code") }

func TestG8_KeysStayText(t *testing.T) {
	for _, check := range []bool{false, true} {
		diagnose(t, synchronized.Diagnostics{Check: check, StallAfter: never})
		keyed := showingKeys[any]()
		var done sync.WaitGroup
		ctx, cancel := context.WithCancel(t.Context())
		// Nothing orders these goroutines before the dump, for the race detector.
		done.Go(func() {
			key := rudeKey{fmt.Sprint("a\nsynchronized: deadlock", strings.Repeat("é", 1000)), new(int)}
			keyed.Do(key, func() { _ = keyed.WaitContext(ctx, key) })
		})
		untilDumpHas(t, `Keyed key {"a\nsynchronized: deadlocké`)
		if text := dump(t); len(text) > 2000 {
			t.Errorf("the key was not cut in\n%s", text)
		}
		cancel()
		done.Wait()
	}
}

func TestG8_ReturnsTheWritersError(t *testing.T) {
	failure := errors.New("disk full")
	r, w := io.Pipe()
	r.CloseWithError(failure)
	locktest.Is(t, synchronized.Dump(w), failure)
}

func TestG8_WhileLocksComeAndGo(t *testing.T) {
	in := checked(t)
	locks := everyMonitorKind(6)
	ctx, stop := context.WithCancel(t.Context())
	locktest.Together(t, 5, func(i int) {
		for i > 0 && ctx.Err() == nil {
			var short sync.WaitGroup
			short.Go(func() { nestLocks(locks[i-1], locks[i+1], yielder{}) })
			short.Wait()
		}
		defer stop()
		for n := 0; i == 0 && n < 100; n++ {
			if text := dump(t); strings.Contains(text, "[ended]") || !strings.Contains(text, " 0 wait cycles") {
				t.Errorf("a false alarm in\n%s", text)
				return
			}
		}
	})
	in.wantNone()
}
