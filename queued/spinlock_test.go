package queued_test

import (
	"runtime"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

// wantExclusion counts under a lock. Under -race it also checks the lock's edge.
func wantExclusion(t *testing.T, lock, unlock func()) {
	const workers, rounds = 4, 2000
	count := 0
	locktest.Together(t, workers, func(int) {
		for range rounds {
			lock()
			n := count
			if n%16 == 0 {
				runtime.Gosched()
			}
			count = n + 1
			unlock()
		}
	})
	locktest.Equal(t, "the count", count, workers*rounds)
}

func TestSpinLockExcludes(t *testing.T) {
	var l queued.SpinLock
	wantExclusion(t, l.Lock, l.Unlock)
}

func TestSpinLockFollowsAMutexsRules(t *testing.T) {
	var l queued.SpinLock
	locktest.Panics(t, synchronized.ErrNotOwner, l.Unlock)
	locktest.Equal(t, "TryLock", l.TryLock(), true)
	locktest.Equal(t, "the holder's TryLock", l.TryLock(), false)
	locktest.Elsewhere(t, l.Unlock)
	locktest.Equal(t, "TryLock", l.TryLock(), true)
}
