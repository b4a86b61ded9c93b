//go:build explore

package explore_test

import (
	"context"
	"errors"
	"slices"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/report"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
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

// plainly is a call that can't fail.
func plainly(lock func()) func() error {
	return func() error { lock(); return nil }
}

// patiently is a call that fails only to break a deadlock.
func patiently(lock func(context.Context) error) func() error {
	return under(context.Background(), lock)
}

func init() {
	report.Tap = func(r *report.Report) (shown bool) {
		must(slices.ContainsFunc(r.Parties, func(p report.Party) bool { return p.Victim }), "no report without a victim")
		return true
	}
}

// A finder runs tasks in a way that has their cycles found.
type finder func(tasks ...func())

func inBubble(tasks ...func()) {
	sys.Bubbled.Set(1)
	explore.Run(tasks...)
	sys.Bubbled.Set(0)
}

// swept adds a task that rings the timer for as long as the others run. Stall reports
// are off, since while the clock stands still, the sweeps for one would never end.
func swept(tasks ...func()) {
	waits.Configure(settings.Diagnostics{NoStalls: true})
	var ended explore.Ghost
	all := make([]func(), len(tasks))
	for i, task := range tasks {
		all[i] = func() {
			task()
			if ended.Add(1) == len(tasks) {
				sys.Nudge()
			}
		}
	}
	explore.Run(append(all, func() {
		for ended.Get() < len(tasks) {
			sys.RingTimer()
		}
	})...)
}

// A cycleScenario is run both in a bubble and with sweeps.
type cycleScenario struct {
	name              string
	bound, sweptBound int // with a sweptBound of 0, it runs only in a bubble
	reach             []string
	body              func(finder)
}

var deadlockScenarios = func() (all []scenario) {
	for _, c := range cycleScenarios {
		all = append(all, scenario{name: c.name + "-in-bubble", bound: c.bound, reach: c.reach, body: func() { c.body(inBubble) }})
		if c.sweptBound > 0 {
			all = append(all, scenario{name: c.name, bound: c.sweptBound, reach: c.reach, body: func() { c.body(swept) }})
		}
	}
	return all
}()

func under(ctx context.Context, lock func(context.Context) error) func() error {
	return func() error { return lock(ctx) }
}

var cycleScenarios = []cycleScenario{
	{name: "cycle-has-one-victim", bound: 3, sweptBound: 2, body: func(run finder) {
		a, b, v := biasedMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(a.Lock, b.Lock)
		run(v.want(patiently(b.LockContext), b.Unlock, a.Unlock), v.want(patiently(a.LockContext), a.Unlock, b.Unlock))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	// The sweep that an earlier wait has asked for may be under way as the cycle forms.
	{name: "cycle-forms-during-a-sweep", bound: 1, sweptBound: 1, body: func(run finder) {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(a.Lock, b.Lock)
		waits.WantSweep()
		run(v.want(patiently(b.LockContext), b.Unlock, a.Unlock), v.want(patiently(a.LockContext), a.Unlock, b.Unlock))
		v.exactlyOne()
	}},
	// A search may find task 2 among the readers, and later find it waiting for task 1.
	{name: "reader-that-left-closes-no-cycle", bound: 1, body: func(run finder) {
		a, v := newMonitor(nil), new(victims)
		l, _ := newRWMonitor()
		explore.Run(a.Lock, l.RLock, l.RLock)
		run(
			v.want(patiently(l.LockContext), l.Unlock, a.Unlock),
			steps(l.RUnlock, v.want(patiently(a.LockContext), a.Unlock, nothing)),
			l.RUnlock)
		v.none()
		a.idle()
		l.idle()
	}},
	{name: "cycle-of-three-kinds", bound: 1, body: func(run finder) {
		a, k, v := newMonitor(nil), newKeyed(), new(victims)
		l, _ := newRWMonitor()
		lockKey, unlockKey := func() { k.Lock(0) }, func() { k.Unlock(0) }
		explore.Run(a.Lock)
		explore.Run(nothing, lockKey)
		explore.Run(nothing, nothing, l.RLock)
		run(
			v.want(plainly(lockKey), unlockKey, a.Unlock),
			v.want(plainly(l.Lock), l.Unlock, unlockKey),
			v.want(patiently(a.LockContext), a.Unlock, l.RUnlock))
		v.exactlyOne()
		k.idle()
		l.idle()
	}},
	{name: "cycle-vs-cancel", bound: 2, sweptBound: 1, reach: []string{"victim"}, body: func(run finder) {
		a, b, v, plain := newMonitor(nil), newMonitor(nil), new(victims), new(victims)
		ctx, _ := explore.WithCancel()
		explore.Run(a.Lock, b.Lock)
		run(v.want(under(ctx, b.LockContext), b.Unlock, a.Unlock), plain.want(plainly(a.Lock), a.Unlock, b.Unlock))
		plain.none()
		a.idle()
		b.idle()
	}},
	// Task 1 comes back from its wait to find task 2 waiting for its other monitor.
	{name: "cycle-closed-by-cancelled-wait", bound: 2, sweptBound: 1, reach: []string{"victim"}, body: func(run finder) {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		ctx, cancel := explore.WithCancel()
		explore.Run(steps(a.Lock, b.Lock))
		run(
			func() { must(errors.Is(b.WaitContext(ctx), context.Canceled), "cancellation"); b.Unlock(); a.Unlock() },
			steps(b.Lock, cancel, v.want(patiently(a.LockContext), a.Unlock, b.Unlock)))
		a.idle()
		b.idle()
	}},
	// Task 1 gives way, and then waits for task 2 again while it holds nothing.
	{name: "dissolved-cycle-has-no-victim", bound: 2, sweptBound: 1, body: func(run finder) {
		a, b, v := newMonitor(nil), lightMonitor(nil), new(victims)
		ctx, _ := explore.WithCancel()
		explore.Run(nothing, a.Lock)
		run(
			steps(new(victims).want(under(ctx, a.LockContext), a.Unlock, b.Unlock),
				v.want(patiently(a.LockContext), a.Unlock, nothing)),
			v.want(plainly(b.Lock), b.Unlock, a.Unlock))
		v.none()
		a.idle()
		b.idle()
	}},
	// Task 3 queues behind task 2 and finds no holder to follow. Then task 1
	// overtakes them both, and closes the cycle.
	{name: "cycle-closed-by-overtaker", bound: 1, reach: []string{"victim"}, body: func(run finder) {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(a.Lock, nothing, b.Lock)
		run(
			steps(a.Unlock, a.Lock, v.want(patiently(b.LockContext), b.Unlock, a.Unlock)),
			steps(a.Lock, a.Unlock),
			v.want(patiently(a.LockContext), a.Unlock, b.Unlock))
		a.idle()
		b.idle()
	}},
	{name: "cycle-through-mutex-has-no-victim", bound: 2, body: func(run finder) {
		a, b, v := newMonitor(nil), newMutex(nil), new(victims)
		explore.Run(a.Lock, b.Lock)
		run(v.want(patiently(b.LockContext), b.Unlock, a.Unlock), v.want(patiently(a.LockContext), a.Unlock, nothing), b.Unlock)
		v.none()
		a.idle()
		b.idle()
	}},
	{name: "cycle-closed-by-notifier", bound: 3, sweptBound: 1, body: func(run finder) {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		explore.Run(steps(a.Lock, b.Lock))
		run(steps(b.Wait, b.Unlock, a.Unlock), steps(b.Lock, b.Notify, v.want(patiently(a.LockContext), a.Unlock, b.Unlock)))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	// Task 4 moves task 2, which stays asleep behind task 1, into line for task 3's lock.
	{name: "cycle-closed-by-broadcast", bound: 1, body: func(run finder) {
		a, b, v := newMonitor(nil), newMonitor(nil), new(victims)
		c := synchronized.NewCond(a)
		var second, third signal
		explore.Run(a.Lock, b.Lock)
		run(
			steps(c.Wait, a.Unlock),
			steps(a.Lock, second.send, c.Wait, a.Unlock, b.Unlock),
			steps(second.receive, a.Lock, third.send, v.want(patiently(b.LockContext), b.Unlock, a.Unlock)),
			steps(third.receive, c.Broadcast))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	{name: "cycle-closed-by-fair-signal", bound: 2, sweptBound: 1, body: func(run finder) {
		a, b, v := newMonitor(fair()), newMonitor(nil), new(victims)
		c := synchronized.NewCond(a)
		var in signal
		explore.Run(steps(a.Lock, b.Lock))
		run(
			steps(c.Wait, a.Unlock, b.Unlock),
			steps(a.Lock, in.send, v.want(patiently(b.LockContext), b.Unlock, a.Unlock)),
			steps(in.receive, c.Signal))
		v.exactlyOne()
		a.idle()
		b.idle()
	}},
	{name: "cycle-through-reader-behind-writer", bound: 2, reach: []string{"victim"}, body: func(run finder) {
		a, v := newMonitor(nil), new(victims)
		l, _ := newRWMonitor()
		explore.Run(l.RLock, a.Lock)
		run(
			v.want(patiently(a.LockContext), a.Unlock, l.RUnlock),
			v.want(patiently(l.RLockContext), l.RUnlock, a.Unlock),
			v.want(patiently(l.LockContext), l.Unlock, nothing))
		must(v.Get() <= 1, "at most one victim")
		a.idle()
		l.idle()
	}},
	{name: "cycles-through-two-readers", bound: 1, body: func(run finder) {
		a, v := newMonitor(nil), new(victims)
		l, _ := newRWMonitor()
		reader := v.want(patiently(a.LockContext), a.Unlock, l.RUnlock)
		explore.Run(l.RLock, l.RLock, a.Lock)
		run(reader, reader, v.want(plainly(l.Lock), l.Unlock, a.Unlock))
		must(v.Get() == 2, "each reader to be a victim")
		a.idle()
		l.idle()
	}},
	{name: "cycle-through-owner", bound: 3, sweptBound: 1, body: func(run finder) {
		g, b, v := newGuest(), newMonitor(nil), new(victims)
		g.lock()
		explore.Run(nothing, b.Lock)
		run(
			v.want(plainly(func() { g.owner.Lock(&b.Monitor) }), func() { g.owner.Exit(&b.Monitor) }, g.unlock),
			v.want(patiently(g.LockContext), g.Unlock, b.Unlock))
		v.exactlyOne()
		g.idle()
		b.idle()
	}},
	{name: "cycle-of-rwkeys", bound: 2, sweptBound: 1, body: func(run finder) {
		k, v := newRWKeyed(), new(victims)
		a, b := k.at(0), k.at(1)
		explore.Run(a.RLock, b.Lock)
		run(v.want(patiently(b.RLockContext), b.RUnlock, a.RUnlock), v.want(patiently(a.LockContext), a.Unlock, b.Unlock))
		v.exactlyOne()
		k.idle()
	}},
	// The signal may queue task 1 while that still holds the lock.
	{name: "early-signal-closes-no-cycle", bound: 3, sweptBound: 1, body: func(run finder) {
		m := heldMonitor(fair())
		c := synchronized.NewCond(m)
		ctx, cancel := explore.WithCancel()
		run(func() { m.wait(func() { outcome(c.WaitContext(ctx)) }); m.out() }, steps(c.Signal, cancel))
		m.idle()
	}},
	{name: "early-signal-of-reader-closes-no-cycle", bound: 2, body: func(run finder) {
		l, _ := newRWMonitor()
		c := synchronized.NewCond(l.in(fair()).RLocker())
		explore.Run(l.RLock)
		run(steps(c.Wait, l.endRead), steps(l.write, c.Signal), c.Signal)
		l.idle()
	}},
	{name: "cycle-closed-by-late-release", bound: 2, sweptBound: 1, reach: []string{"victim"}, body: lateRelease(fair)},
	{name: "cycle-closed-by-stirred-awaiter", bound: 2, sweptBound: 1, reach: []string{"victim"}, body: lateRelease(noClass)},
}

func noClass() *synchronized.Class { return nil }

// Task 2's release may stir task 1 when task 3 is in, and asleep, already.
func lateRelease(class func() *synchronized.Class) func(finder) {
	return func(run finder) {
		a, b, v := newMonitor(class()), newMonitor(nil), new(victims)
		var n explore.Plain[int]
		var in signal
		explore.Run(steps(a.Lock, b.Lock))
		run(
			steps(a.awaiter(context.Background(), &n, 1), a.Unlock, b.Unlock),
			func() { a.Lock(); n.Set(1); in.send(); a.Unlock() },
			steps(in.receive, a.Lock, v.want(patiently(b.LockContext), b.Unlock, a.Unlock)))
		a.idle()
		b.idle()
	}
}
