package conformance_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/standby"
)

// These tests are of how holds are timed, and of how waits are counted.

func onlyStalls(t *testing.T, after time.Duration) *inbox {
	return diagnose(t, synchronized.Diagnostics{Stalls: true, Profile: true, StallAfter: after})
}

// briefly returns a context that ends just after it has been used for a wait.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Microsecond)
	t.Cleanup(cancel)
	return ctx
}

// giveUpUntilReported has one call after another give up, with none waiting between.
func giveUpUntilReported(t *testing.T, in *inbox, reports int, ask func(context.Context) error) synchronized.Report {
	locktest.Elsewhere(t, func() {
		for len(in.of(synchronized.Stall)) < reports && t.Context().Err() == nil {
			locktest.Is(t, ask(briefly(t)), context.DeadlineExceeded)
		}
		for start := time.Now(); time.Since(start) < soon; {
			locktest.Is(t, ask(briefly(t)), context.DeadlineExceeded)
		}
	})
	all := in.of(synchronized.Stall)
	locktest.Equal(t, "the number of reports", len(all), reports)
	return all[reports-1]
}

func TestG5_AHoldIsReportedOnceThoughEachWaiterGivesUp(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if s.visited {
			t.Skip("its visitor may be the one that is kept out")
		}
		in := onlyStalls(t, soon)
		for reports := range 2 {
			l.Lock()
			r := giveUpUntilReported(t, in, reports+1, l.LockContext)
			if holder := r.Parties[0]; holder.Holds == "" || holder.Held < soon {
				t.Errorf("the holder or its age is not known in\n%s", r)
			}
			l.Unlock()
		}
		s.wantFree(t, l)
	})
}

type sharedLock interface {
	anyLock
	RLock()
	RUnlock()
	RLockContext(context.Context) error
}

func TestG5_ReadersAndWritersKeepEachOtherOut(t *testing.T) {
	each(t, func(t *testing.T, l sharedLock, s subject) {
		in := onlyStalls(t, soon)
		l.RLock()
		giveUpUntilReported(t, in, 1, l.LockContext)
		l.RUnlock()
		l.Lock()
		turn := 0
		giveUpUntilReported(t, in, 2, func(ctx context.Context) error {
			if turn++; turn%2 == 0 {
				return l.LockContext(ctx)
			}
			return l.RLockContext(ctx)
		})
		l.Unlock()
		s.wantFree(t, l)
	})
}

func TestG5_StallsNamesTheHoldersLine(t *testing.T) {
	in := onlyStalls(t, soon)
	keyed := showingKeys[string]()
	holding, done := make(chan int), make(chan int)
	at := lineBelow(2)
	holder := locktest.Go(t, func() {
		keyed.Do("cat.png", func() { close(holding); <-done })
	})
	<-holding
	r := giveUpUntilReported(t, in, 1, func(ctx context.Context) error { return keyed.LockContext(ctx, "cat.png") })
	wantText(t, r.String(), `Keyed key "cat.png" (for at least `, "now in [chan receive] at "+at)
	close(done)
	holder.Wait()
}

// The waiters are far older than the stall time, and so is the same goroutine's run of
// holds. Only one hold that the machine drags out that long may be reported.
func TestG5_ALockThatChangesHandsIsNoStall(t *testing.T) {
	const after, step, n = 60 * time.Millisecond, 2 * time.Millisecond, 60
	for name, run := range map[string]func(t *testing.T, l anyLock, hold func()){
		"a long queue": func(t *testing.T, l anyLock, hold func()) {
			locktest.Together(t, n, func(int) { l.Do(hold) })
		},
		"one holder again and again": func(t *testing.T, l anyLock, hold func()) {
			for range n {
				l.Do(func() {
					locktest.Elsewhere(t, func() { _ = l.LockContext(briefly(t)) })
					hold()
				})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := onlyStalls(t, after)
			locks := []anyLock{new(synchronized.Mutex), new(synchronized.RWMonitor), crowdedKey(t, 0)}
			longest := make([]time.Duration, len(locks))
			locktest.Together(t, len(locks), func(i int) {
				last := time.Now()
				run(t, locks[i], func() {
					time.Sleep(step)
					longest[i], last = max(longest[i], time.Since(last)), time.Now()
				})
			})
			if slices.Max(longest) < after/2 {
				in.wantNone()
			}
		})
	}
}

func TestG5_ReadersThatTakeOverFromEachOtherAreNoStall(t *testing.T) {
	for _, l := range []sharedLock{new(synchronized.RWMonitor), new(synchronized.RWMutex)} {
		const after = 50 * time.Millisecond
		in := onlyStalls(t, after)
		reader := locktest.NewActor(t)
		reader.Do(l.RLock)
		var longest time.Duration // A wait that the machine drags out is a stall indeed.
		for start := time.Now(); time.Since(start) < 2*after; {
			asked := time.Now()
			locktest.Is(t, l.LockContext(briefly(t)), context.DeadlineExceeded)
			longest = max(longest, time.Since(asked))
			next := locktest.NewActor(t)
			next.Do(l.RLock)
			reader.Do(l.RUnlock)
			reader = next
			if _, nameless := l.(*synchronized.RWMutex); nameless {
				time.Sleep(after) // It can only tell that no writer was kept out meanwhile.
			}
		}
		if reader.Do(l.RUnlock); longest < after {
			in.wantNone()
		}
	}
}

func TestG5_NoStallsReportsNoneUntilItIsTurnedOff(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{Check: true, Stalls: true, Profile: true, NoStalls: true, StallAfter: 1})
	var m synchronized.Mutex
	m.Lock()
	locktest.Elsewhere(t, func() { locktest.Is(t, m.LockContext(briefly(t)), context.DeadlineExceeded) })
	waiter := locktest.Go(t, func() { nestLocks(&m) }).Blocks()
	sweepsEnd(t)
	wantText(t, dump(t), "(for at least ")
	in.wantNone()
	synchronized.SetDiagnostics(synchronized.Diagnostics{StallAfter: 1})
	in.await(synchronized.Stall)
	m.Unlock()
	waiter.Wait()
}

func TestG5_ByDefaultEachWaitingLineIsReportedOnce(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
	stall := func(wait func(*synchronized.Monitor), reports int) {
		m := new(synchronized.Monitor)
		m.Lock()
		waiter := locktest.Go(t, func() { wait(m) }).Blocks()
		sweepsEnd(t)
		locktest.Equal(t, "the number of reports", len(in.of(synchronized.Stall)), reports)
		m.Unlock()
		waiter.Wait()
	}
	first := func(m *synchronized.Monitor) { m.Do(nothing) }
	second := func(m *synchronized.Monitor) { m.Do(nothing) }
	stall(first, 1)
	stall(first, 1)
	stall(second, 2)
	stall(first, 2)
}

// The cycle never lasts the stall time, but the holds do.
func TestG5_ACycleThatKeepsBeingRetriedIsAStall(t *testing.T) {
	for _, profile := range []bool{false, true} {
		in := diagnose(t, synchronized.Diagnostics{Profile: profile, StallAfter: 20 * soon})
		var a, b synchronized.Mutex
		b.Lock()
		other := locktest.Go(t, func() { nestLocks(&a, &b) }).Blocks()
		locktest.Until(t, "there is a report", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 7*soon)
			defer cancel()
			locktest.Is(t, a.LockContext(ctx), context.DeadlineExceeded)
			return len(in.of()) > 0
		})
		b.Unlock()
		other.Wait()
	}
}

func TestG5_AStandbysWaitIsNoStall(t *testing.T) {
	in := onlyStalls(t, 1)
	var m synchronized.Monitor
	m.Lock()
	locktest.Elsewhere(t, func() {
		repeat(3, func() { locktest.Is(t, m.LockContext(standby.Context(briefly(t))), context.DeadlineExceeded) })
	})
	waiter := locktest.Go(t, func() { locktest.Is(t, m.DoContext(standby.Context(t.Context()), succeed), nil) }).Blocks()
	sweepsEnd(t)
	wantText(t, dump(t), "1 entering")
	in.wantNone()
	m.Unlock()
	waiter.Wait()
}

func TestD5_AMutexThatWasGivenUpOnIsFreshOnceReleased(t *testing.T) {
	for _, stillOn := range []bool{true, false} {
		onlyStalls(t, never)
		m, rw, read := new(synchronized.Mutex), new(synchronized.RWMutex), new(synchronized.RWMutex)
		m.Lock()
		rw.Lock()
		read.RLock()
		for _, ask := range []func(context.Context) error{m.LockContext, rw.LockContext, rw.RLockContext, read.LockContext} {
			ctx, cancel := context.WithCancel(t.Context())
			call := locktest.Go(t, func() { locktest.Is(t, ask(ctx), context.Canceled) }).Blocks()
			cancel()
			call.Wait()
		}
		synchronized.SetDiagnostics(synchronized.Diagnostics{Stalls: stillOn})
		m.Unlock()
		rw.Unlock()
		read.RUnlock()
		if *m != (synchronized.Mutex{}) || *rw != (synchronized.RWMutex{}) || *read != (synchronized.RWMutex{}) {
			t.Errorf("with Stalls %v, something is left in %v, %v or %v", stillOn, m, rw, read)
		}
	}
}

func TestA3_TimedWaitersThatGiveUpStrandNobody(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		onlyStalls(t, never)
		shared, _ := l.(sharedLock)
		queued := synchronized.Classes()[0].Stats().Queued
		locktest.Together(t, 6, func(g int) {
			for i := range 40 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*time.Microsecond)
				switch {
				case g == 0:
					l.Do(runtime.Gosched)
				case g%2 == 0 || shared == nil:
					_ = l.DoContext(ctx, func() error { runtime.Gosched(); return nil })
				case shared.RLockContext(ctx) == nil:
					runtime.Gosched()
					shared.RUnlock()
				}
				cancel()
			}
		})
		if s.wantFree(t, l); !s.visited {
			locktest.Equal(t, "the number queued", synchronized.Classes()[0].Stats().Queued, queued)
		}
	})
}

func TestTheDefaultClassCountsEveryOtherLock(t *testing.T) {
	class := synchronized.Classes()[0]
	locktest.Equal(t, "its name", class.Name(), "default")
	each(t, func(t *testing.T, l anyLock, s subject) {
		if s.classed || s.visited || strings.Contains(s.name, "eager") {
			return
		}
		l.Lock()
		before := class.Stats()
		ctx, cancel := context.WithCancel(t.Context())
		quitter := locktest.Go(t, func() { _ = l.LockContext(ctx) }).Blocks()
		patient := locktest.Go(t, func() { nestLocks(l) }).Blocks()
		locktest.Equal(t, "Queued", class.Stats().Queued-before.Queued, 2)
		cancel()
		quitter.Wait()
		locktest.Elsewhere(t, func() { _ = l.LockContext(locktest.EndedWithNoError()) })
		l.Unlock()
		patient.Wait()
		after := class.Stats()
		locktest.Equal(t, "Queued, Waits and GaveUp", fmt.Sprint(after.Queued-before.Queued, after.Waits-before.Waits, after.GaveUp-before.GaveUp), "0 3 2")
	})
}

func TestAWriterThatSleepsTwiceIsOneWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		class := synchronized.NewClass("twice", synchronized.ClassOptions{})
		var rw synchronized.RWMutex
		rw.SetClass(class)
		rw.RLock()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var writers sync.WaitGroup
		for _, ctx := range []context.Context{ctx, t.Context()} {
			writers.Go(func() { _ = rw.DoContext(ctx, func() error { return nil }) })
			synctest.Wait()
		}
		time.Sleep(time.Minute)
		rw.RUnlock()
		writers.Wait()
		s := class.Stats()
		locktest.Equal(t, "Waits, GaveUp, Queued and TimeWaited", fmt.Sprint(s.Waits, s.GaveUp, s.Queued, s.TimeWaited), "2 1 0 1m1s")
		locktest.Equal(t, "the shortest", s.WaitTimes.Quantile(0), time.Second)
		locktest.Equal(t, "the longest", s.WaitTimes.Quantile(1), math.MaxInt64)
	})
}

func TestQuantileWantsAFraction(t *testing.T) {
	var h synchronized.Histogram
	locktest.Equal(t, "of no waits", h.Quantile(0.5), 0)
	for _, q := range []float64{-1, 99, math.NaN()} {
		locktest.Panics(t, nil, func() { h.Quantile(q) }, "from 0 to 1")
	}
}

func TestClassesListsThoseInUse(t *testing.T) {
	named := func(name string) int {
		return slices.IndexFunc(synchronized.Classes(), func(c *synchronized.Class) bool { return c.Name() == name })
	}
	kept := synchronized.NewClass("kept", synchronized.ClassOptions{})
	keyed := new(synchronized.Keyed[int])
	keyed.SetClass(synchronized.NewClass("of a Keyed", synchronized.ClassOptions{}))
	synchronized.NewClass("dropped", synchronized.ClassOptions{})
	locktest.Collected(t, "the dropped class is gone", func() bool { return named("dropped") < 0 })
	locktest.Equal(t, "the same Class is listed", slices.Contains(synchronized.Classes(), kept), true)
	locktest.Equal(t, "one that only a Keyed has is listed", named("of a Keyed") > 0, true)
	runtime.KeepAlive(keyed)
}
