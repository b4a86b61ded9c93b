package conformance_test

import (
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A trap makes a new lock, on which sleep blocks until the caller calls wake.
type trap func() (sleep, wake func())

// boxed keeps a lock out of the tiny allocator, which would put it in one block
// with live objects.
func boxed[T any]() *T {
	return &new(struct {
		lock T
		_    *int
	}).lock
}

func behind(held, wanted sync.Locker) (sleep, wake func()) {
	held.Lock()
	return func() { useAlone(wanted, 1) }, held.Unlock
}

func waitingOn(l sync.Locker, wait, signal func()) (sleep, wake func()) {
	under := func(f func()) func() {
		return func() {
			l.Lock()
			defer l.Unlock()
			f()
		}
	}
	return under(wait), under(signal)
}

// addTraps adds every way to sleep on a T.
func addTraps[T any, L interface {
	*T
	sync.Locker
}](traps map[string]trap, name string) {
	type readable interface{ RLocker() sync.Locker }
	traps[name] = func() (sleep, wake func()) {
		l := L(boxed[T]())
		return behind(l, l)
	}
	traps[name+",warm"] = func() (sleep, wake func()) {
		l := L(boxed[T]())
		useAlone(l, 10_000)
		return behind(l, l)
	}
	traps[name+",Cond"] = func() (sleep, wake func()) {
		c := synchronized.NewCond(L(boxed[T]()))
		return waitingOn(c.L, c.Wait, c.Signal)
	}
	if _, ok := any(L(nil)).(readable); ok {
		traps[name+",reader"] = func() (sleep, wake func()) {
			l := L(boxed[T]())
			return behind(l, any(l).(readable).RLocker())
		}
		traps[name+",writer behind a reader"] = func() (sleep, wake func()) {
			l := L(boxed[T]())
			return behind(any(l).(readable).RLocker(), l)
		}
	}
}

// The profile is searched for these two names.

func sleepLost(sleep func()) { sleep() }
func sleepLive(sleep func()) { sleep() }

// loseSleeper leaves no reference to the lock in its caller's frame.
//
//go:noinline
func loseSleeper(t *testing.T, set trap) {
	sleep, _ := set()
	locktest.Go(t, func() { sleepLost(sleep) })
}

// exactCollector keeps the collector from taking a stale word for a pointer, as it may in the
// frame of a goroutine that a signal has stopped.
const exactCollector = "GODEBUG=asyncpreemptoff=1"

// whileSweeping calls f while sweeps run without a break, as they may during a collection in a
// large and busy program.
func whileSweeping(f func()) {
	var sweeper sync.WaitGroup
	var done atomic.Bool
	defer sweeper.Wait()
	defer done.Store(true)
	begun := make(chan struct{})
	sweeper.Go(func() {
		for close(begun); !done.Load(); runtime.Gosched() {
			waits.SweepNow()
		}
	})
	<-begun
	f()
}

func TestA12_TheLeakProfileShowsLostSleepersOnly(t *testing.T) {
	profile := pprof.Lookup("goroutineleak")
	if profile == nil {
		t.Skip("needs GOEXPERIMENT=goroutineleakprofile")
	}
	traps := map[string]trap{
		// This one shows that the test can pass.
		"sync.Mutex": func() (sleep, wake func()) {
			m := boxed[sync.Mutex]()
			return behind(m, m)
		},
		"Monitor,Wait": func() (sleep, wake func()) {
			m := boxed[synchronized.Monitor]()
			return waitingOn(m, m.Wait, m.Notify)
		},
	}
	addTraps[synchronized.Mutex](traps, "Mutex")
	addTraps[synchronized.RWMutex](traps, "RWMutex")
	addTraps[synchronized.Monitor](traps, "Monitor")
	addTraps[synchronized.RWMonitor](traps, "RWMonitor")
	for name, set := range traps {
		t.Run(name, func(t *testing.T) {
			locktest.Isolated(t, func() {
				diagnose(t, synchronized.Diagnostics{StallAfter: soon})
				loseSleeper(t, set)
				sleep, wake := set()
				live := locktest.Go(t, func() { sleepLive(sleep) })
				untilStill(t)
				sweepsEnd(t)
				whileSweeping(func() {
					var leaked strings.Builder
					locktest.Is(t, profile.WriteTo(&leaked, 1), nil)
					locktest.Equal(t, "whether the lost sleeper is listed", strings.Contains(leaked.String(), ".sleepLost"), true)
					locktest.Equal(t, "whether the live sleeper is listed", strings.Contains(leaked.String(), ".sleepLive"), false)
				})
				wake()
				live.Wait()
			}, exactCollector)
		})
	}
}
