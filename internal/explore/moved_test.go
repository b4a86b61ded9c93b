//go:build explore

package explore_test

import (
	"context"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
)

// In these, a goroutine that doesn't hold a lock changes that lock's queue.

func init() { deadlockScenarios = append(deadlockScenarios, movedScenarios...) }

var movedScenarios = []scenario{
	// The signal can queue task 1 for the turnstile before it has given up its read hold.
	{name: "signal-before-waiter-unlocks-is-no-cycle", bound: 2, body: func() {
		l, m := newRWMonitor()
		m.SetClass(fair())
		c, v := synchronized.NewCond(m.RLocker()), new(victims)
		ctx, _ := explore.WithCancel()
		var back signal
		explore.Run(m.RLock)
		explore.Run(
			func() { _ = c.WaitContext(ctx); back.send(); m.RUnlock() },
			v.want(plainly(m.Lock), m.Unlock, nothing),
			func() {
				for c.Waiting() == 0 && back.w.Load().N == 0 {
					explore.Yield()
				}
				c.Signal()
			})
		v.none()
		l.idle()
	}},
	// Task 3 can take m and block on outer before task 2's release has queued task 1.
	{name: "cycle-closed-by-late-visit", bound: 2, reach: []string{"victim"}, body: func() {
		m, outer, v := newMonitor(nil), newMonitor(nil), new(victims)
		var ready explore.Plain[bool]
		var set signal
		explore.Run(steps(outer.Lock, m.Lock))
		explore.Run(
			func() { _ = m.Await(context.Background(), ready.Get); m.Unlock(); outer.Unlock() },
			func() { m.Lock(); ready.Set(true); set.send(); m.Unlock() },
			steps(set.receive, m.Lock, v.want(plainly(outer.Lock), outer.Unlock, m.Unlock)))
		m.idle()
		outer.idle()
	}},
	// If the queue keeps a TryLock out of a free lock, someone has to get that lock.
	{name: "try-vs-cancelled-starving-successor", bound: 3, ticks: 1, reach: []string{"kept out"}, body: func() {
		m := newMutex(nil)
		ctx, _ := explore.WithCancel()
		var pending explore.Word
		var served explore.Ghost
		serve := func() {
			if pending.Load().N != 0 {
				served.Add(1)
			}
		}
		unlock := steps(m.Unlock, serve)
		explore.Run(m.Lock)
		explore.Run(steps(unlock, m.Lock, unlock), func() {
			if m.LockContext(ctx) == nil {
				unlock()
			}
		}, func() {
			if pending.Store(explore.Value{N: 1}); m.TryLock() {
				unlock()
			} else if m.engine().Closed() {
				explore.Reach("kept out")
			}
		})
		must(served.Get() > 0, "one side to see the other")
		m.idle()
	}},
}
