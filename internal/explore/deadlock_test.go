//go:build explore

package explore_test

import (
	"context"
	"errors"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
)

// victims counts the calls that fail with ErrDeadlock.
type victims struct{ explore.Ghost }

// want returns a task that takes a lock, gives it up, and then runs finally.
func (v *victims) want(lock func() error, unlock, finally func()) func() {
	return func() {
		defer finally()
		if err := lock(); err == nil {
			unlock()
		} else if errors.Is(err, synchronized.ErrDeadlock) {
			v.Add(1)
			explore.Reach("victim")
		}
	}
}

func (v *victims) exactlyOne() { must(v.Get() == 1, "exactly one victim") }
func (v *victims) none()       { must(v.Get() == 0, "no victim") }

// plainly turns the panic of a call without a context into its error.
func plainly(lock func()) func() error {
	return func() error { return recovered(lock, synchronized.ErrDeadlock) }
}

func under(ctx context.Context, lock func(context.Context) error) func() error {
	return func() error { return lock(ctx) }
}

var deadlockScenarios = []scenario{
	{name: "cycle-has-one-victim", bound: 3, body: func() {
		a, b, v := biasedMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(a.Lock, b.Lock)
		explore.Run(v.want(plainly(b.Lock), b.Unlock, a.Unlock), v.want(plainly(a.Lock), a.Unlock, b.Unlock))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	{name: "cycle-of-three-kinds", bound: 1, body: func() {
		a, k, v := newMonitor(nil), newKeyed(), new(victims)
		l, _ := newRWMonitor()
		lockKey, unlockKey := func() { k.Lock(0) }, func() { k.Unlock(0) }
		explore.Run(a.Lock)
		explore.Run(nothing, lockKey)
		explore.Run(nothing, nothing, l.RLock)
		explore.Run(
			v.want(plainly(lockKey), unlockKey, a.Unlock),
			v.want(plainly(l.Lock), l.Unlock, unlockKey),
			v.want(under(context.Background(), a.LockContext), a.Unlock, l.RUnlock))
		v.exactlyOne()
		k.idle()
		l.idle()
	}},
	{name: "cycle-vs-cancel", bound: 2, reach: []string{"victim"}, body: func() {
		a, b, v, plain := newMonitor(nil), newMonitor(nil), new(victims), new(victims)
		ctx, _ := explore.WithCancel()
		explore.Run(a.Lock, b.Lock)
		explore.Run(v.want(under(ctx, b.LockContext), b.Unlock, a.Unlock), plain.want(plainly(a.Lock), a.Unlock, b.Unlock))
		plain.none()
		a.idle()
		b.idle()
	}},
	// Task 1 comes back from its wait to find task 2 waiting for its other monitor.
	{name: "cycle-closed-by-cancelled-wait", bound: 3, reach: []string{"victim"}, body: func() {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		ctx, cancel := explore.WithCancel()
		explore.Run(steps(a.Lock, b.Lock))
		explore.Run(
			func() { must(errors.Is(b.WaitContext(ctx), context.Canceled), "cancellation"); b.Unlock(); a.Unlock() },
			steps(b.Lock, cancel, v.want(plainly(a.Lock), a.Unlock, b.Unlock)))
		a.idle()
		b.idle()
	}},
	// Task 1 gives way, and then waits for task 2 again while it holds nothing.
	{name: "dissolved-cycle-has-no-victim", bound: 2, body: func() {
		a, b, v := newMonitor(nil), lightMonitor(nil), new(victims)
		ctx, _ := explore.WithCancel()
		explore.Run(nothing, a.Lock)
		explore.Run(
			steps(new(victims).want(under(ctx, a.LockContext), a.Unlock, b.Unlock), v.want(plainly(a.Lock), a.Unlock, nothing)),
			v.want(plainly(b.Lock), b.Unlock, a.Unlock))
		v.none()
		a.idle()
		b.idle()
	}},
	// Task 3 queues behind task 2 and finds no holder to follow. Then task 1
	// overtakes them both, and closes the cycle.
	{name: "cycle-closed-by-overtaker", bound: 2, reach: []string{"victim"}, body: func() {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(a.Lock, nothing, b.Lock)
		explore.Run(
			steps(a.Unlock, a.Lock, v.want(plainly(b.Lock), b.Unlock, a.Unlock)),
			steps(a.Lock, a.Unlock),
			v.want(plainly(a.Lock), a.Unlock, b.Unlock))
		a.idle()
		b.idle()
	}},
	{name: "cycle-through-mutex-has-no-victim", bound: 2, body: func() {
		a, b, v := newMonitor(nil), newMutex(nil), new(victims)
		explore.Run(a.Lock, b.Lock)
		explore.Run(v.want(plainly(b.Lock), b.Unlock, a.Unlock), v.want(plainly(a.Lock), a.Unlock, nothing), b.Unlock)
		v.none()
		a.idle()
		b.idle()
	}},
}
