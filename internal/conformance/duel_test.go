package conformance_test

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// These aim two cores at the few instructions between a plain store and the
// load after it, where a missing fence would show.

// spinUntil stays on its core for a while, as the other side may be on another.
func spinUntil(happened func() bool) {
	for i := 0; !happened(); i++ {
		if i > 2000 {
			runtime.Gosched()
		}
	}
}

func dally(steps int) {
	for range steps {
		runtime.KeepAlive(steps)
	}
}

// duel calls home for round after round, and returns their number. When home
// calls challenge, a second goroutine starts on f.
func duel(t *testing.T, home func(challenge func(f func()) (ended func() bool))) (rounds uint64) {
	var next atomic.Pointer[func()]
	var stop atomic.Bool
	away := locktest.Go(t, func() {
		for !stop.Load() {
			spinUntil(func() bool { return next.Load() != nil || stop.Load() })
			if f := next.Load(); f != nil {
				(*f)()
				next.Store(nil)
			}
		}
	})
	defer stop.Store(true)
	ended := func() bool { return next.Load() == nil }
	for timeLeft := stressFor(100 * time.Millisecond); rounds == 0 || timeLeft() && !t.Failed(); rounds++ {
		home(func(f func()) func() bool {
			next.Store(&f)
			return ended
		})
		locktest.Until(t, "the challenger gets in", ended)
	}
	stop.Store(true)
	away.Wait()
	return rounds
}

// hammer takes a lock by its fastest path until ended, and returns how often.
func hammer(l anyLock, count *int, ended func() bool) (n int) {
	for ; !ended(); n++ {
		l.Lock()
		*count++
		l.Unlock()
		if n%1024 == 1023 {
			runtime.Gosched()
		}
	}
	return n
}

// intrude takes a lock once, and checks that nobody else is inside.
func intrude(t *testing.T, l anyLock, count *int) {
	l.Lock()
	before := *count
	dally(100)
	if *count != before {
		t.Error("the lock had two holders")
	}
	*count++
	l.Unlock()
}

func TestStressRevocation(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		const never = 1 << 30
		c := synchronized.NewClass("duel", synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: never, RevokeThreshold: never})
		rounds := duel(t, func(challenge func(func()) func() bool) {
			lock.ForgiveFences()
			l, count := make(c), 0
			l.Do(nothing)
			n := hammer(l, &count, challenge(func() { intrude(t, l, &count) }))
			locktest.Equal(t, "the count", count, n+1)
		})
		t.Logf("%d revocations", rounds)
		locktest.Equal(t, "Revocations", c.Stats().Revocations, rounds)
	})
}

// The bias that is taken over lapses because of another lock's revocation.
func TestStressBulkRebias(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		rounds := duel(t, func(challenge func(func()) func() bool) {
			c := synchronized.NewClass("duel", synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: 1})
			lock.ForgiveFences()
			l, trigger, count := make(c), make(c), 0
			l.Do(nothing)
			trigger.Do(nothing)
			n := hammer(l, &count, challenge(func() {
				trigger.Do(nothing)
				intrude(t, l, &count)
			}))
			locktest.Equal(t, "the count", count, n+1)
			locktest.Equal(t, "BulkRebiases", c.Stats().BulkRebiases, 1)
		})
		t.Logf("%d bulk rebiases", rounds)
	})
}

// The holder releases once and for all, so a lost wake-up is a hang.
func TestStressLightRelease(t *testing.T) {
	eachInspectable(t, func(t *testing.T, make func(*synchronized.Class) anyLock) {
		c := synchronized.NewClass("duel", synchronized.ClassOptions{})
		if !sys.Tuned {
			t.Skip("here no release is light")
		}
		first := sys.Fences()
		losses := func() uint64 { return sys.Fences() - first }
		rng, hold := rand.New(rand.NewPCG(3, 4)), 0
		duel(t, func(challenge func(func()) func() bool) {
			l, count, before := make(c), 0, losses()
			light.reach(t, l)
			l.Lock()
			challenge(func() { intrude(t, l, &count) })
			if before == 0 {
				spinUntil(func() bool {
					return synchronized.Inspect(l).Entering > 0 && !engineOf(l).Gate().IsOpen() && losses() > 0
				})
			}
			dally(hold + rng.IntN(200))
			count++
			l.Unlock()
			// Steer the release towards the moment when the challenger stops spinning.
			if losses() > before {
				hold -= hold / 16
			} else {
				hold = min(hold+hold/16+16, 100_000)
			}
		})
		t.Logf("%d light releases lost", losses())
		if losses() == 0 {
			t.Error("no light release was lost")
		}
	})
}
