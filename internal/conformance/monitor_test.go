package conformance_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// depths are hold counts on each side of the most that fit in a mark word.
var depths = []int{1, 2, 6, 7, 8, 300}

func repeat(n int, f func()) {
	for range n {
		f()
	}
}

func TestB1_HolderReenters(t *testing.T) {
	each(t, func(t *testing.T, l reentrantLock, s subject) {
		ways := []func(){
			l.Lock,
			func() { locktest.Equal(t, "the holder's TryLock", l.TryLock(), true) },
			func() { locktest.Is(t, l.LockContext(t.Context()), nil) },
		}
		const depth = 20
		for i := range depth {
			locktest.Equal(t, "HoldCount", l.HoldCount(), i)
			ways[i%len(ways)]()
		}
		l.Do(func() { locktest.Equal(t, "HoldCount inside Do", l.HoldCount(), depth+1) })
		for i := depth; i > 0; i-- {
			locktest.Equal(t, "HoldCount", l.HoldCount(), i)
			l.Unlock()
		}
		locktest.Equal(t, "HoldCount", l.HoldCount(), 0)
		s.wantFree(t, l)
	})
}

func TestB1_HoldsSurviveRevocationInflationAndDeflation(t *testing.T) {
	each(t, func(t *testing.T, _ reentrantLock, s subject) {
		for _, depth := range depths {
			l := s.make(t).(reentrantLock)
			repeat(depth, l.Lock)
			reenters := func() {
				t.Helper()
				l.Do(func() { locktest.Equal(t, "HoldCount", l.HoldCount(), depth+1) })
				locktest.Equal(t, "HoldCount", l.HoldCount(), depth)
			}
			wantHeld(t, l)
			reenters()

			ctx, cancel := context.WithCancel(t.Context())
			entrant := locktest.Go(t, func() { locktest.Is(t, l.LockContext(ctx), context.Canceled) }).Blocks()
			reenters()
			cancel()
			entrant.Wait()
			reenters()

			entrant = locktest.Go(t, func() {
				l.Do(func() { locktest.Equal(t, "the next holder's HoldCount", l.HoldCount(), 1) })
			}).Blocks()
			repeat(depth-1, l.Unlock)
			entrant.Blocks()
			l.Unlock()
			entrant.Wait()
		}
	})
}

func TestB1_HoldsSurviveEarningABias(t *testing.T) {
	each(t, func(t *testing.T, l reentrantLock, s subject) {
		for range 5000 {
			l.Lock()
			l.Do(func() {})
			if n := l.HoldCount(); n != 1 {
				t.Fatalf("HoldCount is %d, want 1", n)
			}
			l.Unlock()
		}
		s.wantFree(t, l)
	})
}

// wantStranger checks that the caller can do nothing that needs a hold on l.
func wantStranger(t *testing.T, l reentrantLock) {
	t.Helper()
	locktest.Equal(t, "a stranger's HoldCount", l.HoldCount(), 0)
	misuses := []func(){l.Unlock}
	if m, ok := l.(anyMonitor); ok {
		misuses = append(misuses, m.Wait, m.Notify, m.NotifyAll,
			func() { _ = m.WaitContext(t.Context()) },
			func() { _ = m.WaitContext(locktest.Cancelled()) })
	}
	if m, ok := l.(*synchronized.Monitor); ok {
		misuses = append(misuses, func() { _ = m.Await(t.Context(), func() bool { return true }) })
	}
	for _, misuse := range misuses {
		locktest.Panics(t, synchronized.ErrNotOwner, misuse, "; ")
	}
}

func TestB2_OnlyTheHolderReleasesWaitsOrNotifies(t *testing.T) {
	each(t, func(t *testing.T, l reentrantLock, s subject) {
		wantStranger(t, l)
		repeat(2, l.Lock)
		locktest.Elsewhere(t, func() { wantStranger(t, l) })
		entrant := locktest.Go(t, func() { l.Do(func() {}) }).Blocks()
		locktest.Elsewhere(t, func() { wantStranger(t, l) })
		locktest.Equal(t, "HoldCount", l.HoldCount(), 2)
		entrant.Blocks()
		repeat(2, l.Unlock)
		entrant.Wait()

		b := locktest.NewActor(t)
		b.Do(l.Lock)
		wantStranger(t, l)
		b.Do(l.Unlock)
		b.Do(func() { wantStranger(t, l) })
		s.wantFree(t, l)
	})
}

func TestB3_EndedHolderPassesItToNobody(t *testing.T) {
	locktest.Isolated(t, func() { // These monitors stay held for ever.
		for _, s := range subjects {
			if _, ok := s.is.(reentrantLock); !ok || s.visited {
				continue
			}
			var l reentrantLock
			switch s.is.(type) { // The rows' own tables must end empty.
			case keyLock[string]:
				l = keyLock[string]{new(synchronized.Keyed[string]), "key"}
			case rwKeyLock[string]:
				l = rwKeyLock[string]{new(synchronized.RWKeyed[string]), "key"}
			default:
				l = s.make(t).(reentrantLock)
			}
			locktest.Elsewhere(t, l.Lock)
			for range 20 { // The runtime gives these the dead goroutine's record.
				locktest.Elsewhere(t, func() {
					wantStranger(t, l)
					locktest.Equal(t, s.name+": TryLock", l.TryLock(), false)
				})
			}
			ctx, cancel := context.WithCancel(t.Context())
			entrant := locktest.Go(t, func() { locktest.Is(t, l.LockContext(ctx), context.Canceled) }).Blocks()
			cancel()
			entrant.Wait()
		}
	})
}

func TestB4_WaitGivesUpEveryHoldAndTakesThemBack(t *testing.T) {
	each(t, func(t *testing.T, _ anyMonitor, s subject) {
		other := s.make(t)
		for i, depth := range depths {
			m := s.make(t).(anyMonitor)
			ctx, cancel := context.WithCancel(t.Context())
			endings := []struct{ wait, end func() }{
				{m.Wait, m.Notify},
				{func() { locktest.Is(t, m.WaitContext(ctx), nil) }, m.NotifyAll},
				{func() { locktest.Is(t, m.WaitContext(ctx), context.Canceled) }, cancel},
			}
			other.Lock()
			repeat(depth, m.Lock)
			for _, ending := range endings {
				ender := locktest.Go(t, func() {
					repeat(depths[len(depths)-1-i], m.Lock)
					locktest.Equal(t, "TryLock of the waiter's other monitor", other.TryLock(), false)
					ending.end()
					repeat(depths[len(depths)-1-i], m.Unlock)
				})
				ending.wait()
				locktest.Equal(t, "HoldCount after a wait", m.HoldCount(), depth)
				ender.Wait()
				wantHeld(t, m)
			}
			cancel()
			repeat(depth, m.Unlock)
			other.Unlock()
			s.wantFree(t, m)
		}
	})
}

func TestB4_DoneContextReturnsStillHolding(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		var none context.Context
		entered := false
		repeat(2, m.Lock)
		entrant := locktest.Go(t, func() { m.Do(func() { entered = true }) }).Blocks()
		locktest.Is(t, m.WaitContext(locktest.Cancelled()), context.Canceled)
		locktest.Panics(t, nil, func() { _ = m.WaitContext(none) }, "nil Context")
		locktest.Equal(t, "whether another entered", entered, false)
		locktest.Equal(t, "HoldCount", m.HoldCount(), 2)
		repeat(2, m.Unlock)
		entrant.Wait()
	})
}

// waiter starts a goroutine that calls wait with l held, and returns once that
// has given l up.
func waiter(t *testing.T, l anyLock, wait func()) *locktest.Call {
	t.Helper()
	inside := make(chan struct{})
	call := locktest.Go(t, func() {
		l.Do(func() {
			close(inside)
			wait()
		})
	})
	<-inside
	l.Do(func() {})
	return call
}

func TestB4_CancelledWaitOutlastsTheHolder(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		ctx, cancel := context.WithCancel(t.Context())
		w := waiter(t, m, func() { locktest.Is(t, m.WaitContext(ctx), context.Canceled) })
		m.Do(func() {
			cancel()
			w.Blocks()
		})
		w.Wait()
	})
}

func TestB5_NotifyPicksTheLongestWaiter(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		var order []int
		var waiters []*locktest.Call
		for i := range 5 {
			waiters = append(waiters, waiter(t, m, func() {
				if i%2 == 0 {
					m.Wait()
				} else {
					locktest.Is(t, m.WaitContext(t.Context()), nil)
				}
				order = append(order, i)
			}))
		}
		for i := range 2 {
			m.Do(m.Notify)
			waiters[i].Wait()
			waiters[i+1].Blocks()
		}
		m.Do(m.NotifyAll)
		locktest.WaitAll(waiters...)
		if want := []int{0, 1, 2, 3, 4}; !slices.Equal(order, want) {
			t.Errorf("woke in the order %v, want %v", order, want)
		}
	})
}

func TestB5_NotifyIsForgottenAndNoWakeUpIsSpurious(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		m.Do(m.Notify)
		m.Do(m.NotifyAll)
		ctx, cancel := context.WithCancel(t.Context())
		w := waiter(t, m, func() {
			m.Notify()
			m.NotifyAll()
			locktest.Is(t, m.WaitContext(ctx), context.Canceled)
		})
		locktest.Together(t, 3, func(int) { repeat(300, func() { m.Do(runtime.Gosched) }) })
		other := s.make(t).(anyMonitor)
		other.Do(other.NotifyAll)
		w.Blocks()
		cancel()
		w.Wait()
	})
}

func TestB5_WaiterResumesAfterTheLastRelease(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		w := waiter(t, m, m.Wait)
		repeat(2, m.Lock)
		m.Notify()
		w.Blocks()
		m.Unlock()
		w.Blocks()
		m.Unlock()
		w.Wait()
	})
}

// A waitSet is a monitor's own, or a Cond on it.
type waitSet struct {
	wait   func(context.Context) error
	notify func()
}

// noNotificationIsLost races one notification with the first waiter's
// cancellation. Exactly one of the two waiters must get it.
func noNotificationIsLost(t *testing.T, l anyLock, set waitSet) {
	for _, first := range append([]string{"cancellation", "notification"}, slices.Repeat([]string{"either"}, 10)...) {
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		a := waiter(t, l, func() { err = set.wait(ctx) })
		b := waiter(t, l, func() { locktest.Is(t, set.wait(t.Context()), nil) })
		l.Do(func() {
			switch first {
			case "cancellation":
				a.Blocks()
				cancel()
				a.Blocks() // It has left the wait set, and wants the lock.
			case "either":
				go cancel()
				runtime.Gosched()
			}
			set.notify()
			cancel()
		})
		a.Wait()
		if first == "cancellation" && err == nil || first == "notification" && err != nil {
			t.Errorf("the %s came first, and the wait returned %v", first, err)
		}
		if err == nil {
			b.Blocks()
			l.Do(set.notify)
		}
		b.Wait()
	}
}

func TestB6_NoNotificationIsLost(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		noNotificationIsLost(t, m, waitSet{m.WaitContext, m.Notify})
	})
}

// A notification between the release and the sleep would hang this.
func TestB6_PingPong(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		const rounds = 200
		turn := 0
		locktest.Together(t, 2, func(me int) {
			repeat(rounds, func() {
				m.Do(func() {
					if turn%2 != me {
						m.Wait()
					}
					locktest.Equal(t, "whose turn it is", turn%2, me)
					turn++
					m.Notify()
				})
			})
		})
	})
}

// With one processor, the notified waiter can't run until the notifier lets it.
func TestA4_ANotifiedWaiterIsAnEntrant(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		served := false
		w := waiter(t, m, func() { m.Wait(); served = true }).Blocks()
		m.Lock()
		m.Notify()
		if n := retakes(m, w, &served, fewMilliseconds, func() {}); n == fewMilliseconds {
			t.Errorf("a notified waiter was overtaken %d times", n)
		}
	})
}

// With one processor, the second waiter can't run until the first lets it.
func TestA4_TheNextInAFileIsAnEntrant(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		served, n := false, 0
		first := waiter(t, m, func() {
			for m.Wait(); !served && n < fewMilliseconds; n++ {
				m.Unlock()
				m.Lock()
			}
		}).Blocks()
		second := waiter(t, m, func() { m.Wait(); served = true }).Blocks()
		m.Do(m.NotifyAll)
		locktest.WaitAll(first, second)
		if n == fewMilliseconds {
			t.Errorf("the second waiter was overtaken %d times", n)
		}
	})
}

// Two goroutines pass the one processor between them, and give the monitor up only by waiting.
func TestA4_WaitersThatTakeTurnsStarveNobody(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const limit = fewMilliseconds / 8 // A turn takes about as long as that many sections.
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		served, turns := false, 0
		takeTurns := func() {
			for ; !served && turns < limit; turns++ {
				m.NotifyAll()
				m.Wait()
			}
			m.NotifyAll()
		}
		partner := waiter(t, m, func() { m.Wait(); takeTurns() }).Blocks()
		m.Lock()
		entrant := locktest.Go(t, func() { m.Do(func() { served = true }) }).Blocks()
		m.Unlock() // This wakes the entrant, and the notification then takes its place on the processor.
		m.Do(takeTurns)
		locktest.WaitAll(partner, entrant)
		if turns >= limit {
			t.Errorf("an entrant was overtaken by %d turns", turns)
		}
	})
}

func TestG8_ANotifiedWaiterIsInTheDump(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var m synchronized.Monitor
	w := locktest.Go(t, func() { m.Do(m.Wait) }).Blocks()
	var dump strings.Builder
	m.Do(func() {
		m.Notify()
		locktest.Is(t, synchronized.Dump(&dump), nil)
	})
	w.Wait()
	if want := fmt.Sprintf("Monitor %p", &m); !strings.Contains(dump.String(), want) {
		t.Errorf("the dump lacks %s:\n%s", want, &dump)
	}
}

func TestA4_ANotifiedWaiterGoesBeforeALaterEntrant(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		var order []string
		w := waiter(t, m, func() { m.Wait(); order = append(order, "waiter") }).Blocks()
		m.Lock()
		m.Notify()
		entrant := locktest.Go(t, func() { m.Do(func() { order = append(order, "entrant") }) }).Blocks()
		m.Unlock()
		locktest.WaitAll(w, entrant)
		locktest.Equal(t, "the first", order[0], "waiter")
	})
}
