//go:build !explore

package lock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// withStillClock runs f from no pressure, and where only time.Sleep lowers it.
func withStillClock(t *testing.T, f func(t *testing.T)) {
	if settings.Env.NoBias {
		t.Skip("nothing is earned with bias=0")
	}
	synctest.Test(t, func(t *testing.T) {
		reset := func() {
			biasMode.losses.Store(0)
			biasMode.level.Store(0)
			biasMode.batchEnded.Store(uint64(sys.Now()))
		}
		reset()
		defer reset()
		f(t)
	})
}

// earnBias returns how many acquisitions a new lock of class c needs.
func earnBias(c *Class, id sys.ID) (l *Lock, streak int) {
	l = new(Lock)
	l.SetClass(c)
	for ; !l.load().Is(mark.Biased); streak++ {
		l.Try(id, Monitor)
		l.Release(id, Monitor)
	}
	return l, streak
}

func TestFastLossesMakeEveryLockWaitLonger(t *testing.T) {
	withStillClock(t, func(t *testing.T) {
		c := NewClass(Policy{})
		_, usual := earnBias(c, 1)
		for range 2 {
			biasMode.endBatch()
		}
		if _, pressed := earnBias(c, 1); pressed < 3*usual {
			t.Errorf("under pressure a bias took %d acquisitions, and %d without", pressed, usual)
		}
		time.Sleep(2 * lossPeriod)
		_, later := earnBias(c, 1)
		locktest.Equal(t, "the streak once the pressure has passed", later, usual)
	})
}

func TestASweepOverEarnedBiasesSharesAFence(t *testing.T) {
	withStillClock(t, func(t *testing.T) {
		const owner, sweeper sys.ID = 1, 2
		c := NewClass(Policy{})
		locks := make([]*Lock, 50)
		for i := range locks {
			locks[i], _ = earnBias(c, owner)
		}
		held, _ := earnBias(c, owner)
		busy, _ := earnBias(c, owner)
		held.Try(owner, Monitor)
		biasMode.endBatch()

		for _, l := range locks {
			locktest.Equal(t, "the sweeper's visit", l.Try(sweeper, Monitor) && l.Release(sweeper, Monitor), true)
		}
		locktest.Equal(t, "fences", biasMode.losses.Load(), 1)
		locktest.Equal(t, "entering a held lock whose bias has lapsed", held.Try(sweeper, Monitor), false)
		locktest.Equal(t, "its holder's holds", held.Holds(owner), 1)
		locktest.Equal(t, "fences, with the held lock's own", biasMode.losses.Load(), 2)

		busy.Try(owner, Monitor)
		locktest.Equal(t, "a bias in use is renewed", busy.record.Load().current(), true)
	})
}

func TestASpinnersHintsDontStarveTheSuccessor(t *testing.T) {
	const looper, successor sys.ID = 1, 2
	l := new(Lock)
	l.Try(looper, Monitor)
	// This successor is never given a processor.
	w := park.NewWaiter(successor, sys.Shared)
	q := l.latch()
	admit(q, w)
	l.settle(q, 0)
	q.Unlock()
	for overtakes := 0; l.Release(looper, Monitor) && l.Try(looper, Monitor); overtakes++ {
		if overtakes == 100_000 {
			t.Fatal("the lock was never handed over")
		}
		l.word.Store(uint64(l.load() | mark.Wake))
	}
	locktest.Equal(t, "the holder", l.Holder(), successor)
}
