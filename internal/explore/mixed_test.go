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
		var never explore.Plain[int]
		task := anyOf(m.once, m.tryOnce, m.onceOrCancel, sibling.once, steps(ripen(m.engine()), m.once),
			func() {
				m.in()
				recount(lock.WordHolds)
				m.Lock()
				m.holds(1 + lock.WordHolds)
				recount(1)
				m.out()
			},
			func() { m.in(); m.wait(func() { outcome(m.WaitContext(ctx)) }); m.holds(1); m.out() },
			steps(m.in, m.Notify, m.out),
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
			ways := [3][2]struct {
				lock   func() error
				unlock func()
			}{
				{{plainly(m.Lock), m.Unlock}, {under(ctx, m.LockContext), m.Unlock}},
				{{plainly(l.RLock), l.RUnlock}, {plainly(l.Lock), l.Unlock}},
				{{plainly(func() { k.Lock(0) }), func() { k.Unlock(0) }},
					{func() error { return k.LockContext(context.Background(), 0) }, func() { k.Unlock(0) }}},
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
		explore.Run(task, task, task, task)
		if inOrder {
			v.none()
		}
		m.idle()
		k.idle()
		l.idle()
	}
}

var mixedScenarios = []scenario{
	{name: "mixed-monitor", ticks: 2, body: mixedMonitor(func() *synchronized.Class { return nil })},
	{name: "mixed-eager-monitor", ticks: 2, body: mixedMonitor(func() *synchronized.Class { return eager(1, 3) })},
	{name: "mixed-fair-monitor", body: mixedMonitor(fair)},
	{name: "mixed-mutex", ticks: 2, body: func() {
		m := newMutex(nil)
		var handover sys.Uint64 // 1 while a hold is there for anyone to release
		release := func() {
			if handover.CompareAndSwap(1, 0) {
				m.out()
			}
		}
		task := anyOf(m.once, release, steps(ripen(m.engine()), m.once),
			func() { m.in(); handover.Store(1); release() })
		explore.Run(task, task, task)
		m.idle()
	}},
	{name: "mixed-rwmutex", ticks: 2, body: func() {
		l := newRWMutex()
		task := anyOf(l.read, l.readOrCancel, l.write, l.writeOrCancel, l.tryBoth, steps(l.spread, l.read), steps(ripen(l.turnstile), l.write))
		explore.Run(task, task, task, task)
		l.idle()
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
}
