//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// lightMonitor returns a monitor that task 1 holds, and will release lightly.
func lightMonitor(c *synchronized.Class) *monitor {
	m := newMonitor(c)
	m.engine().Gate().Open()
	explore.Run(m.in)
	return m
}

func lightMutex() *mutex {
	m := newMutex(nil)
	m.engine().Gate().Open()
	return m
}

// reuse has task 2 take m from task 1, and then reset it, or copy it and use
// both, while task 1's Unlock may still be returning.
func reuse(first func() *mutex) func() {
	return func() {
		m, twin := first(), newMutex(nil)
		explore.Run(m.in)
		explore.Run(m.out, func() {
			m.once()
			if explore.Choose(2) == 0 {
				explore.Overwrite(func() { m.Mutex = synchronized.Mutex{} })
			} else {
				explore.Overwrite(func() { overwrite(&twin.Mutex, &m.Mutex) })
			}
			m.in()
			twin.once()
			m.out()
		})
		m.idle()
		twin.idle()
	}
}

func overwrite[T any](to, from *T) { *to = *from }

// unlockEarly has task 2 release task 1's hold as soon as it can be seen, which may
// be before Lock has returned, and then take the lock itself.
func unlockEarly(first func() *mutex) func() {
	return func() {
		m := first()
		explore.Run(m.Lock, func() {
			for !m.engine().Held() {
				explore.Yield()
			}
			m.Unlock()
			m.once()
		})
		m.idle()
	}
}

// twoQueued waits for two entrants, and opens the gate that they have shut. The first two releases that
// then pass the successor take the latch to check on it, so only a third can miss a signal.
func twoQueued(l *lock.Lock) func() {
	return func() {
		for l.Inspect().Entering < 2 {
			explore.Yield()
		}
		l.Gate().Open()
	}
}

var gateScenarios = []scenario{
	{name: "light-release-vs-sleeper", bound: 4, reach: []string{"fence"}, body: func() {
		m := lightMonitor(adaptive())
		explore.Run(m.out, m.once)
		m.idle()
	}},
	{name: "light-release-vs-sleeper-and-barger", bound: 2, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out, m.once, m.once)
		m.idle()
	}},
	{name: "light-release-and-return-vs-sleeper", bound: 3, body: func() {
		m := lightMonitor(nil)
		explore.Run(steps(m.out, m.once), m.once)
		m.idle()
	}},
	{name: "defeat-ahead-of-a-sleeper", bound: 2, body: func() {
		m := lightMonitor(nil)
		explore.Run(steps(twoQueued(m.engine()), m.out, m.once, m.once, m.once), m.once, m.once)
		m.idle()
	}},
	{name: "early-unlock-of-successor", bound: 2, body: func() {
		m := lightMutex()
		explore.Run(m.in)
		pass := func() {
			if m.TryLock() {
				m.Unlock()
			}
		}
		explore.Run(steps(twoQueued(m.engine()), m.out, pass, pass, func() {
			for !m.engine().Held() {
				explore.Yield()
			}
			m.Unlock()
		}), m.Lock, m.Lock)
		must(m.engine().Held(), "the second entrant to have the mutex")
	}},
	{name: "light-release-vs-cancelled-sleeper", bound: 1, reach: bothOutcomes, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out, m.onceOrCancel, m.once)
		m.idle()
	}},
	{name: "light-reentry-vs-sleeper", bound: 3, body: func() {
		m := lightMonitor(nil)
		explore.Run(func() { m.Lock(); m.holds(2); m.Unlock(); m.out() }, m.once)
		m.idle()
	}},
	{name: "light-locks-share-a-gate", bound: 2, collide: true, body: func() {
		a, b := lightMonitor(nil), lightMonitor(nil)
		explore.Run(steps(a.out, b.out), a.once, b.once)
		must(a.engine().Residue() == nil, "an idle lock")
		b.idle()
	}},
	{name: "foreign-unlock-of-light-mutex", bound: 2, body: func() {
		m := lightMutex()
		explore.Run(m.in)
		explore.Run(m.once, m.out, m.once)
		m.idle()
	}},
	{name: "gate-opens-vs-contenders", bound: 2, reach: []string{"fence"}, body: func() {
		m := heldMonitor(nil)
		lock.SampleBarrier(1)
		explore.Run(steps(m.out, m.once), m.once, m.tryOnce)
		m.idle()
	}},
	{name: "promotion-from-light-to-bias", bound: 3, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out)
		m.engine().Ripen(1)
		explore.Run(steps(m.once, m.once), m.once)
		m.idle()
	}},
	{name: "reuse-during-thin-unlock", bound: 3, body: reuse(func() *mutex { return newMutex(nil) })},
	{name: "reuse-during-light-unlock", bound: 3, body: reuse(lightMutex)},
	{name: "reuse-during-biased-unlock", bound: 3, body: reuse(biasedMutex)},
	{name: "reuse-during-fair-unlock", bound: 3, body: reuse(func() *mutex { return lightened(newMutex(fair())) })},
	{name: "shut-gate-monitor-vs-sleeper", bound: 4, body: func() {
		m := heldMonitor(nil)
		explore.Run(m.out, m.once)
		m.idle()
	}},
	{name: "shut-gate-mutex-vs-sleeper", bound: 3, body: func() {
		m := newMutex(nil)
		explore.Run(m.once, m.once)
		m.idle()
	}},
	{name: "light-mutex-vs-sleeper", bound: 3, reach: []string{"fence"}, body: func() {
		m := lightMutex()
		explore.Run(m.once, m.once)
		m.idle()
	}},
	{name: "careful-release-vs-sleeper", bound: 3, body: func() {
		m := lightMonitor(unbiasable())
		explore.Run(steps(m.out, m.once), m.once)
		must(sys.Fences() == 0, "no fence")
		m.idle()
	}},
	{name: "careful-mutex-vs-sleeper", bound: 2, body: func() {
		m := lightened(newMutex(unbiasable()))
		explore.Run(m.in)
		explore.Run(steps(m.out, m.once), m.once)
		must(sys.Fences() == 0, "no fence")
		m.idle()
	}},
	{name: "gate-reopens-before-monitor-release", bound: 2, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out, m.once, m.engine().Gate().Open)
		m.idle()
	}},
	{name: "gate-reopens-before-mutex-release", bound: 2, body: func() {
		m := lightMutex()
		explore.Run(m.in)
		explore.Run(m.out, m.once, m.engine().Gate().Open)
		m.idle()
	}},
	{name: "neighbour-reopens-gate", bound: 2, ticks: 1, collide: true, reach: []string{"reopened"}, body: func() {
		m, neighbour := lightMonitor(nil), newMutex(nil)
		lock.SampleBarrier(1)
		explore.Run(steps(neighbour.once, m.out), m.once)
		if sys.Fences() > 0 && m.engine().Gate().IsOpen() {
			explore.Reach("reopened")
		}
		m.idle()
	}},
	{name: "unlock-as-mutex-is-entered", bound: 3, body: unlockEarly(func() *mutex { return newMutex(nil) })},
	{name: "unlock-as-entry-is-sampled", bound: 3, body: unlockEarly(func() *mutex { lock.SampleEntry(1); return newMutex(adaptive()) })},
	{name: "unlock-as-bias-is-earned", bound: 3, reach: []string{"bias"}, body: unlockEarly(func() *mutex {
		m := newMutex(adaptive())
		m.engine().Ripen(1)
		return m
	})},
	{name: "unlock-as-biased-mutex-is-entered", bound: 3, body: unlockEarly(biasedMutex)},
	{name: "gate-of-neighbour-is-open", bound: 2, body: func() {
		neighbour, m := lightMonitor(nil), heldMonitor(nil)
		explore.Run(steps(neighbour.out, m.out), m.once)
		m.idle()
	}},
}
