//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/mark"
)

// lightMonitor returns a monitor that task 1 holds, and will release lightly.
func lightMonitor(c *synchronized.Class) *monitor {
	m := newMonitor(c)
	m.engine().Ripen(0)
	explore.Run(m.in)
	mustBe(m.engine(), mark.Light)
	return m
}

func lightMutex() *mutex {
	m := new(mutex)
	m.engine().Ripen(0)
	explore.Run(m.once)
	mustBe(m.engine(), mark.Light)
	return m
}

// reuse has task 2 take m from task 1, and then reset it, or copy it and use
// both, while task 1's Unlock may still be returning.
func reuse(newMutex func() *mutex) func() {
	return func() {
		m, twin := newMutex(), new(mutex)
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

var lightScenarios = []scenario{
	{name: "light-release-vs-park", bound: 4, late: true, reach: []string{"light loss"}, body: func() {
		m := lightMonitor(class(synchronized.ClassOptions{}))
		explore.Run(m.out, m.once)
		m.idle()
	}},
	{name: "light-release-vs-watcher-and-barger", bound: 2, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out, m.once, m.once)
		m.idle()
	}},
	{name: "light-release-and-return-vs-watcher", bound: 3, body: func() {
		m := lightMonitor(nil)
		explore.Run(steps(m.out, m.once), m.once)
		m.idle()
	}},
	{name: "light-release-vs-cancelled-watcher", bound: 2, reach: bothOutcomes, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out, m.onceOrCancel, m.once)
		m.idle()
	}},
	{name: "light-reentry-vs-watcher", bound: 3, body: func() {
		m := lightMonitor(nil)
		explore.Run(func() { m.Lock(); m.holds(2); m.Unlock(); m.out() }, m.once)
		m.idle()
	}},
	{name: "light-locks-share-a-watcher-count", bound: 2, collide: true, body: func() {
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
	{name: "promotion-to-light-vs-contenders", bound: 2, late: true, reach: []string{"lightening", "light loss"}, body: func() {
		m := newMonitor(class(synchronized.ClassOptions{}))
		m.engine().Ripen(0)
		explore.Run(m.once, m.once, m.tryOnce)
		m.idle()
	}},
	{name: "promotion-from-light-to-bias", bound: 3, body: func() {
		m := lightMonitor(nil)
		explore.Run(m.out)
		m.engine().Ripen(1)
		explore.Run(steps(m.once, m.once), m.once)
		m.idle()
	}},
	{name: "reuse-during-thin-unlock", bound: 3, body: reuse(func() *mutex { return new(mutex) })},
	{name: "reuse-during-light-unlock", bound: 3, body: reuse(lightMutex)},
	{name: "reuse-during-biased-unlock", bound: 3, body: reuse(biasedMutex)},
}
