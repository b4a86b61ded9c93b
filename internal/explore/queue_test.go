//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
)

func fair() *synchronized.Class { return class(synchronized.ClassOptions{Fair: true}) }

// heldMonitor returns a monitor that task 1 holds.
func heldMonitor(c *synchronized.Class) *monitor {
	m := newMonitor(c)
	explore.Run(m.in)
	return m
}

var queueScenarios = []scenario{
	{name: "inflate-vs-deflate", bound: 2, reach: []string{"deflation"}, body: func() {
		m := heldMonitor(adaptive())
		explore.Run(m.out, m.once, m.once)
		m.idle()
	}},
	{name: "barger-vs-starving-successor", bound: 3, ticks: 1, body: func() {
		m := heldMonitor(adaptive())
		explore.Run(steps(m.out, m.once, m.once), m.once)
		m.idle()
	}},
	{name: "wake-up-vs-cancel", bound: 2, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		explore.Run(m.out, m.onceOrCancel, m.once)
		m.idle()
	}},
	{name: "hand-off-vs-cancel", bound: 3, ticks: 1, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		explore.Run(steps(m.out, m.once, m.once), steps(m.onceOrCancel, m.once))
		m.idle()
	}},
	{name: "fair-hand-off-vs-two-cancels", bound: 2, reach: bothOutcomes, body: func() {
		m := heldMonitor(fair())
		explore.Run(m.out, m.onceOrCancel, m.onceOrCancel)
		m.idle()
	}},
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
}
