package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

// A cost is what a scenario took.
type cost struct {
	bytes   uint64
	steps   uint64 // edges of the wait graph that searches followed
	callers uint64 // the goroutines that it used
	// sweeps is no less than the number that ran. The clock decides that, and each
	// looks at every caller's wait, so the limits have to allow for them.
	sweeps uint64
}

func costOf(t *testing.T, grow growth, n int) cost {
	// A collection would shrink the stacks.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const heap, stacks, created = "/gc/heap/allocs:bytes", "/memory/classes/heap/stacks:bytes", "/sched/goroutines-created:goroutines"
	runtime.GC()
	runtime.GC() // The second one empties the pools.
	heapBefore, stacksBefore := metric(heap), metric(stacks)
	stacksAtPeak := stacksBefore
	g := &throng{t: t, peak: func() { stacksAtPeak = max(stacksAtPeak, metric(stacks)) }}
	g.settle()
	steps, goroutines := waits.Steps(), metric(created)
	grow(g, n)
	// Each sweep has a new goroutine, which the scenario didn't start.
	c := cost{steps: waits.Steps() - steps, callers: g.started + 1, sweeps: metric(created) - goroutines - g.started}
	runtime.GC() // This brings the count of allocations up to date.
	c.bytes = metric(heap) - heapBefore + stacksAtPeak - stacksBefore
	return c
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// A throng is a scenario's goroutines. It needs a process with one processor,
// where it can tell that they are blocked without the cost of a dump.
type throng struct {
	t       *testing.T
	peak    func() // for when the most goroutines are blocked
	all     sync.WaitGroup
	running atomic.Int64
	started uint64
}

func (g *throng) settle() {
	for runtime.Gosched(); metric("/sched/goroutines/runnable:goroutines") > 0; {
		runtime.Gosched()
	}
}

// start runs f(0) to f(n-1), each until it blocks.
func (g *throng) start(n int, f func(i int)) {
	for i := range n {
		g.started++
		g.running.Add(1)
		g.all.Go(func() {
			defer g.running.Add(-1)
			f(i)
		})
		g.settle()
	}
}

// finish checks that n goroutines are blocked, and that release ends them all.
func (g *throng) finish(n int, release func()) {
	locktest.Equal(g.t, "the number of blocked goroutines", g.running.Load(), int64(n))
	g.peak()
	release()
	g.all.Wait()
}

// A growth is a scenario of size n.
type growth func(g *throng, n int)

// chainOf has goroutine i hold lock i+1 and wait for lock i. They block from the
// front, so that each finds a chain ahead of it, or from the back.
func chainOf(newLock func() anyLock, fromTheFront bool) growth {
	return func(g *throng, n int) {
		locks, starts := make([]anyLock, n+1), make([]chan struct{}, n)
		for i := range locks {
			locks[i] = newLock()
		}
		for i := range starts {
			starts[i] = make(chan struct{})
		}
		locks[0].Lock()
		g.start(n, func(i int) {
			locks[i+1].Do(func() {
				<-starts[i]
				locks[i].Do(nothing)
			})
		})
		for i := range n {
			if !fromTheFront {
				i = n - 1 - i
			}
			close(starts[i])
			g.settle()
		}
		g.finish(n, locks[0].Unlock)
	}
}

// cycleOfMonitors has the caller close a chain into a cycle, and be its victim.
func cycleOfMonitors(g *throng, n int) {
	locks := make([]synchronized.Monitor, n+1)
	locks[0].Lock()
	g.start(n, func(i int) { locks[i+1].Do(func() { locks[i].Do(nothing) }) })
	locktest.Is(g.t, locks[n].LockContext(g.t.Context()), synchronized.ErrDeadlock)
	g.finish(n, locks[0].Unlock)
}

func entrantsOf(newLock func() anyLock) growth {
	return func(g *throng, n int) {
		l := newLock()
		l.Lock()
		g.start(n, func(int) { l.Do(nothing) })
		g.finish(n, l.Unlock)
	}
}

// cancelledEntrants leave from the back of the queue.
func cancelledEntrants(g *throng, n int) {
	var m synchronized.Mutex
	m.Lock()
	defer m.Unlock()
	contexts, cancels := make([]context.Context, n), make([]func(), n)
	for i := range n {
		contexts[i], cancels[i] = context.WithCancel(context.Background())
	}
	g.start(n, func(i int) { locktest.Is(g.t, m.LockContext(contexts[i]), context.Canceled) })
	g.finish(n, func() {
		for i := range n {
			cancels[n-1-i]()
			g.settle()
		}
	})
}

// readersOf has n readers inside, a writer behind them, and n readers behind it.
func readersOf(newLock func() anyLock) growth {
	return func(g *throng, n int) {
		rw, leave := newLock().(rwLock), make(chan struct{})
		g.start(n, func(int) { reading(rw, func() { <-leave }) })
		g.start(1, func(int) { rw.Do(nothing) })
		g.start(n, func(int) { reading(rw, nothing) })
		g.finish(2*n+1, func() { close(leave) })
	}
}

// writersBehindReaders has n readers inside and n writers queued.
func writersBehindReaders(newLock func() anyLock) growth {
	return func(g *throng, n int) {
		rw, leave := newLock().(rwLock), make(chan struct{})
		g.start(n, func(int) { reading(rw, func() { <-leave }) })
		g.start(n, func(int) { rw.Do(nothing) })
		g.finish(2*n, func() { close(leave) })
	}
}

// waitersOf wakes half of n waiters one by one, and then the rest together.
func waitersOf(g *throng, n int, l anyLock, wait, one, all func()) {
	g.start(n, func(int) { l.Do(wait) })
	g.finish(n, func() {
		repeat(n/2, func() {
			l.Do(one)
			g.settle()
		})
		l.Do(all)
	})
}

// awaiters arrive together. One by one, each would rightly have all the others
// check again, as it may have changed what they wait for.
func awaiters(g *throng, n int) {
	var m synchronized.Monitor
	ready := false
	m.Lock()
	g.start(n, func(int) {
		m.Do(func() { locktest.Is(g.t, m.Await(context.Background(), func() bool { return ready }), nil) })
	})
	m.Unlock()
	g.settle()
	g.finish(n, func() { m.Do(func() { ready = true }) })
}

func semaphoreQueue(g *throng, n int) {
	s := queued.NewSemaphore(1)
	s.TryAcquire(1)
	g.start(n, func(int) {
		locktest.Is(g.t, s.Acquire(context.Background(), 1), nil)
		s.Release(1)
	})
	g.finish(n, func() { s.Release(1) })
}

// holdsOf has the caller hold n locks, each with an entrant.
func holdsOf(newLock func() anyLock) growth {
	return func(g *throng, n int) {
		locks := make([]anyLock, n)
		for i := range locks {
			locks[i] = newLock()
			locks[i].Lock()
		}
		g.start(n, func(i int) { locks[i].Do(nothing) })
		g.finish(n, func() {
			for _, l := range locks {
				l.Unlock()
			}
		})
	}
}

// writesAmongKeys has a writer wait for a reader n/10 times, while 10n unrelated keys are held.
func writesAmongKeys(g *throng, n int) {
	var keyed synchronized.Keyed[int]
	for key := range 10 * n {
		release, _ := keyed.TryAcquire(key)
		defer release()
	}
	var rw synchronized.RWMutex
	repeat(n/10, func() {
		rw.RLock()
		g.start(1, func(int) { rw.Do(nothing) })
		g.finish(1, rw.RUnlock)
	})
}

func growths() map[string]growth {
	all := map[string]growth{
		"cycle of Monitors":  cycleOfMonitors,
		"cancelled entrants": cancelledEntrants,
		"Await":              awaiters,
		"Semaphore":          semaphoreQueue,
		"writes among keys":  writesAmongKeys,
		"wait set": func(g *throng, n int) {
			m := new(synchronized.Monitor)
			waitersOf(g, n, m, m.Wait, m.Notify, m.NotifyAll)
		},
		"Cond": func(g *throng, n int) {
			m := new(synchronized.Mutex)
			c := synchronized.NewCond(m)
			waitersOf(g, n, m, c.Wait, c.Signal, c.Broadcast)
		},
	}
	keyed, rwKeyed, lastKey := new(synchronized.Keyed[int]), new(synchronized.RWKeyed[int]), 0
	for name, newLock := range map[string]func() anyLock{
		"Mutex":     func() anyLock { return new(synchronized.Mutex) },
		"Monitor":   func() anyLock { return new(synchronized.Monitor) },
		"RWMutex":   func() anyLock { return new(synchronized.RWMutex) },
		"RWMonitor": func() anyLock { return new(synchronized.RWMonitor) },
		"object":    func() anyLock { return objectLock{new(int)} },
		"key":       func() anyLock { lastKey++; return keyLock[int]{keyed, lastKey} },
		"RWKeyed":   func() anyLock { lastKey++; return rwKeyLock[int]{rwKeyed, lastKey} },
	} {
		all[name+",chain from the front"] = chainOf(newLock, true)
		all[name+",chain from the back"] = chainOf(newLock, false)
		all[name+",entrants"] = entrantsOf(newLock)
		all[name+",holds"] = holdsOf(newLock)
		if _, ok := newLock().(rwLock); ok {
			all[name+",readers"] = readersOf(newLock)
			all[name+",writers behind readers"] = writersBehindReaders(newLock)
		}
	}
	return all
}

// Ten times the size may cost fifteen times as much, since tables and stacks
// grow by doubling. Each scenario has a process of its own, so that it reuses
// no stacks that another has left.
func TestA10_CostGrowsInProportion(t *testing.T) {
	const n, most = 100, 15
	// These are for each caller. A sweep copies its wait, and follows its edge twice.
	const stepsPerSweep, bytesPerSweep = 2, 2 << 10
	for name, grow := range growths() {
		for _, check := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,Check=%v", name, check), func(t *testing.T) {
				if testing.Short() && !locktest.InChild(t) {
					t.Skip("it is the same run at every -cpu")
				}
				output, _ := locktest.Isolated(t, func() {
					at := func(size int) cost {
						diagnose(t, synchronized.Diagnostics{Check: check, StallAfter: never})
						return costOf(t, grow, size)
					}
					at(n / 10) // pays for what the process does once
					small, large := at(n), at(10*n)
					t.Logf("%+v at size %d, and %+v at %d", small, n, large, 10*n)
					if large.bytes > most*small.bytes+large.callers*large.sweeps*bytesPerSweep {
						t.Errorf("ten times the size took %d times the bytes", large.bytes/small.bytes)
					}
					if limit := large.callers * (large.sweeps + 1) * stepsPerSweep; large.steps > limit {
						t.Errorf("the searches followed %d edges, want at most %d", large.steps, limit)
					}
				}, "GOMAXPROCS=1", "GODEBUG=adaptivestackstart=0")
				t.Log(output)
			})
		}
	}
}

// In a bubble each sleeper looks for a cycle itself, and must not walk the whole chain.
// The test has a process of its own, since a sweep that an earlier test asked for would add
// its steps to the count.
func TestA10_AChainInABubbleGrowsInProportion(t *testing.T) {
	locktest.Isolated(t, func() { synctest.Test(t, chainInABubble) })
}

func chainInABubble(t *testing.T) {
	const n, stepsPerWait = 1000, 4
	diagnose(t, synchronized.Diagnostics{})
	locks, before := make([]synchronized.Monitor, n+1), waits.Steps()
	var all sync.WaitGroup
	locks[0].Lock()
	for i := range n {
		all.Go(func() { locks[i+1].Do(func() { locktest.Is(t, locks[i].DoContext(t.Context(), succeed), nil) }) })
		synctest.Wait()
	}
	if steps := waits.Steps() - before; steps > n*stepsPerWait {
		t.Errorf("the searches followed %d edges", steps)
	}
	wantDeadlock(t, locks[n].LockContext(t.Context()))
	locks[0].Unlock()
	all.Wait()
}

// The middle of a chain gives up, and closes a cycle that an old shortcut would skip.
func TestG1_ACycleInABubbleAfterItsChainHasBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		diagnose(t, synchronized.Diagnostics{})
		const n, middle = 8, 3
		locks := make([]synchronized.Monitor, n+1)
		ctx, giveUp := context.WithCancel(t.Context())
		var all sync.WaitGroup
		locks[0].Lock()
		for i := range n {
			all.Go(func() {
				locks[i+1].Do(func() {
					if i != middle {
						locktest.Is(t, locks[i].DoContext(t.Context(), succeed), nil)
						return
					}
					locktest.Is(t, locks[i].LockContext(ctx), context.Canceled)
					wantDeadlock(t, locks[n].LockContext(t.Context()))
				})
			})
			synctest.Wait()
		}
		giveUp()
		synctest.Wait()
		locktest.Equal(t, "the holds at the end of the chain", synchronized.Inspect(&locks[n]).Holds, 0)
		locks[0].Unlock()
		all.Wait()
	})
}

// A search that was cut short to save time would miss this.
func TestG2_ALongCycleOfMutexesIsFound(t *testing.T) {
	const n = 500
	in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
	locks := make([]synchronized.Mutex, n)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var holding, all sync.WaitGroup
	holding.Add(n)
	for i := range n {
		all.Go(func() {
			locks[i].Do(func() {
				holding.Done()
				holding.Wait()
				if err := locks[(i+1)%n].DoContext(ctx, func() error { return nil }); err != nil && !errors.Is(err, context.Canceled) {
					t.Errorf("a call failed with %v", err)
				}
			})
		})
	}
	locktest.Equal(t, "the number of parties", len(in.await(synchronized.Deadlock).Parties), n)
	cancel()
	all.Wait()
}
