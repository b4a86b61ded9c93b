package conformance_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// These check whose turn it is when several goroutines are woken at once.

// untilStill returns once every goroutine that locktest started is blocked, on
// any kind of lock or on a channel. One dump shows them all at one moment, so
// none of them is on its way to wake another.
func untilStill(t *testing.T) {
	t.Helper()
	buf := make([]byte, 1<<14)
	locktest.Until(t, "every goroutine is blocked", func() bool {
		runtime.Gosched()
		n := runtime.Stack(buf, true)
		for ; n == len(buf); n = runtime.Stack(buf, true) {
			buf = make([]byte, 4*n)
		}
		for trace := range strings.SplitSeq(string(buf[:n]), "\n\n") {
			_, status, _ := strings.Cut(trace, "[")
			blocked := strings.HasPrefix(status, "sync.") || strings.HasPrefix(status, "chan ") || strings.HasPrefix(status, "select")
			if !blocked && strings.Contains(trace, "locktest.spawn") {
				return false
			}
		}
		return true
	})
}

// lineUp has n goroutines wait on c, one after another. Each adds its number to
// order when it is back.
func lineUp(t *testing.T, c *synchronized.Cond, n int, order *[]int) (waiters []*locktest.Call) {
	for i := range n {
		inside := make(chan struct{})
		w := locktest.Go(t, func() {
			c.L.Lock()
			defer c.L.Unlock()
			close(inside)
			c.Wait()
			*order = append(*order, i)
		})
		<-inside
		waiters = append(waiters, w.Blocks())
	}
	return waiters
}

// heldAndNot calls test with a way to run a function under l, and then without it.
func heldAndNot(l sync.Locker, test func(how string, around func(func()))) {
	test("with the lock", func(f func()) {
		l.Lock()
		defer l.Unlock()
		f()
	})
	test("without the lock", func(f func()) { f() })
}

func orderAfterBroadcast(t *testing.T, l sync.Locker, around func(func())) string {
	var order []int
	c := synchronized.NewCond(l)
	waiters := lineUp(t, c, 5, &order)
	around(c.Broadcast)
	locktest.WaitAll(waiters...)
	return fmt.Sprint(order)
}

// condKnows is false for an adapter, which to a Cond is any other Locker.
func condKnows(l anyLock) bool {
	switch l.(type) {
	case anyMutex, *synchronized.Monitor, *synchronized.RWMonitor:
		return true
	}
	return false
}

func TestD3_BroadcastResumesTheOldestFirst(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, _ subject) {
		if condKnows(l) {
			heldAndNot(l, func(how string, around func(func())) {
				locktest.Equal(t, "the order after a Broadcast "+how, orderAfterBroadcast(t, l, around), "[0 1 2 3 4]")
			})
		}
	})
}

// Any other lock has no queue to put the waiters in, so they race for it. On one
// processor they finish in order, unless one is preempted on the way.
func TestD3_BroadcastWakesTheOldestFirstOnAnyLock(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	orders := map[string]int{}
	for range 21 {
		orders[orderAfterBroadcast(t, new(sync.Mutex), func(f func()) { f() })]++
	}
	for order, n := range orders {
		if n > orders["[0 1 2 3 4]"] {
			t.Errorf("%s is commoner than the order of arrival: %v", order, orders)
		}
	}
}

// wakingAll calls test with a lock and a way to wait on it and to wake all, for a Cond and a Monitor.
// It leaves them one processor.
func wakingAll(t *testing.T, test func(t *testing.T, l sync.Locker, wait, wakeAll func())) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	c, m := synchronized.NewCond(new(synchronized.Mutex)), new(synchronized.Monitor)
	t.Run("Cond", func(t *testing.T) { test(t, c.L, c.Wait, c.Broadcast) })
	t.Run("Monitor", func(t *testing.T) { test(t, m, m.Wait, m.NotifyAll) })
}

// beSlow keeps the processor for longer than a file's step may take.
func beSlow() {
	for start := time.Now(); time.Since(start) < 200*time.Microsecond; {
	}
}

// If the oldest is slow, the others are all woken at once. A long file starts at the back of the run queue.
func TestD3_BroadcastResumesTheOldestFirstWhoeverIsAwake(t *testing.T) {
	for _, n := range []int{6, 20} {
		t.Run(fmt.Sprint(n, " quick"), func(t *testing.T) { resumeInOrder(t, n, nothing) })
		t.Run(fmt.Sprint(n, " slow"), func(t *testing.T) { resumeInOrder(t, n, beSlow) })
	}
}

func resumeInOrder(t *testing.T, n int, oldest func()) {
	wakingAll(t, func(t *testing.T, l sync.Locker, wait, wakeAll func()) {
		var order []int
		var all sync.WaitGroup // Waking anyone as each one ends would change who runs next.
		for i := range n {
			inside := make(chan struct{})
			all.Go(func() {
				l.Lock()
				defer l.Unlock()
				close(inside)
				wait()
				order = append(order, i)
				if i == 0 {
					oldest()
				}
			})
			<-inside
		}
		l.Lock()
		wakeAll()
		l.Unlock()
		all.Wait()
		if len(order) != n || !slices.IsSorted(order) {
			t.Errorf("%d waiters resumed in the order %v", n, order)
		}
	})
}

// The second broadcast's waiters pass an entrant. Two of them wait again, and a third broadcasts,
// which sends the last two to the entry queue along with those.
func TestD3_ALaterBroadcastKeepsTheOrderOfAnEarlierOne(t *testing.T) {
	const waiters = 5
	wakingAll(t, func(t *testing.T, l sync.Locker, wait, wakeAll func()) {
		var order []int
		var waits atomic.Int32
		var all sync.WaitGroup
		for i := range waiters {
			all.Go(func() {
				l.Lock()
				defer l.Unlock()
				for range 2 {
					waits.Add(1)
					wait()
				}
				order = append(order, i)
				if len(order) < 3 {
					wait()
				} else if len(order) == 3 {
					wakeAll()
				}
			})
			locktest.Until(t, "it is waiting", func() bool { return int(waits.Load()) > i })
		}
		l.Lock()
		wakeAll()
		l.Unlock()
		locktest.Until(t, "all are waiting again", func() bool { return waits.Load() == 2*waiters })
		l.Lock()
		entrant := locktest.Go(t, func() { l.Lock(); defer l.Unlock() }).Blocks()
		l.Unlock()
		l.Lock()
		wakeAll()
		l.Unlock()
		all.Wait()
		entrant.Wait()
		locktest.Equal(t, "the order", fmt.Sprint(order), "[0 1 2 3 4]")
	})
}

// The first party to be let through in each round pauses, which may move the others to the entry queue.
func TestA10_ManyBroadcastsInARowWakeEachWaiterAFewTimes(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	for name, pause := range map[string]func(){"quick": nothing, "slow": beSlow, "yielding": runtime.Gosched} {
		t.Run(name, func(t *testing.T) { broadcastInARow(t, pause) })
	}
}

func broadcastInARow(t *testing.T, pause func()) {
	const parties, rounds = 200, 10
	wakingAll(t, func(t *testing.T, l sync.Locker, wait, wakeAll func()) {
		arrived, waits, paused := 0, 0, 0
		var all sync.WaitGroup
		for range parties {
			all.Go(func() {
				for round := 1; round <= rounds; round++ {
					l.Lock()
					arrived++
					wakeAll()
					last := arrived == round*parties
					for ; arrived < round*parties; waits++ {
						wait()
					}
					if !last && paused < round {
						paused = round
						pause()
					}
					l.Unlock()
				}
			})
		}
		all.Wait()
		if each := waits / arrived; each > parties/8 {
			t.Errorf("each arrival cost %d waits", each)
		}
	})
}

func TestA10_AwaitersThatTakeTurnsPassAnIdleCrowd(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const crowd, turns = 100, 2000
	var m synchronized.Monitor
	var all sync.WaitGroup
	turn, tests := 0, 0
	await := func(ready func() bool) { locktest.Is(t, m.Await(t.Context(), ready), nil) }
	for range crowd {
		all.Go(func() { m.Do(func() { await(func() bool { tests++; return turn == turns }) }) })
	}
	locktest.Until(t, "the crowd waits", func() bool { return synchronized.Inspect(&m).Waiting == crowd })
	locktest.Together(t, 2, func(me int) {
		repeat(turns/2, func() {
			m.Do(func() {
				await(func() bool { return turn%2 == me })
				turn++
			})
		})
	})
	all.Wait()
	if each := tests / turns; each > crowd/4 {
		t.Errorf("each turn had %d of the crowd test", each)
	}
}

// arriveTogether lets n goroutines run section under m, once all of them have queued for it.
func arriveTogether(t *testing.T, m *synchronized.Monitor, n int, section func()) *sync.WaitGroup {
	all := new(sync.WaitGroup)
	m.Do(func() {
		for range n {
			all.Go(func() { m.Do(section) })
		}
		locktest.Until(t, "all have queued", func() bool { return synchronized.Inspect(m).Entering == n })
	})
	return all
}

func TestA10_AwaitersThatGoInTheirOrderTestAFewTimes(t *testing.T) {
	const parties = 3000
	var m synchronized.Monitor
	next, turn, tests := 0, -1, 0
	all := arriveTogether(t, &m, parties, func() {
		mine := next
		next++
		locktest.Is(t, m.Await(t.Context(), func() bool { tests++; return turn == mine }), nil)
		turn++
	})
	locktest.Until(t, "all wait", func() bool { return synchronized.Inspect(&m).Waiting == parties })
	m.Do(func() { turn = 0 })
	all.Wait()
	if each := tests / parties; each > 8 {
		t.Errorf("each awaiter tested %d times", each)
	}
}

// Each arrival's wait is a release, and so a reason for those before it to test again.
func TestA10_AwaitersThatArriveTogetherTestAFewTimes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const parties = 400
	var m synchronized.Monitor
	arrived, tests := 0, 0
	all := arriveTogether(t, &m, parties, func() {
		arrived++
		locktest.Is(t, m.Await(t.Context(), func() bool { tests++; return arrived == parties }), nil)
	})
	all.Wait()
	if tests > 3*parties {
		t.Errorf("%d awaiters tested %d times", parties, tests)
	}
}

// Each party has to test as it arrives, and once more when all have.
func TestA10_AwaitersAtABarrierSeldomTestTooEarly(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const parties, rounds = 16, 500
	var m synchronized.Monitor
	arrived, tests := 0, 0
	locktest.Together(t, parties, func(int) {
		for round := 1; round <= rounds; round++ {
			m.Do(func() {
				arrived++
				locktest.Is(t, m.Await(t.Context(), func() bool { tests++; return arrived >= round*parties }), nil)
			})
		}
	})
	if tests > arrived*5/2 {
		t.Errorf("%d arrivals made %d tests", arrived, tests)
	}
}

// In a streak of quick turns, awaiters are stirred before it is known whether the turn will change anything.
func TestB7_AwaitersFallQuietWhenABarrierStops(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		const parties, rounds = 50, 20
		var m synchronized.Monitor
		arrived, open, idleTests := 0, false, 0
		for range parties {
			go m.Do(func() {
				for round := 1; round <= rounds; round++ {
					arrived++
					locktest.Is(t, m.Await(t.Context(), func() bool { return arrived >= round*parties }), nil)
					m.Unlock()
					m.Lock()
				}
				locktest.Is(t, m.Await(t.Context(), func() bool { idleTests++; return open }), nil)
			})
		}
		synctest.Wait()
		m.Do(func() {
			if idleTests > 6*parties {
				t.Errorf("%d idle awaiters tested %d times", parties, idleTests)
			}
			open = true
		})
	})
}

// Each waiter wakes another goroutine, which takes the place of the next waiter on the processor.
func TestA10_ABroadcastsWaitersNeedOnlyAFewRoundsOfTheScheduler(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	const waiters = 60
	wakingAll(t, func(t *testing.T, l sync.Locker, wait, wakeAll func()) {
		var all sync.WaitGroup
		var waiting atomic.Int32
		for range waiters {
			all.Go(func() {
				l.Lock()
				waiting.Add(1)
				wait()
				waiting.Add(-1)
				l.Unlock()
				all.Go(func() {})
			})
		}
		locktest.Until(t, "all are waiting", func() bool { return waiting.Load() == waiters })
		rounds := countRounds(&all, &waiting)
		l.Lock()
		wakeAll()
		l.Unlock()
		all.Wait()
		if n := rounds.Load(); n > waiters/2 {
			t.Errorf("%d waiters took %d rounds", waiters, n)
		}
	})
}

// countRounds counts the scheduler's rounds until waiting is 0. It does so by a task in all that is always
// ready, and that makes each round slow.
func countRounds(all *sync.WaitGroup, waiting *atomic.Int32) *atomic.Int32 {
	var rounds atomic.Int32
	var round func()
	round = func() {
		beSlow()
		if waiting.Load() > 0 {
			rounds.Add(1)
			all.Go(round)
			all.Go(func() {}) // This sends the next round to the back of the run queue.
		}
	}
	all.Go(round)
	return &rounds
}

// awaitInLine returns once n goroutines have tested *ready in vain, so that the next release will queue them.
// Each calls inside when it is true, and outside once it has left m.
func awaitInLine(t *testing.T, m *synchronized.Monitor, n int, ready *bool, all *sync.WaitGroup, inside, outside func()) {
	for range n {
		all.Go(func() {
			m.Do(func() {
				locktest.Is(t, m.Await(t.Context(), func() bool { return *ready }), nil)
				inside()
			})
			outside()
		})
	}
	allWait := func() bool { return synchronized.Inspect(m).Waiting == n }
	locktest.Until(t, "all wait", allWait)
	m.Do(nothing)
	locktest.Until(t, "all wait again", allWait)
}

func TestA10_AwaitersNeedOnlyAFewRoundsOfTheScheduler(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const awaiters = 100
	var m synchronized.Monitor
	var all sync.WaitGroup
	var waiting atomic.Int32
	waiting.Store(awaiters)
	ready := false
	awaitInLine(t, &m, awaiters, &ready, &all, func() { waiting.Add(-1) }, func() { all.Go(nothing) })
	rounds := countRounds(&all, &waiting)
	m.Do(func() { ready = true })
	all.Wait()
	if n := rounds.Load(); n > awaiters/2 {
		t.Errorf("%d awaiters took %d rounds", awaiters, n)
	}
}

// The runtime counts one in eight of the times that a goroutine comes to run.
func TestA10_AwaitersWithSlowHoldsAreEachWokenAFewTimes(t *testing.T) {
	runs := func() (n uint64) {
		sample := []metrics.Sample{{Name: "/sched/latencies:seconds"}}
		metrics.Read(sample)
		for _, count := range sample[0].Value.Float64Histogram().Counts {
			n += 8 * count
		}
		return n
	}
	const awaiters = 400
	var m synchronized.Monitor
	var all sync.WaitGroup
	ready := false
	awaitInLine(t, &m, awaiters, &ready, &all, func() { beSlow(); runtime.Gosched() }, nothing)
	before := runs()
	m.Do(func() { ready = true })
	all.Wait()
	if each := (runs() - before) / awaiters; each > awaiters/16 {
		t.Errorf("each awaiter ran %d times", each)
	}
}

// The awaiter is first in line, and can't run while the barger has the one processor.
func TestA4_AnEntrantBehindAnAwaiterIsNotOvertakenForLong(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const limit = 50_000
	synctest.Test(t, func(t *testing.T) {
		var m synchronized.Monitor
		served, barges := false, 0
		go m.Do(func() { locktest.Is(t, m.Await(t.Context(), func() bool { return served }), nil) })
		synctest.Wait()
		m.Do(nothing)
		synctest.Wait()
		m.Do(nothing)
		m.Lock()
		go func() { _ = m.DoContext(t.Context(), func() error { served = true; return nil }) }()
		synctest.Wait()
		for ; !served && barges < limit; barges++ {
			m.Unlock()
			m.Lock()
		}
		m.Unlock()
		synctest.Wait()
		if barges >= limit {
			t.Errorf("an entrant was overtaken %d times", barges)
		}
	})
}

// waitTogether returns once n goroutines are in wait. Each calls then when it has l back.
func waitTogether(t *testing.T, l sync.Locker, n int32, wait, then func()) *sync.WaitGroup {
	all := new(sync.WaitGroup)
	var waiting atomic.Int32
	for range n {
		all.Go(func() {
			l.Lock()
			defer l.Unlock()
			waiting.Add(1)
			wait()
			then()
		})
	}
	locktest.Until(t, "all are waiting", func() bool { return waiting.Load() == n })
	return all
}

// A preemption can upset any one round.
func TestA10_ALongFileStartsBehindThoseWhoAreReady(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	const rounds, waiters = 21, 20
	wakingAll(t, func(t *testing.T, l sync.Locker, wait, wakeAll func()) {
		overtaken := 0
		for range rounds {
			var anyBack atomic.Bool
			all := waitTogether(t, l, waiters, wait, func() { anyBack.Store(true) })
			l.Lock()
			all.Go(func() {
				if anyBack.Load() {
					overtaken++
				}
			})
			wakeAll()
			l.Unlock()
			all.Wait()
		}
		if overtaken > rounds/2 {
			t.Errorf("a file ran ahead of a goroutine that was ready in %d of %d rounds", overtaken, rounds)
		}
	})
}

// The first half of a crowd waits again, and the next one wakes those. If they ran only after the rest of
// the crowd, all of it could come to test for every change. A preemption can upset any one round.
func TestA10_ALongFileThatPassesAnotherRunsBeforeIt(t *testing.T) {
	if sys.Race {
		t.Skip("the race detector shuffles the run queue")
	}
	const rounds, crowd = 21, 20
	wakingAll(t, func(t *testing.T, l sync.Locker, wait, wakeAll func()) {
		passed := 0
		for range rounds {
			back := 0
			all := waitTogether(t, l, crowd, wait, func() {
				back++
				if back == crowd/2 {
					wakeAll()
				} else if back < crowd/2 {
					first := back == 1
					wait()
					if first && back == crowd/2 {
						passed++
					}
				}
			})
			l.Lock()
			wakeAll()
			l.Unlock()
			all.Wait()
		}
		if passed <= rounds/2 {
			t.Errorf("the later file went first in only %d of %d rounds", passed, rounds)
		}
	})
}

func TestTheWaitersOfAFileAreOfferedToOtherProcessors(t *testing.T) {
	defer sys.CountProcessors()
	wakingAll(t, wantCouriers)
}

// In a fair class the waiters go through the entry queue, where each is woken by the last one's release.
func TestWaitersInTheEntryQueueAreOfferedToOtherProcessors(t *testing.T) {
	m := new(synchronized.Monitor)
	m.SetClass(synchronized.NewClass("", synchronized.ClassOptions{Fair: true}))
	wantCouriers(t, m, m.Wait, m.NotifyAll)
}

// wantCouriers runs a barrier. Even where they never pay, two couriers are tried for one wake-up in 64,
// and each round has seven.
func wantCouriers(t *testing.T, l sync.Locker, wait, wakeAll func()) {
	defer sys.CountProcessors()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	sys.CountProcessors()
	if sys.Race || !sys.CanSpin() {
		t.Skip("there are no couriers here")
	}
	started := func() uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	const parties, rounds = 8, 6400
	arrived, before := 0, started()
	locktest.Together(t, parties, func(int) {
		for round := 1; round <= rounds; round++ {
			l.Lock()
			arrived++
			if arrived == round*parties {
				wakeAll()
			}
			for arrived < round*parties {
				wait()
			}
			l.Unlock()
			runtime.Gosched() // This lets the last couriers run.
		}
	})
	if n := started() - before; n < rounds/16 {
		t.Errorf("%d rounds started only %d goroutines", rounds, n)
	}
}

// With one processor, the signaller asks for the lock before a waiter can run.
func TestD3_SignalledWaiterQueuesAtOnceOnAFairLock(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const entrant, signaller = -1, 9
	each(t, func(t *testing.T, l anyLock, s subject) {
		if !s.fair || !condKnows(l) {
			return
		}
		c := synchronized.NewCond(l)
		for name, wake := range map[string]func(){"Broadcast": c.Broadcast, "Signal": func() { repeat(3, c.Signal) }} {
			heldAndNot(l, func(how string, around func(func())) {
				var order []int
				calls := lineUp(t, c, 3, &order)
				around(wake)
				l.Do(func() { order = append(order, signaller) })
				locktest.WaitAll(calls...)
				locktest.Equal(t, "the order after "+name+" "+how, fmt.Sprint(order), "[0 1 2 9]")
			})

			// They don't pass an entrant that came before the signal.
			var order []int
			calls := lineUp(t, c, 3, &order)
			l.Do(func() {
				calls = append(calls, locktest.Go(t, func() { l.Do(func() { order = append(order, entrant) }) }).Blocks())
				wake()
			})
			l.Do(func() { order = append(order, signaller) })
			locktest.WaitAll(calls...)
			locktest.Equal(t, "the order after an entrant and "+name, fmt.Sprint(order), "[-1 0 1 2 9]")
		}
	})
}

func TestE1_WaitingReadersEnterTogetherBeforeTheNextWriter(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		if s.fair {
			return
		}
		for _, queue := range []string{"rwr", "wrr", "rwrwr"} {
			var readers, writers atomic.Int32
			var calls []*locktest.Call
			leave := make(chan struct{})
			rw.Lock()
			for _, side := range queue {
				calls = append(calls, locktest.Go(t, func() {
					if side == 'w' {
						rw.Do(func() { writers.Add(1) })
						return
					}
					reading(rw, func() {
						readers.Add(1)
						<-leave
					})
				}).Blocks())
			}
			rw.Unlock()
			untilStill(t)
			if r, w := int(readers.Load()), writers.Load(); r != strings.Count(queue, "r") || w != 0 {
				t.Errorf("of the queue %s, %d readers are inside, and %d writers went before them", queue, r, w)
			} else {
				wantReadable(t, rw, false)
			}
			close(leave)
			locktest.WaitAll(calls...)
		}
	})
}

type classedRW interface {
	rwLock
	SetClass(*synchronized.Class)
}

// The writer waits first for another writer, and then for a reader.
func TestStatsCountAWriterOnce(t *testing.T) {
	for _, fair := range []bool{false, true} {
		for _, rw := range []classedRW{new(synchronized.RWMutex), new(synchronized.RWMonitor), crowdedRWKey(t, 0)} {
			c := synchronized.NewClass("counted", synchronized.ClassOptions{Fair: fair})
			rw.SetClass(c)
			leave := make(chan struct{})
			rw.Lock()
			reader := locktest.Go(t, func() { reading(rw, func() { <-leave }) }).Blocks()
			writer := locktest.Go(t, func() { rw.Do(nothing) }).Blocks()
			rw.Unlock()
			untilStill(t)
			close(leave)
			locktest.WaitAll(reader, writer)
			locktest.Equal(t, fmt.Sprintf("Waits of a %T with Fair %v", rw, fair), c.Stats().Waits, 2)
		}
	}
}
