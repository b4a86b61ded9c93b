//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
)

func fair() *synchronized.Class { return class(synchronized.ClassOptions{Fair: true}) }

// heldMonitor returns a monitor that task 1 holds.
func heldMonitor(c *synchronized.Class) *monitor {
	m := newMonitor(c)
	explore.Run(m.in)
	return m
}

// A section is a lock and its room.
type section interface {
	in()
	out()
	idle()
	engine() *lock.Lock
}

// starve has task 1 keep taking the lock back, which must end once the queue is closed.
func starve(newLock func() section) func() {
	return func() {
		m := newLock()
		var served explore.Plain[bool]
		explore.Run(m.in)
		explore.Run(func() {
			m.out()
			m.in()
			m.out()
			m.in()
			closed := m.engine().Closed()
			m.out()
			if m.in(); closed {
				must(served.Get(), "those who had queued to go first")
				explore.Reach("closed")
			}
			m.out()
		}, func() { m.in(); served.Set(true); m.out() })
		m.idle()
	}
}

// moveQueue has task 2 sleep on one lock and then on another, with the same queue.
// Task 1 may have found that by way of the first.
func moveQueue(classes func() (from, to *synchronized.Class)) func() {
	return func() {
		from, to := classes()
		a, b := heldMonitor(from), heldMonitor(to)
		explore.Run(steps(a.out, a.once, b.out), steps(a.once, b.once))
		a.idle()
		b.idle()
	}
}

var queueScenarios = []scenario{
	{name: "inflate-vs-deflate", bound: 2, reach: []string{"deflation"}, body: func() {
		m := heldMonitor(adaptive())
		explore.Run(m.out, m.once, m.once)
		m.idle()
	}},
	{name: "barger-vs-starving-successor", bound: 2, ticks: 1, reach: []string{"closed"}, body: starve(func() section { return newMonitor(nil) })},
	{name: "barger-vs-starving-mutex", bound: 2, ticks: 1, reach: []string{"closed"}, body: starve(func() section { return lightMutex() })},
	{name: "wake-up-vs-cancel", bound: 2, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		explore.Run(m.out, m.onceOrCancel, m.once)
		m.idle()
	}},
	{name: "hand-off-vs-cancel", bound: 2, ticks: 1, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		explore.Run(steps(m.out, m.once, m.once), steps(m.onceOrCancel, m.once))
		m.idle()
	}},
	{name: "fair-hand-off-vs-two-cancels", bound: 1, reach: bothOutcomes, body: func() {
		m := heldMonitor(fair())
		explore.Run(m.out, m.onceOrCancel, m.onceOrCancel)
		m.idle()
	}},
	{name: "barger-vs-starving-mutex-of-a-class", bound: 1, ticks: 1, reach: []string{"closed"},
		body: starve(func() section { return lightened(newMutex(adaptive())) })},
	{name: "barger-vs-starving-unbiasable-mutex", bound: 1, ticks: 1, reach: []string{"closed"},
		body: starve(func() section { return newMutex(unbiasable()) })},
	{name: "barger-vs-starving-unbiasable-monitor", bound: 1, ticks: 1, reach: []string{"closed"},
		body: starve(func() section { return newMonitor(unbiasable()) })},
	{name: "fair-order", bound: 2, reach: []string{"queued"}, body: func() {
		m := heldMonitor(fair())
		var entered explore.Ghost
		other := func() { m.in(); entered.Add(1); m.out() }
		explore.Run(func() {
			queued := m.engine().Inspect().Entering
			m.out()
			m.in()
			if must(entered.Get() >= queued, "those who had queued to go first"); queued == 2 {
				explore.Reach("queued")
			}
			m.out()
		}, other, other)
		m.idle()
	}},
	{name: "two-locks-in-one-bucket", bound: 2, collide: true, body: func() {
		a, b := heldMonitor(nil), heldMonitor(nil)
		explore.Run(steps(a.out, b.out), a.once, b.once)
		a.idle()
		b.idle()
	}},
	{name: "queue-moves-to-fair-lock", bound: 3, body: moveQueue(func() (from, to *synchronized.Class) { return nil, fair() })},
	{name: "queue-moves-from-unbiasable-lock", bound: 3, body: moveQueue(func() (from, to *synchronized.Class) { return unbiasable(), nil })},
	{name: "fair-mutex-vs-try", bound: 2, body: func() {
		m := newMutex(fair())
		explore.Run(m.in)
		explore.Run(m.out, m.once, m.tryOnce)
		m.idle()
	}},
}
