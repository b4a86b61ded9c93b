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
	{name: "cycle-closed-by-cancelled-wait", bound: 2, reach: []string{"victim"}, body: func() {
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
			steps(new(victims).want(under(ctx, a.LockContext), a.Unlock, b.Unlock),
				v.want(under(context.Background(), a.LockContext), a.Unlock, nothing)),
			v.want(plainly(b.Lock), b.Unlock, a.Unlock))
		v.none()
		a.idle()
		b.idle()
	}},
	// Task 3 queues behind task 2 and finds no holder to follow. Then task 1
	// overtakes them both, and closes the cycle.
	{name: "cycle-closed-by-overtaker", bound: 1, reach: []string{"victim"}, body: func() {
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
	{name: "cycle-closed-by-notifier", bound: 3, body: func() {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(steps(a.Lock, b.Lock))
		explore.Run(steps(b.Wait, b.Unlock, a.Unlock), steps(b.Lock, b.Notify, v.want(plainly(a.Lock), a.Unlock, b.Unlock)))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	// Task 4 moves task 2, which stays asleep behind task 1, into line for task 3's lock.
	{name: "cycle-closed-by-broadcast", bound: 2, body: func() {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		c := synchronized.NewCond(a)
		var second, third signal
		explore.Run(a.Lock, b.Lock)
		explore.Run(
			steps(c.Wait, a.Unlock),
			steps(a.Lock, second.send, c.Wait, a.Unlock, b.Unlock),
			steps(second.receive, a.Lock, third.send, v.want(plainly(b.Lock), b.Unlock, a.Unlock)),
			steps(third.receive, c.Broadcast))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	{name: "cycle-closed-by-fair-signal", bound: 2, body: func() {
		a, b, v := newMonitor(fair()), newMonitor(nil), new(victims)
		c := synchronized.NewCond(a)
		var in signal
		explore.Run(steps(a.Lock, b.Lock))
		explore.Run(
			steps(c.Wait, a.Unlock, b.Unlock),
			steps(a.Lock, in.send, v.want(plainly(b.Lock), b.Unlock, a.Unlock)),
			steps(in.receive, c.Signal))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	{name: "cycle-through-reader-behind-writer", bound: 2, reach: []string{"victim"}, body: func() {
		a, v := newMonitor(nil), new(victims)
		l, _ := newRWMonitor()
		explore.Run(l.RLock, a.Lock)
		explore.Run(
			v.want(plainly(a.Lock), a.Unlock, l.RUnlock),
			v.want(plainly(l.RLock), l.RUnlock, a.Unlock),
			v.want(plainly(l.Lock), l.Unlock, nothing))
		must(v.Get() <= 1, "at most one victim")
		a.idle()
		l.idle()
	}},
	{name: "cycles-through-two-readers", bound: 1, body: func() {
		a, v := newMonitor(nil), new(victims)
		l, _ := newRWMonitor()
		reader := v.want(under(context.Background(), a.LockContext), a.Unlock, l.RUnlock)
		explore.Run(l.RLock, l.RLock, a.Lock)
		explore.Run(reader, reader, v.want(plainly(l.Lock), l.Unlock, a.Unlock))
		must(v.Get() == 2, "each reader to be a victim")
		a.idle()
		l.idle()
	}},
	{name: "cycle-through-owner", bound: 3, body: func() {
		g, b, v := newGuest(), newMonitor(nil), new(victims)
		g.lock()
		explore.Run(nothing, b.Lock)
		explore.Run(
			v.want(plainly(func() { g.owner.Lock(&b.Monitor) }), func() { g.owner.Exit(&b.Monitor) }, g.unlock),
			v.want(plainly(g.Lock), g.Unlock, b.Unlock))
		v.exactlyOne()
		g.idle()
		b.idle()
	}},
	{name: "cycle-of-rwkeys", bound: 2, body: func() {
		k, v := newRWKeyed(), new(victims)
		a, b := k.at(0), k.at(1)
		explore.Run(a.RLock, b.Lock)
		explore.Run(v.want(plainly(b.RLock), b.RUnlock, a.RUnlock), v.want(plainly(a.Lock), a.Unlock, b.Unlock))
		v.exactlyOne()
		k.idle()
	}},
	// The signal may queue task 1 while that still holds the lock.
	{name: "early-signal-closes-no-cycle", bound: 3, body: func() {
		m := heldMonitor(fair())
		c := synchronized.NewCond(m)
		ctx, cancel := explore.WithCancel()
		explore.Run(func() { m.wait(func() { outcome(c.WaitContext(ctx)) }); m.out() }, steps(c.Signal, cancel))
		m.idle()
	}},
	{name: "early-signal-of-reader-closes-no-cycle", bound: 2, body: func() {
		l, _ := newRWMonitor()
		c := synchronized.NewCond(l.in(fair()).RLocker())
		explore.Run(l.RLock)
		explore.Run(steps(c.Wait, l.endRead), steps(l.write, c.Signal), c.Signal)
		l.idle()
	}},
	// Task 2's release may put task 1 in line when task 3 is in, and asleep, already.
	{name: "cycle-closed-by-late-release", bound: 2, reach: []string{"victim"}, body: func() {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		var n explore.Plain[int]
		var in signal
		explore.Run(steps(a.Lock, b.Lock))
		explore.Run(
			steps(a.awaiter(context.Background(), &n, 1), a.Unlock, b.Unlock),
			func() { a.Lock(); n.Set(1); in.send(); a.Unlock() },
			steps(in.receive, a.Lock, v.want(plainly(b.Lock), b.Unlock, a.Unlock)))
		a.idle()
		b.idle()
	}},
}
