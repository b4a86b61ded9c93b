package conformance_test

import (
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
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
