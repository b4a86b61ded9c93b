//go:build !explore

package lock

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	_ "github.com/go-synchronized/synchronized/internal/diag/waits" // A sleep needs an observer.
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A check must come however the barges are spread over goroutines and locks.
func TestEveryPatternOfBargesIsChecked(t *testing.T) {
	for _, stride := range []sys.ID{0, 1, 2, 16, 128} {
		locks, checks := [2]Patience{}, [2]int{}
		for i := range locks {
			locks[i].barges.Set(checkEvery)
			locks[i].firstCheck.Set(int64(-maxWait)) // A check is due.
		}
		const rounds = 400 * checkEvery
		for n, id := 0, sys.ID(1); n < rounds; n, id = n+1, id+stride {
			for i := range locks {
				if locks[i].CountBarge(id) {
					checks[i]++
				}
			}
		}
		// About 400 are expected, give or take 20.
		if min(checks[0], checks[1]) < 200 {
			t.Errorf("of %d barges at each of two locks, by goroutines %d apart, %v were checked", rounds, stride, checks)
		}
	}
}

func TestARepeatableRunIgnoresWhatWasCountedBefore(t *testing.T) {
	defer sys.Repeatable.Set(sys.Repeatable.Get())
	for _, repeatable := range []bool{false, true} {
		var p Patience
		p.barges.Set(checkEvery)
		p.firstCheck.Set(int64(-maxWait))
		untilCheck[1].Set(5)
		sys.Repeatable.Set(repeatable)
		locktest.Equal(t, "whether the barge is checked", p.CountBarge(1), repeatable)
	}
}

func TestBargesAskForNoCheckThatCouldNotSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Patience
		checked := func() (some bool) {
			for range 40 * checkEvery {
				some = p.CountBarge(1) || some
			}
			return some
		}
		checked() // The first barges are checked whatever the time.
		p.CheckOverdue()
		locktest.Equal(t, "whether one is checked while the clock stands still", checked(), true)
		time.Sleep(maxWait / 2)
		locktest.Equal(t, "whether one is checked too early", checked(), false)
		time.Sleep(maxWait / 2)
		locktest.Equal(t, "whether one is checked in time", checked(), true)
	})
}

func TestPatienceRunsOutByTimeOrByCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var since time.Duration
		for name, note := range map[string]func(*Patience){
			"NoteDefeat":   func(p *Patience) { p.NoteDefeat(since) },
			"CheckOverdue": (*Patience).CheckOverdue,
		} {
			var byTime, byCount Patience
			since = sys.Now()
			note(&byTime)
			locktest.Equal(t, "Starving after one "+name, byTime.Starving(), false)
			for range 2000 {
				note(&byCount)
			}
			locktest.Equal(t, "Starving after many a "+name, byCount.Starving(), true)
			time.Sleep(time.Millisecond)
			note(&byTime)
			locktest.Equal(t, "Starving after a late "+name, byTime.Starving(), true)
			time.Sleep(slowHold)
			byTime.Restart(since, 1)
			locktest.Equal(t, "Starving after a long waiter is served behind a slow hold", byTime.Starving(), true)
			afterShortWait, afterQuickHold := byTime, byTime
			afterQuickHold.Restart(since, 1)
			locktest.Equal(t, "Starving after a quick hold", afterQuickHold.Starving(), false)
			time.Sleep(slowHold)
			afterShortWait.Restart(sys.Now(), 1)
			locktest.Equal(t, "Starving after a short wait", afterShortWait.Starving(), false)
		}
	})
}

func TestATesterHasMorePatienceUnlessOthersAreInLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closes := func(entrants int, after time.Duration) bool {
			q, latch := new(queue), new(park.Latch)
			for range entrants {
				q.entrants.Push(latch, new(park.Waiter))
			}
			q.testers.count.Set(1)
			q.checkSuccessor(latch)
			time.Sleep(after)
			q.checkSuccessor(latch)
			return q.patience.Starving()
		}
		locktest.Equal(t, "whether the queue soon closes for a tester", closes(1, maxWait), false)
		locktest.Equal(t, "whether it does in the end", closes(1, testersWait), true)
		locktest.Equal(t, "whether it soon closes with an entrant behind that", closes(2, maxWait), true)
	})
}

func TestAQuickStreakOfTestersLeavesReleasesNothingToDo(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		const parties, rounds = 16, 50
		var l Lock
		arrived, served := 0, 0
		locktest.Together(t, parties, func(int) {
			for round := 1; round <= rounds; round++ {
				l.EnterMonitor()
				arrived++
				locktest.Is(t, l.Wait(t.Context(), Caller, nil, func() bool { return arrived >= round*parties }), nil)
				if l.signal()&wake != 0 {
					served++
				}
				l.ExitMonitor()
			}
		})
		if served > arrived/2 {
			t.Errorf("%d of %d releases had to serve the queue", served, arrived)
		}
	})
}

// A holder that leaves by Await makes no release that could count its pass of an entrant which is awake.
func TestAnAwaitCountsItsPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Lock
		var entrant park.Waiter
		ctx, cancel := context.WithCancel(t.Context())
		await := func(first func()) {
			l.EnterMonitor()
			defer l.ExitMonitor()
			first()
			locktest.Is(t, l.Wait(ctx, Caller, nil, func() bool { return false }), context.Canceled)
		}
		go await(func() {})
		synctest.Wait()
		go await(func() {
			latch := l.latch()
			l.queue().entrants.Push(latch, &entrant)
			l.unlatch(latch, l.queue())
		})
		synctest.Wait()

		latch := l.latch()
		passes := l.queue().patience.barges.Get()
		entrant.Leave()
		l.unlatch(latch, l.queue())
		cancel()
		locktest.Equal(t, "the passes that were counted", passes, 1)
	})
}

func TestQueuesPassOnlyBetweenClassesThatAgree(t *testing.T) {
	pools := map[*sys.Pool[queue]]uint64{}
	for _, p := range []Policy{{}, {Fair: true}, {Bias: BiasOff}, {Fair: true, Bias: BiasOff}, {Bias: BiasEager}} {
		c := newClass(p, watch.NewClass(1), nil)
		bits := c.bits.Get() & (fair | unbiasable)
		if other, shared := pools[c.freeQueues()]; shared && other != bits {
			t.Errorf("the queues of %+v pass to a class whose signal has %b", p, other)
		}
		pools[c.freeQueues()] = bits
	}
}

func TestOnlyTheWakerSleepsAtOnceForAnOverdueWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waker, other = 1, 2
		var p Patience
		p.waker.Set(waker)
		p.CheckOverdue()
		time.Sleep(maxWait)
		p.CheckOverdue()
		locktest.Equal(t, "how long the waker spins", p.opensWithin(waker), 0)
		locktest.Equal(t, "how long another spins", p.opensWithin(other), opening)
		time.Sleep(opening)
		p.CheckOverdue()
		locktest.Equal(t, "how long a late one spins", p.opensWithin(other), 0)
	})
}

func TestAReleaseNotesWhoWokeTheSuccessor(t *testing.T) {
	l, served := new(Lock), make(chan struct{})
	LockSlow(l)
	var entrants []*locktest.Call
	for range 2 { // The second keeps the queue in place.
		entrants = append(entrants, locktest.Go(t, func() {
			LockSlow(l)
			<-served
			l.Unlock(UnlockSlow)
		}).Blocks())
	}
	q := l.ownQueue()
	q.patience.waker.Set(0)
	l.Unlock(UnlockSlow)
	locktest.Equal(t, "the waker", sys.ID(q.patience.waker.Get()), sys.Self())
	close(served)
	locktest.WaitAll(entrants...)
}
