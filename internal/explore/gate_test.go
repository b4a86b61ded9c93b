//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
)

// lightMonitor returns a monitor that task 1 holds, and will release lightly.
func lightMonitor(c *synchronized.Class) *monitor {
	m := newMonitor(c)
	m.engine().Lighten()
	explore.Run(m.in)
	return m
}

func lightMutex() *mutex {
	m := newMutex(nil)
	m.engine().Lighten()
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
	{name: "light-release-vs-cancelled-sleeper", bound: 2, reach: bothOutcomes, body: func() {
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
}
