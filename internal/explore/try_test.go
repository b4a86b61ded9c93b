//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A holding is a lock that task 1 holds, and a way for another task to try for it.
type holding struct {
	unlock func()
	try    func() bool
}

// unlockVsTry has task 1 unlock and then look for work, while task 2 posts work and
// then tries the lock. One must see the other.
func unlockVsTry(state string, hold func() holding) scenario {
	return scenario{name: "try-" + state, bound: 4, reach: []string{"only the work", "only the unlock"}, body: func() {
		h := hold()
		var work sys.Uint64
		var found, got bool
		explore.Run(func() { h.unlock(); found = work.Load() == 1 }, func() { work.Store(1); got = h.try() })
		if must(found || got, "one to see the other"); !got {
			explore.Reach("only the work")
		} else if !found {
			explore.Reach("only the unlock")
		}
	}}
}

type tryLocker interface {
	Lock()
	TryLock() bool
	Unlock()
}

func locked(l tryLocker) holding {
	explore.Run(l.Lock)
	return holding{l.Unlock, l.TryLock}
}

func written(l *rwLock) holding {
	explore.Run(l.Lock)
	return holding{l.Unlock, l.TryRLock}
}

func beingRead(l *rwLock) holding {
	explore.Run(l.RLock)
	return holding{l.RUnlock, l.TryLock}
}

// drainers has each task post work, and then do all that there is for as long as it
// can get the lock, as a cache drains its buffers.
func drainers(newLock func() tryLocker) func() {
	return func() {
		l := newLock()
		var work sys.Uint64
		task := func() {
			for work.Add(1); work.Load() != 0 && l.TryLock(); l.Unlock() {
				work.Store(0)
			}
		}
		explore.Run(task, task, task)
		must(work.Load() == 0, "one to see the other")
	}
}

func unbiasable() *synchronized.Class {
	return class(synchronized.ClassOptions{Bias: synchronized.BiasOff})
}

func lightened[L any](l *L) *L {
	engine(l).Gate().Open()
	return l
}

var tryScenarios = []scenario{
	unlockVsTry("mutex", func() holding { return locked(newMutex(nil)) }),
	unlockVsTry("light-mutex", func() holding { return locked(lightMutex()) }),
	unlockVsTry("light-fair-mutex", func() holding { return locked(lightened(newMutex(fair()))) }),
	unlockVsTry("unbiasable-mutex", func() holding { return locked(lightened(newMutex(unbiasable()))) }),
	unlockVsTry("biased-mutex", func() holding { return locked(biasedMutex()) }),
	unlockVsTry("monitor", func() holding { return locked(newMonitor(nil)) }),
	unlockVsTry("light-monitor", func() holding { return locked(lightened(newMonitor(nil))) }),
	unlockVsTry("unbiasable-monitor", func() holding { return locked(lightened(newMonitor(unbiasable()))) }),
	unlockVsTry("monitor-whose-gate-opens", func() holding { lock.SampleBarrier(1); return locked(newMonitor(nil)) }),
	unlockVsTry("biased-monitor", func() holding { return locked(biasedMonitor(nil)) }),
	unlockVsTry("bias-with-no-limit", func() holding { return locked(limitless()) }),
	unlockVsTry("lapsed-bias", func() holding {
		c := eager(1, 9)
		h := locked(biasedMonitor(c))
		explore.Run(nothing, biasedMonitor(c).once)
		return h
	}),
	unlockVsTry("inflated-monitor", func() holding {
		m := lightMonitor(nil)
		m.engine().Deepen(lock.WordHolds + 1)
		return holding{func() { m.engine().Recount(1, 1); m.Unlock() }, m.TryLock}
	}),
	unlockVsTry("owner", func() holding {
		g := newGuest()
		g.lock()
		return holding{g.unlock, g.TryLock}
	}),
	unlockVsTry("rwmutex", func() holding { return locked(newRWMutex().light()) }),
	unlockVsTry("biased-rwmutex", func() holding { return locked(biasedRWMutex()) }),
	unlockVsTry("to-read-rwmutex", func() holding { return written(newRWMutex().light()) }),
	unlockVsTry("read-rwmutex", func() holding { return beingRead(newRWMutex()) }),
	unlockVsTry("spread-rwmutex", func() holding { l := newRWMutex(); l.spread(); return beingRead(l) }),
	unlockVsTry("rwmonitor", func() holding { l, _ := newRWMonitor(); return locked(l.light()) }),
	unlockVsTry("to-read-rwmonitor", func() holding { l, _ := newRWMonitor(); return written(l.light()) }),
	unlockVsTry("read-rwmonitor", func() holding { l, _ := newRWMonitor(); return beingRead(l) }),
	unlockVsTry("key", func() holding {
		k := newKeyed()
		explore.Run(func() { k.Lock(0) })
		return holding{func() { k.Unlock(0) }, func() bool { return k.TryLock(0) }}
	}),
	unlockVsTry("rwkey", func() holding { return locked(newRWKeyed().at(0)) }),
	unlockVsTry("to-read-rwkey", func() holding { return written(newRWKeyed().at(0)) }),
	unlockVsTry("read-rwkey", func() holding { return beingRead(newRWKeyed().at(0)) }),
	{name: "try-vs-reopened-gate", bound: 2, body: func() {
		m := lightMonitor(nil)
		var work sys.Uint64
		var found, got bool
		explore.Run(func() { m.Unlock(); found = work.Load() == 1 }, func() { work.Store(1); got = m.TryLock() }, m.engine().Gate().Open)
		must(found || got, "one to see the other")
	}},
	{name: "drainers-of-light-mutex", bound: 2, body: drainers(func() tryLocker { return lightMutex() })},
	{name: "drainers-of-biased-monitor", bound: 2, body: drainers(func() tryLocker { return biasedMonitor(nil) })},
	{name: "drainers-of-rwmutex", bound: 2, body: drainers(func() tryLocker { return newRWMutex().light() })},
	// If task 2 keeps task 3 out by a closed queue, it must go on to see the work.
	{name: "try-vs-cancelled-starving-waiter", bound: 2, ticks: 1, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		var work sys.Uint64
		var seen explore.Ghost
		var last signal
		out := func() { m.out(); seen.Add(int(work.Load())) }
		explore.Run(steps(out, m.in, out, last.send), func() {
			if ctx, _ := explore.WithCancel(); outcome(m.LockContext(ctx)) {
				m.enter()
				out()
			}
		}, func() {
			last.receive()
			if work.Store(1); m.TryLock() {
				m.enter()
				out()
			}
		})
		must(seen.Get() > 0, "one to see the other")
	}},
}
