package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A cycleLock is a lock that can be on a certain cycle.
type cycleLock interface {
	sync.Locker
	LockContext(context.Context) error
}

// everyMonitorKind returns n locks of all the kinds that only a holder releases.
func everyMonitorKind(n int) (locks []cycleLock) {
	keyed, rwKeyed := new(synchronized.Keyed[int]), new(synchronized.RWKeyed[int])
	for i := range n {
		locks = append(locks, [...]cycleLock{
			new(synchronized.Monitor), objectLock{new(int)}, keyLock[int]{keyed, i},
			new(synchronized.RWMonitor), objectLock{new(withMonitor)}, eagerMonitor(eagerClass()),
			rwKeyLock[int]{rwKeyed, i}, new(guardedLock),
		}[i%8])
	}
	return locks
}

// asker returns a call that takes l, by way of ctx unless that is nil, releases
// it, and stores the error.
func asker(ctx context.Context, l cycleLock, err *error) func() {
	return func() {
		if ctx == nil {
			l.Lock()
		} else {
			*err = l.LockContext(ctx)
		}
		if *err == nil {
			l.Unlock()
		}
	}
}

// closerOnly returns the contexts for n calls, of which only the last can fail.
func closerOnly(n int) []context.Context {
	return append(make([]context.Context, n-1), context.Background())
}

// wantDeadlock checks that err is a victim's, and that its report has the phrases.
func wantDeadlock(t *testing.T, err error, phrases ...string) (r synchronized.Report) {
	t.Helper()
	if !errors.Is(err, synchronized.ErrDeadlock) || !errors.As(err, &r) {
		t.Errorf("got the error %v, want a deadlock with its report", err)
	}
	wantText(t, r.String(), phrases...)
	return r
}

// closeRing has goroutine i hold locks[i] and ask for the next under ctxs[i], in
// turn, so that the last closes the cycle. It returns how each call ended.
func closeRing(t *testing.T, locks []cycleLock, ctxs []context.Context) []error {
	errs := make([]error, len(locks))
	var actors []*locktest.Actor
	for i, l := range locks {
		actors = append(actors, locktest.NewActor(t))
		actors[i].Do(l.Lock)
	}
	var calls []*locktest.Call
	for i, a := range actors {
		calls = append(calls, a.Start(func() {
			defer locks[i].Unlock()
			asker(ctxs[i], locks[(i+1)%len(locks)], &errs[i])()
		}))
		if i < len(locks)-1 {
			calls[i].Blocks()
		}
	}
	locktest.WaitAll(calls...)
	return errs
}

func wantVictim(t *testing.T, errs []error, victim int) {
	t.Helper()
	for i, err := range errs {
		if i == victim && !errors.Is(err, synchronized.ErrDeadlock) || i != victim && err != nil {
			t.Errorf("call %d ended with %v, and the victim should be call %d", i, err, victim)
		}
	}
}

func TestG1_CyclesOfAnyLengthAndKind(t *testing.T) {
	for _, n := range []int{2, 3, 50} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			leavesNothing(t)
			in := diagnose(t, synchronized.Diagnostics{})
			errs := closeRing(t, everyMonitorKind(n), closerOnly(n))
			wantVictim(t, errs, n-1)

			r := in.only(synchronized.Deadlock)
			locktest.Equal(t, "the error's report", wantDeadlock(t, errs[n-1]).String(), r.String())
			locktest.Equal(t, "the number of parties", len(r.Parties), n)
			for i, p := range r.Parties {
				locktest.Equal(t, "the lock that a party wants", p.Wants, r.Parties[(i+1)%n].Holds)
				locktest.Equal(t, "whether it is the victim", p.Victim, i == 0)
				wantText(t, r.String(), fmt.Sprintf("goroutine %d [", p.Goroutines[0]), p.Wants, topLine(p.Stack))
			}
		})
	}
}

func TestG1_EveryMonitorInEveryState(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{})
	each(t, func(t *testing.T, l anyLock, _ subject) {
		switch l.(type) {
		case anyMutex:
			return // Anyone may release it.
		case ownerLock:
			return // What its goroutine holds, an Owner doesn't wait for.
		}
		before := len(in.of())
		wantVictim(t, closeRing(t, []cycleLock{l, new(synchronized.Monitor)}, closerOnly(2)), 1)
		locktest.Equal(t, "the number of reports", len(in.of())-before, 1)
	})
}

func TestG1_TheTextHasEachCallSite(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{})
	type account struct{ _ int }
	from, keyed := new(account), showingKeys[string]()
	synchronized.Enter(from)
	first, second := lineBelow(3), lineBelow(6)
	other := locktest.Go(t, func() {
		keyed.Do("to", func() {
			synchronized.Do(from, func() {})
		})
	}).Blocks()
	err := keyed.LockContext(t.Context(), "to")
	synchronized.Exit(from)
	other.Wait()
	wantDeadlock(t, err, first, second, `Keyed key "to"`, fmt.Sprintf("%T %p", from, from))

	// A server may send the error's text to a client.
	var r *synchronized.Report
	if text := err.Error(); strings.ContainsAny(text, "\n\"/") || strings.Contains(text, "0x") || !errors.As(fmt.Errorf("wrapped: %w", err), &r) {
		t.Errorf("the error %q tells too much, or has no report", text)
	}
}

func TestG1_WhoIsTheVictim(t *testing.T) {
	within := func(d time.Duration) context.Context {
		ctx, cancel := context.WithTimeout(t.Context(), d)
		t.Cleanup(cancel)
		return ctx
	}
	for name, c := range map[string]struct {
		ctxs   []context.Context
		victim int
	}{
		"the closer":            {[]context.Context{t.Context(), t.Context(), t.Context()}, 2},
		"no plain call":         {[]context.Context{context.Background(), nil, nil}, 0},
		"a deadline first":      {[]context.Context{t.Context(), within(9 * never), t.Context()}, 1},
		"the earliest deadline": {[]context.Context{within(2 * never), within(never), within(3 * never), nil}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			in := diagnose(t, synchronized.Diagnostics{})
			wantVictim(t, closeRing(t, everyMonitorKind(len(c.ctxs)), c.ctxs), c.victim)
			in.only(synchronized.Deadlock)
		})
	}
}

func TestG1_TwoCloseItAtTheSameMoment(t *testing.T) {
	leavesNothing(t)
	in := diagnose(t, synchronized.Diagnostics{})
	const rounds = 50
	for round := range rounds {
		locks := everyMonitorKind(8)[round%7:]
		var errs [2]error
		var holding atomic.Int32
		locktest.Together(t, 2, func(i int) {
			locks[i].Lock()
			defer locks[i].Unlock()
			for holding.Add(1); holding.Load() < 2; {
				runtime.Gosched()
			}
			asker([]context.Context{context.Background(), t.Context()}[round%2], locks[1-i], &errs[i])()
		})
		if (errs[0] == nil) == (errs[1] == nil) || !errors.Is(errors.Join(errs[:]...), synchronized.ErrDeadlock) {
			t.Fatalf("the calls ended with %v, want one victim", errs)
		}
	}
	locktest.Equal(t, "the number of reports", len(in.of(synchronized.Deadlock)), rounds)
}

func TestG1_ComingBackFromAWaitIsNeverTheVictim(t *testing.T) {
	type waitFunc func(context.Context, *synchronized.Monitor) error
	for name, wait := range map[string]waitFunc{
		"Wait": func(ctx context.Context, m *synchronized.Monitor) error { return m.WaitContext(ctx) },
		"Await": func(ctx context.Context, m *synchronized.Monitor) error {
			return m.Await(ctx, func() bool { return false })
		},
		"Cond": func(ctx context.Context, m *synchronized.Monitor) error {
			return synchronized.NewCond(m).WaitContext(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := diagnose(t, synchronized.Diagnostics{})
			var outer, inner synchronized.Monitor
			ctx, cancel := context.WithCancel(t.Context())
			waiter := locktest.Go(t, func() {
				outer.Do(func() { inner.Do(func() { locktest.Is(t, wait(ctx, &inner), context.Canceled) }) })
			}).Blocks()
			var err error
			entrant := locktest.Go(t, func() { inner.Do(asker(t.Context(), &outer, &err)) }).Blocks()
			in.wantNone()
			cancel() // The waiter comes back, and closes the cycle.
			locktest.WaitAll(waiter, entrant)
			locktest.Is(t, err, synchronized.ErrDeadlock)
			in.only(synchronized.Deadlock)
		})
	}
}

func TestG1_ANotifiedWaiterIsOnTheCycle(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{})
	var outer, inner synchronized.Monitor
	waiter := locktest.Go(t, func() { outer.Do(func() { inner.Do(inner.Wait) }) }).Blocks()
	inner.Do(func() {
		inner.Notify()
		wantDeadlock(t, outer.LockContext(t.Context()), "Monitor.Wait")
	})
	waiter.Wait()
}

// Nobody reads the clock as the waiter is notified, so a sweep takes it for the youngest.
func TestG1_TheCloserIsTheVictimBesideANotifiedWaiter(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{})
	var outer, inner, third synchronized.Monitor
	waiter := locktest.Go(t, func() { outer.Do(func() { inner.Do(inner.Wait) }) }).Blocks()
	closer := locktest.NewActor(t)
	closer.Do(third.Lock)
	notifier := locktest.Go(t, func() {
		inner.Do(func() {
			inner.NotifyAll()
			locktest.Is(t, third.DoContext(t.Context(), func() error { return nil }), nil)
		})
	}).Blocks()
	closer.Do(func() {
		defer third.Unlock()
		wantDeadlock(t, outer.LockContext(t.Context()), "Monitor.Wait")
	})
	locktest.WaitAll(waiter, notifier)
}

func TestG1_ThroughAReaderOfAnRWMonitor(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{})
	var rw synchronized.RWMonitor
	var m synchronized.Monitor
	bystander := locktest.NewActor(t)
	bystander.Do(rw.RLock)
	m.Lock()
	reader := locktest.Go(t, func() { nestLocks(rw.RLocker(), &m) }).Blocks()
	wantDeadlock(t, rw.LockContext(t.Context()), "holds the read lock of RWMonitor")
	m.Unlock()
	reader.Wait()
	bystander.Do(rw.RUnlock)
	rw.Do(func() {})
	in.only(synchronized.Deadlock)
}

func TestG1_ThroughOwners(t *testing.T) {
	diagnose(t, synchronized.Diagnostics{})
	a, b := synchronized.NewOwner("a"), synchronized.NewOwner("b")
	x, y := new(int), new(synchronized.Monitor)
	a.Enter(x)
	b.Enter(y)
	other := locktest.Go(t, func() { a.Do(y, func() { a.Exit(x) }) }).Blocks()
	wantDeadlock(t, b.EnterContext(t.Context(), x), `owner "a" on goroutine`, `owner "b" on goroutine`)
	b.Exit(y)
	other.Wait()

	y.Do(func() { wantDeadlock(t, a.EnterContext(t.Context(), y), "holds itself") })
}

func TestG1_InABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := checked(t)
		var a, b synchronized.Monitor
		start := time.Now()
		a.Lock()
		go b.Do(func() { locktest.Is(t, a.DoContext(t.Context(), func() error { return nil }), nil) })
		synctest.Wait()
		locktest.Is(t, b.LockContext(t.Context()), synchronized.ErrDeadlock)
		a.Unlock()
		synctest.Wait()
		in.only(synchronized.Deadlock)
		locktest.Equal(t, "the time taken", time.Since(start), 0)
	})
}

func TestG1_ReportOnly(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{ReportOnly: true})
	var a, b synchronized.Monitor
	ctx, cancel := context.WithCancel(t.Context())
	var err error
	holder := locktest.NewActor(t)
	holder.Do(a.Lock)
	other := locktest.Go(t, func() { nestLocks(&b, &a) }).Blocks()
	closer := holder.Start(asker(ctx, &b, &err))
	wantText(t, in.await(synchronized.Deadlock).String(), "No call fails")
	closer.Blocks()
	cancel()
	closer.Wait()
	locktest.Is(t, err, context.Canceled)
	holder.Do(a.Unlock)
	other.Wait()
}

// A panic in the middle of a section would leave it half done, for middleware to hide.
func TestG1_PlainCallsWaitAndAreReportedOnce(t *testing.T) {
	locktest.Isolated(t, func() {
		in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
		locks, calls := everyMonitorKind(8), []*locktest.Call{}
		var holding sync.WaitGroup
		holding.Add(len(locks))
		for i, l := range locks {
			calls = append(calls, locktest.Go(t, func() {
				l.Lock()
				holding.Done()
				holding.Wait()
				locks[(i+1)%len(locks)].Lock()
			}))
		}
		r := in.await(synchronized.Deadlock)
		wantText(t, r.String(), "8 goroutines wait in a circle", "No call fails")
		sweepsEnd(t)
		in.only(synchronized.Deadlock)
		for _, call := range calls {
			call.Blocks()
		}
	})
}

// unsureLocks returns a mutex of each kind.
func unsureLocks() map[string]cycleLock {
	return map[string]cycleLock{"Mutex": new(synchronized.Mutex), "RWMutex": new(synchronized.RWMutex)}
}

// An acquiredKey takes its holds with Acquire.
type acquiredKey struct {
	keyed   synchronized.Keyed[string]
	release atomic.Value
}

func (k *acquiredKey) Lock()   { _ = k.LockContext(context.Background()) }
func (k *acquiredKey) Unlock() { k.release.Load().(func())() }

func (k *acquiredKey) LockContext(ctx context.Context) error {
	release, err := k.keyed.Acquire(ctx, "key")
	if err == nil {
		k.release.Store(release)
	}
	return err
}

func TestG2_ReportedButNoCallFails(t *testing.T) {
	for name, l := range unsureLocks() {
		t.Run(name, func(t *testing.T) {
			in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
			var m synchronized.Monitor
			var errs [2]error
			holder := locktest.NewActor(t)
			holder.Do(l.Lock)
			first := locktest.Go(t, func() { m.Do(asker(t.Context(), l, &errs[0])) }).Blocks()
			second := holder.Start(asker(t.Context(), &m, &errs[1]))
			r := in.await(synchronized.Deadlock)
			locktest.Equal(t, "the number of parties", len(r.Parties), 2)
			wantText(t, r.String(), "not certain", "No call fails")
			l.Unlock()
			locktest.WaitAll(first, second)
			wantVictim(t, errs[:], -1)
			in.only(synchronized.Deadlock)
		})
	}
}

func TestG2_AGoroutineWaitsForItself(t *testing.T) {
	for name, l := range unsureLocks() {
		t.Run(name, func(t *testing.T) {
			in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
			start := time.Now()
			call := locktest.Go(t, func() {
				l.Lock()
				nestLocks(l)
			})
			wantText(t, in.await(synchronized.Deadlock).String(), "a lock that it holds itself")
			if time.Since(start) < soon {
				t.Error("it was reported before the stall time")
			}
			l.Unlock()
			call.Wait()
		})
	}
}

// A dispatcher takes a key, hands it to a worker, and waits for it again.
func TestG3_WaitingForAnAcquireHoldIsAtMostAStall(t *testing.T) {
	for _, check := range []bool{false, true} {
		in := diagnose(t, synchronized.Diagnostics{Check: check, StallAfter: soon})
		key := new(acquiredKey)
		call := locktest.Go(t, func() {
			key.Lock()
			nestLocks(key)
		})
		r := in.await(synchronized.Stall)
		wantText(t, r.String(), "blocked by an Acquire by goroutine")
		locktest.Equal(t, "the number of parties", len(r.Parties), 2)
		sweepsEnd(t)
		wantText(t, dump(t), " 0 wait cycles")
		key.Unlock()
		call.Wait()
		in.wantNone(synchronized.Deadlock)
	}
}

func TestG2_ThroughReadHoldsWithCheck(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{Check: true, StallAfter: soon})
	var rw synchronized.RWMutex
	reader := locktest.NewActor(t)
	reader.Do(rw.RLock)
	writer := locktest.Go(t, func() { nestLocks(&rw) }).Blocks()
	again := reader.Start(func() { nestLocks(rw.RLocker()) })
	r := in.await(synchronized.Deadlock)
	locktest.Equal(t, "the number of parties", len(r.Parties), 2)
	in.only(synchronized.RecursiveRead)
	rw.RUnlock()
	locktest.WaitAll(writer, again)
}

// A writer closes a cycle through each of two readers, and one of those gives up.
func TestG2_TheCycleThatLastsIsReported(t *testing.T) {
	for quitter := range 2 {
		t.Run(fmt.Sprint("reader ", quitter), func(t *testing.T) {
			in := diagnose(t, synchronized.Diagnostics{StallAfter: 40 * soon})
			var rw synchronized.RWMonitor
			var m synchronized.Mutex
			writer := locktest.NewActor(t)
			writer.Do(m.Lock)
			var readers [2]*locktest.Call
			var cancels [2]context.CancelFunc
			for i := range readers {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				cancels[i], readers[i] = cancel, locktest.Go(t, func() {
					rw.RLock()
					defer rw.RUnlock()
					_ = m.LockContext(ctx)
				}).Blocks()
			}
			write := writer.Start(func() { nestLocks(&rw) }).Blocks()
			cancels[quitter]()
			in.await(synchronized.Deadlock)
			cancels[1-quitter]()
			locktest.WaitAll(readers[0], readers[1], write)
		})
	}
}

func TestG2_ManyCyclesAtTheSameLinesMakeFewReports(t *testing.T) {
	const n, stall = 500, 200 * time.Millisecond
	in := diagnose(t, synchronized.Diagnostics{NoStalls: true, StallAfter: stall})
	locks := make([]synchronized.Mutex, n)
	start, stops := time.Now(), worldStops()
	var stuck sync.WaitGroup
	for i := range locks {
		stuck.Go(func() {
			locks[i].Lock()
			nestLocks(&locks[i])
		})
	}
	locktest.Until(t, "every cycle has been counted", func() bool {
		counted := 0
		for _, r := range in.of(synchronized.Deadlock) {
			counted += 1 + numberAfter(r.String(), "The same lines have made ")
		}
		return counted == n
	})
	// However slowly the goroutines start, a report covers a stall time's worth.
	most := int(time.Since(start)/stall) + 1
	if reports, stops := len(in.of()), int(worldStops()-stops); reports > most || stops > 3*most {
		t.Errorf("%d reports stopped the world %d times, want at most %d reports", reports, stops, most)
	}
	for i := range locks {
		locks[i].Unlock()
	}
	stuck.Wait()
}

func TestG3_ABusyLockIsNoDeadlock(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{Check: true, StallAfter: soon})
	var a, b synchronized.Mutex
	b.Lock()
	first := locktest.Go(t, func() { nestLocks(&a, &b) }).Blocks()
	second := locktest.Go(t, func() { nestLocks(&a) }).Blocks()
	locktest.Until(t, "the stall time has passed", func() bool { return len(in.of(synchronized.Stall)) > 0 })
	b.Unlock()
	locktest.WaitAll(first, second)
	in.wantNone(synchronized.Deadlock)
}

func TestG3_ADissolvedCycleIsNoDeadlock(t *testing.T) {
	const stall = 100 * time.Millisecond
	in := diagnose(t, synchronized.Diagnostics{NoStalls: true, StallAfter: stall})
	var a, b, clock synchronized.Mutex
	holder := locktest.NewActor(t)
	holder.Do(a.Lock)
	b.Lock()
	// The goroutine that closes the cycle goes on waiting, but for another holder.
	ctx, cancel := context.WithCancel(t.Context())
	start := time.Now()
	closed := make(chan *locktest.Call)
	go func() {
		locktest.Until(t, "a is wanted", func() bool { return synchronized.Inspect(&a).Entering == 1 })
		closer := holder.Start(func() { nestLocks(&b) }).Blocks()
		cancel()
		closed <- closer
	}()
	locktest.Is(t, a.LockContext(ctx), context.Canceled)
	inTime := time.Since(start) < stall
	closer := <-closed

	// A later cycle that does stand shows when the first one's time has passed.
	later := locktest.Go(t, func() {
		clock.Lock()
		nestLocks(&clock)
	})
	locktest.Until(t, "the later cycle is reported", func() bool {
		return slices.ContainsFunc(in.of(), func(r synchronized.Report) bool { return len(r.Parties) == 1 })
	})
	if inTime {
		in.only(synchronized.Deadlock)
	}
	b.Unlock()
	closer.Wait()
	a.Unlock()
	clock.Unlock()
	later.Wait()
}

func TestG3_HeavyLegalContention(t *testing.T) {
	for _, check := range []bool{false, true} {
		t.Run(fmt.Sprint("check=", check), func(t *testing.T) {
			leavesNothing(t)
			// With this stall time, any cycle at all would show.
			in := diagnose(t, synchronized.Diagnostics{Check: check, NoStalls: true, StallAfter: 1})
			locks := append(everyMonitorKind(8), new(acquiredKey))
			for _, l := range unsureLocks() {
				locks = append(locks, l)
			}
			locktest.Together(t, 24, func(i int) {
				random := rand.New(rand.NewPCG(1, uint64(i)))
				for range 150 {
					var held []sync.Locker
					for _, l := range locks {
						rw, shares := l.(interface{ RLocker() sync.Locker })
						switch n := random.IntN(8); {
						case n == 0 && shares:
							held = append(held, rw.RLocker())
						case n <= 1:
							held = append(held, l)
						}
					}
					nestLocks(append(held, yielder{})...)
				}
			})
			in.wantNone()
		})
	}
}

// A yielder is no lock, and lets other goroutines run.
type yielder struct{}

func (yielder) Lock()   { runtime.Gosched() }
func (yielder) Unlock() {}
