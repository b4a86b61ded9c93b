package conformance_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func eachObject(t *testing.T, test func(t *testing.T, obj any)) {
	each(t, func(t *testing.T, l anyMonitor, s subject) {
		switch l := l.(type) {
		case objectLock:
			test(t, l.obj)
		case *synchronized.Monitor:
			if !s.visited {
				test(t, l)
			}
		}
	})
}

func TestB9_OwnerMovesBetweenGoroutines(t *testing.T) {
	eachObject(t, func(t *testing.T, obj any) {
		o := synchronized.NewOwner("task")
		for range 9 {
			locktest.Elsewhere(t, func() { o.Enter(obj) })
		}
		w := locktest.Go(t, func() { o.Wait(obj) }).Blocks()
		synchronized.Do(obj, func() { synchronized.Notify(obj) })
		w.Wait()
		for holds := 9; holds > 0; holds-- {
			locktest.Equal(t, "HoldCount", o.HoldCount(obj), holds)
			locktest.Elsewhere(t, func() { o.Exit(obj) })
		}
		locktest.Equal(t, "whether it is free", freeElsewhere(t, objectLock{obj}), true)
	})
}

func TestB9_OwnerKeepsABiasBetweenGoroutines(t *testing.T) {
	needBias(t)
	c := eagerClass()
	m, o := eagerMonitor(c), synchronized.NewOwner("task")
	for range 3 {
		locktest.Elsewhere(t, func() { o.Enter(m) })
		locktest.Elsewhere(t, func() { o.Exit(m) })
	}
	wantState(t, m, synchronized.Biased)
	locktest.Equal(t, "Revocations", c.Stats().Revocations, 0)
}

func TestB9_OwnerIsDistinctFromEveryoneElse(t *testing.T) {
	eachObject(t, func(t *testing.T, obj any) {
		everyone := []*synchronized.Owner{synchronized.NewOwner("twin"), synchronized.NewOwner("twin"), {}, {}}
		excludes := func(holder *synchronized.Owner) {
			for _, o := range everyone {
				if o != holder {
					locktest.Equal(t, "TryEnter", o.TryEnter(obj), false)
					locktest.Equal(t, "HoldCount", o.HoldCount(obj), 0)
					locktest.Panics(t, synchronized.ErrNotOwner, func() { o.Exit(obj) })
				}
			}
		}
		synchronized.Do(obj, func() { excludes(nil) })
		for _, o := range everyone {
			o.Do(obj, func() {
				excludes(o)
				wantStranger(t, objectLock{obj})
				locktest.Equal(t, "the goroutine's TryEnter", synchronized.TryEnter(obj), false)
			})
		}

		o := everyone[0]
		user := locktest.Go(t, func() {
			o.Enter(obj)
			synchronized.Do(obj, func() {})
		}).Blocks()
		o.Exit(obj)
		user.Wait()
	})
}

func TestOwnerIsNamedWhileItHoldsALock(t *testing.T) {
	obj := new(int)
	synchronized.NewOwner("guest 7").Do(obj, func() {
		collectGarbage(t) // The caller has dropped the Owner.
		if got := synchronized.Inspect(obj).Owner; !strings.Contains(got, "guest 7") {
			t.Errorf("the owner is %q", got)
		}
	})
}

func TestB2_OwnerUnlockWithoutAHoldIsAnErrorAndChangesNothing(t *testing.T) {
	needBias(t)
	for _, o := range []*synchronized.Owner{synchronized.NewOwner("guest"), {}} {
		c := eagerClass()
		m, stranger := eagerMonitor(c), new(synchronized.Owner)
		locktest.Is(t, o.Unlock(m), synchronized.ErrNotOwner)
		for range 3 {
			o.Lock(m)
			o.Lock(m)
			locktest.Is(t, stranger.Unlock(m), synchronized.ErrNotOwner)
			locktest.Equal(t, "HoldCount", o.HoldCount(m), 2)
			locktest.Is(t, o.Unlock(m), nil)
			o.Exit(m)
			repeat(2, func() { locktest.Is(t, o.Unlock(m), synchronized.ErrNotOwner) })
			locktest.Equal(t, "HoldCount", o.HoldCount(m), 0)
			wantState(t, m, synchronized.Biased)
		}
		locktest.Equal(t, "Revocations", c.Stats().Revocations, 0)
		subject{}.wantFree(t, m)
	}
}

// The count of a failed Unlock is below zero for a moment, which a revoker may see.
func TestB2_OwnerUnlockWithoutAHoldDuringARevocation(t *testing.T) {
	needBias(t)
	o := synchronized.NewOwner("guest")
	for range 100 {
		m := eagerMonitor(eagerClass())
		o.Do(m, nothing)
		var revoked atomic.Bool
		locktest.Together(t, 2, func(i int) {
			if i == 0 {
				m.Do(func() { locktest.Equal(t, "the revoker's HoldCount", m.HoldCount(), 1) })
				revoked.Store(true)
			}
			for n := 1; !revoked.Load(); n++ {
				if locktest.Is(t, o.Unlock(m), synchronized.ErrNotOwner); n%64 == 0 {
					runtime.Gosched()
				}
			}
		})
		subject{}.wantFree(t, m)
	}
}

func TestB9_AnOwnerWithNoIDYetIsFavouredByNoLock(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		locktest.Is(t, new(synchronized.Owner).Unlock(m), synchronized.ErrNotOwner)
		var o synchronized.Owner
		o.Lock(m)
		wantHeld(t, m)
		locktest.Is(t, new(synchronized.Owner).Unlock(m), synchronized.ErrNotOwner)
		locktest.Is(t, o.Unlock(m), nil)
		s.wantFree(t, m)
	})
}

func TestA9_OwnerLockLimit(t *testing.T) {
	if testing.Short() || sys.Race {
		t.Skip("takes 2^24 holds")
	}
	needBias(t)
	const limit = 1 << 24
	m, o := eagerMonitor(eagerClass()), synchronized.NewOwner("guest")
	unlock := func() { locktest.Is(t, o.Unlock(m), nil) }
	for range limit {
		o.Lock(m)
	}
	unlock()
	o.Lock(m)
	wantState(t, m, synchronized.Biased)
	for range 2 {
		locktest.Panics(t, nil, func() { o.Lock(m) }, "16777216")
		locktest.Equal(t, "HoldCount", o.HoldCount(m), limit)
		unlock()
		o.Lock(m)
	}
	walkHolds(m, limit, 0, unlock)
	locktest.Is(t, o.Unlock(m), synchronized.ErrNotOwner)
	subject{}.wantFree(t, m)
}

// Each step's states are those that Thread.getState gave on HotSpot 17, where an
// interrupt stands for a cancellation and TIMED_WAITING is Waiting.
func TestOwnerStateIsAsOnHotSpot(t *testing.T) {
	const running, blocked, waiting = synchronized.Running, synchronized.Blocked, synchronized.Waiting
	eachObject(t, func(t *testing.T, obj any) {
		synctest.Test(t, func(t *testing.T) {
			a, b, holder := synchronized.NewOwner("a"), new(synchronized.Owner), synchronized.NewOwner("holder")
			want := func(step string, ofA, ofB synchronized.OwnerState) {
				t.Helper()
				synctest.Wait()
				locktest.Equal(t, "the states "+step, fmt.Sprint(a.State(), b.State(), holder.State()), fmt.Sprint(ofA, ofB, running))
			}
			wait := func(ctx context.Context, o *synchronized.Owner) {
				go o.DoContext(ctx, obj, func() error { return o.WaitContext(ctx, obj) })
				synctest.Wait()
			}
			want("at first", running, running)
			holder.Do(obj, func() {
				go a.DoContext(t.Context(), obj, succeed)
				want("on entry", blocked, running)
			})
			want("after it", running, running)

			wait(t.Context(), a)
			wait(t.Context(), b)
			holder.Do(obj, func() {
				want("in Wait", waiting, waiting)
				holder.Notify(obj)
				want("after Notify", blocked, waiting)
				holder.NotifyAll(obj)
				want("after NotifyAll", blocked, blocked)
			})
			want("once they are back", running, running)

			timed, stop := context.WithTimeout(t.Context(), time.Second)
			defer stop()
			interrupted, interrupt := context.WithCancel(t.Context())
			wait(timed, a)
			wait(interrupted, b)
			holder.Do(obj, func() {
				want("in a timed wait", waiting, waiting)
				time.Sleep(time.Second)
				want("after a timeout", blocked, waiting)
				interrupt()
				want("after a cancellation", blocked, blocked)
			})
			want("at last", running, running)
		})
	})
	locktest.Equal(t, "the names", fmt.Sprint(running, blocked, waiting, waiting+1), "running blocked waiting OwnerState(3)")
}

// Nothing orders the observer, so under -race this shows that anyone may ask.
func TestOwnerStateIsTheOwnersAndNotItsGoroutines(t *testing.T) {
	var o synchronized.Owner
	var first, second synchronized.Monitor
	first.Lock()
	second.Lock()
	guest := locktest.Go(t, func() {
		o.Lock(&first)
		second.Do(nothing)
		locktest.Is(t, o.Unlock(&first), nil)
	})
	locktest.Until(t, "it is blocked", func() bool { return o.State() == synchronized.Blocked })
	first.Unlock()
	locktest.Until(t, "its goroutine is", func() bool { return synchronized.Inspect(&second).Entering == 1 })
	locktest.Equal(t, "the state", o.State(), synchronized.Running)
	second.Unlock()
	guest.Wait()
}
