//go:build explore

package explore_test

import (
	"context"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/queued"
)

// In these scenarios the calls are choices too, for the sake of combinations that
// nobody thought of. They are too large for anything but random schedules.

// anyOf returns a task that makes three of the calls.
func anyOf(calls ...func()) func() {
	return func() {
		for range 3 {
			calls[explore.Choose(len(calls))]()
		}
	}
}

// ripen makes the caller's next entry earn a bias or only be sampled, or its next
// release open the gate.
func ripen(l *lock.Lock) func() {
	return func() {
		[...]func(sys.ID){l.Ripen, lock.SampleEntry, lock.SampleBarrier}[explore.Choose(3)](sys.Self())
	}
}

func mixedMonitor(newClass func() *synchronized.Class) func() {
	return func() {
		c := newClass()
		m, sibling := newMonitor(c), newMonitor(c)
		ctx, cancel := explore.WithCancel()
		recount := func(n int) { m.engine().Recount(sys.Self(), n) }
		cond := synchronized.NewCond(m)
		var never explore.Plain[int]
		task := anyOf(m.once, m.tryOnce, m.onceOrCancel, sibling.once, steps(ripen(m.engine()), m.once),
			steps(ripen(sibling.engine()), sibling.once), steps(lock.OverspendFences, m.once),
			func() {
				m.in()
				recount(lock.WordHolds)
				m.Lock()
				m.holds(1 + lock.WordHolds)
				recount(1)
				m.out()
			},
			func() { m.in(); m.wait(func() { outcome(m.WaitContext(ctx)) }); m.holds(1); m.out() },
			func() { m.in(); m.wait(func() { outcome(cond.WaitContext(ctx)) }); m.holds(1); m.out() },
			steps(m.in, m.Notify, m.out), steps(m.in, m.NotifyAll, m.out), cond.Broadcast,
			m.awaiter(ctx, &never, 99))
		explore.Run(task, task, task, steps(m.once, m.once, cancel))
		m.idle()
		sibling.idle()
	}
}

func (l *rwLock) readOrCancel() {
	if ctx, _ := explore.WithCancel(); outcome(l.RLockContext(ctx)) {
		l.endRead()
	}
}

// nested has tasks take two locks of different kinds at a time. If they keep to
// one order, none may be a victim. If they don't, none may be left parked.
func nested(inOrder bool) func() {
	return func() {
		m, k, v := newMonitor(nil), newKeyed(), new(victims)
		l, _ := newRWMonitor()
		take := func(which int, inside func()) {
			ctx, _ := explore.WithCancel()
			// Only a call with a context can break a cycle.
			wait := func(plain func(), lock func(context.Context) error) func() error {
				if inOrder {
					return plainly(plain)
				}
				return patiently(lock)
			}
			lockKey := func(ctx context.Context) error { return k.LockContext(ctx, 0) }
			ways := [3][2]struct {
				lock   func() error
				unlock func()
			}{
				{{wait(m.Lock, m.LockContext), m.Unlock}, {under(ctx, m.LockContext), m.Unlock}},
				{{wait(l.RLock, l.RLockContext), l.RUnlock}, {wait(l.Lock, l.LockContext), l.Unlock}},
				{{wait(func() { k.Lock(0) }, lockKey), func() { k.Unlock(0) }}, {patiently(lockKey), func() { k.Unlock(0) }}},
			}
			way := ways[which][explore.Choose(2)]
			v.want(way.lock, steps(inside, way.unlock), nothing)()
		}
		task := anyOf(func() {
			first := explore.Choose(3)
			second := (first + 1 + explore.Choose(2)) % 3
			if inOrder {
				first, second = min(first, second), max(first, second)
			}
			take(first, func() { take(second, explore.Switch) })
		})
		if explore.Choose(2) == 0 {
			inBubble(task, task, task, task)
		} else {
			swept(task, task, task)
		}
		if inOrder {
			v.none()
		}
		m.idle()
		k.idle()
		l.idle()
	}
}

// handOver returns a call that takes a hold, and leaves it for any task to release.
func handOver(take, release func()) func() {
	var pending sys.Uint64
	collect := func() {
		if pending.CompareAndSwap(1, 0) {
			release()
		}
	}
	return func() {
		collect()
		if take(); !pending.CompareAndSwap(0, 1) {
			release()
		}
		collect()
	}
}

func mixedMutex(newClass func() *synchronized.Class) func() {
	return func() {
		c := newClass()
		m, sibling := newMutex(c), newMutex(c)
		cond := synchronized.NewCond(&m.Mutex)
		ctx, cancel := explore.WithCancel()
		task := anyOf(m.once, m.tryOnce, m.onceOrCancel, sibling.once, steps(ripen(m.engine()), m.once), handOver(m.in, m.out),
			func() { m.Lock(); outcome(cond.WaitContext(ctx)); m.visit(); m.Unlock() }, cond.Signal, cond.Broadcast)
		explore.Run(task, task, task, steps(m.engine().Gate().Open, m.once, m.once, cancel))
		m.idle()
		sibling.idle()
	}
}

// mixedCond has a condition on each side of a read-write lock.
func mixedCond(newLock func() *rwLock) func() {
	return func() {
		l := newLock()
		writers, readers := synchronized.NewCond(l.rwLocker), synchronized.NewCond(l.RLocker())
		ctx, cancel := explore.WithCancel()
		task := anyOf(l.read, l.writeOrCancel, steps(ripen(l.turnstile), l.write),
			func() { l.Lock(); outcome(writers.WaitContext(ctx)); l.visit(); l.Unlock() },
			func() { l.RLock(); outcome(readers.WaitContext(ctx)); l.endRead() },
			steps(writers.Signal, readers.Broadcast), steps(readers.Signal, writers.Broadcast))
		explore.Run(task, task, task, steps(l.write, writers.Broadcast, l.read, readers.Broadcast, cancel))
		l.idle()
	}
}

// mixedWaits has little else than waits of every kind on one monitor, so that several of them meet.
func mixedWaits() {
	m := newMonitor(nil)
	cond := synchronized.NewCond(m)
	ctx, cancel := explore.WithCancel()
	waitIn := func(wait func(context.Context) error) func() {
		return func() { m.in(); m.wait(func() { outcome(wait(ctx)) }); m.holds(1); m.out() }
	}
	var count explore.Plain[int]
	task := anyOf(waitIn(m.WaitContext), waitIn(cond.WaitContext), waitIn(cond.WaitContext), m.awaiter(ctx, &count, 2), m.awaiter(ctx, &count, 0))
	waker := anyOf(steps(m.in, m.Notify, m.out), steps(m.in, m.NotifyAll, m.out), cond.Broadcast, steps(m.in, cond.Broadcast, m.out),
		steps(ripen(m.engine()), m.once))
	explore.Run(task, task, task, steps(waker, waker, cancel))
	m.idle()
}

var mixedScenarios = []scenario{
	{name: "mixed-waits", ticks: 2, reach: bothOutcomes, body: mixedWaits},
	{name: "mixed-monitor", ticks: 2, body: mixedMonitor(func() *synchronized.Class { return nil })},
	{name: "mixed-eager-monitor", ticks: 2, body: mixedMonitor(func() *synchronized.Class { return eager(1, 3) })},
	{name: "mixed-fair-monitor", body: mixedMonitor(fair)},
	{name: "mixed-mutex", ticks: 2, body: mixedMutex(func() *synchronized.Class { return nil })},
	{name: "mixed-adaptive-mutex", ticks: 2, body: mixedMutex(adaptive)},
	{name: "mixed-eager-fair-mutex", ticks: 2, body: mixedMutex(func() *synchronized.Class {
		return class(synchronized.ClassOptions{Fair: true, Bias: synchronized.BiasEager, RebiasThreshold: 1})
	})},
	{name: "mixed-rwmutex", ticks: 2, body: func() {
		l, sibling := newRWMutex(), newRWMutex()
		task := anyOf(l.read, l.readOrCancel, l.write, l.writeOrCancel, l.tryBoth, steps(l.spread, l.read), steps(ripen(l.turnstile), l.write),
			steps(sibling.spread, sibling.read), sibling.write, handOver(l.RLock, l.endRead), handOver(l.Lock, steps(l.visit, l.Unlock)))
		explore.Run(task, task, task, task)
		l.idle()
		sibling.idle()
	}},
	{name: "mixed-rwmonitor", ticks: 2, body: func() {
		l, _ := newRWMonitor()
		task := anyOf(l.readOrCancel, l.write, l.writeOrCancel, l.tryBoth, steps(ripen(l.turnstile), l.write),
			steps(l.RLock, l.read, l.endRead), steps(l.Lock, l.write, l.RLock, l.Unlock, l.endRead))
		explore.Run(task, task, task, task)
		l.idle()
	}},
	{name: "mixed-semaphore", ticks: 2, body: func() {
		s := &semaphore{Semaphore: queued.NewSemaphore(2)}
		task := anyOf(func() {
			ctx := context.Background()
			if explore.Choose(2) == 1 {
				ctx, _ = explore.WithCancel()
			}
			s.borrow(ctx, 1+int64(explore.Choose(2)))()
		})
		explore.Run(task, task, task, task)
		must(s.TryAcquire(2), "every permit back")
	}},
	{name: "mixed-locks-in-order", body: nested(true)},
	{name: "mixed-locks-in-any-order", reach: []string{"victim"}, body: nested(false)},
	{name: "mixed-rwkeyed", ticks: 2, collide: true, body: func() {
		k := newRWKeyed()
		ctx, _ := explore.WithCancel()
		a, b := k.at(0), k.at(1)
		task := anyOf(a.read, a.readOrCancel, a.write, a.writeOrCancel, a.tryBoth, b.read, b.write, k.set(ctx, 0), k.set(context.Background(), 1),
			steps(a.Lock, a.RLock, a.Unlock, a.endRead), func() { k.borrow(0)() })
		explore.Run(task, task, task, task)
		k.idle()
	}},
	{name: "mixed-guarded", ticks: 2, body: func() {
		g := lightened(place[guarded]())
		ctx, cancel := explore.WithCancel()
		task := anyOf(g.once, steps(ripen(engine(g)), g.once), g.when(ctx, 5), g.when(context.Background(), 2))
		explore.Run(task, task, task, steps(g.once, g.once, cancel))
		idle(engine(g))
	}},
	{name: "mixed-cond-on-rwmutex", ticks: 2, body: mixedCond(newRWMutex)},
	{name: "mixed-cond-on-fair-rwmutex", body: mixedCond(func() *rwLock { return newRWMutex().in(fair()) })},
	{name: "mixed-cond-on-rwmonitor", ticks: 2, body: mixedCond(func() *rwLock { l, _ := newRWMonitor(); return l })},
	{name: "mixed-cond-on-fair-rwmonitor", body: mixedCond(func() *rwLock { l, _ := newRWMonitor(); return l.in(fair()) })},
}
