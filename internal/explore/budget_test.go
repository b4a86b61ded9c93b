//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// limitless returns a monitor that was biased to task 1 with the budget in debt.
func limitless() *monitor {
	lock.OverspendFences()
	m := biasedMonitor(eager(0, 0))
	must(!sys.Tuned || !m.engine().Limited(), "a bias with no limit")
	return m
}

// indebted returns two monitors of the default class that favour task 1. To revoke
// either is to end the epoch.
func indebted() (m, trigger *monitor) {
	m, trigger = biasedMonitor(nil), biasedMonitor(nil)
	must(m.engine().Limited(), "a bias with a limit")
	lock.OverspendFences()
	return m, trigger
}

var budgetScenarios = []scenario{
	{name: "no-limit-vs-revoker", bound: 3, body: func() {
		m := limitless()
		explore.Run(steps(m.once, m.once), m.once)
		m.idle()
	}},
	{name: "limit-returns-vs-revoker", bound: 2, ticks: 1, reach: []string{"fence"}, body: func() {
		m := limitless()
		explore.Run(steps(m.once, m.once), m.once)
		m.idle()
	}},
	{name: "debt-ends-epoch-vs-enter", bound: 3, body: func() {
		m, trigger := indebted()
		explore.Run(steps(m.once, m.once), m.once)
		must(!trigger.engine().Limited(), "the end of the epoch")
		m.idle()
	}},
	{name: "lapsed-bias-shares-a-fence", bound: 2, body: func() {
		m, trigger := indebted()
		explore.Run(m.once, trigger.once, m.once)
		m.idle()
		trigger.idle()
	}},
	{name: "lapsed-bias-renews-vs-revoker", bound: 2, ticks: 1, reach: []string{"renewed"}, body: func() {
		m, trigger := indebted()
		explore.Run(nothing, trigger.once)
		explore.Run(func() {
			if m.once(); m.engine().Limited() {
				explore.Reach("renewed")
			}
			m.once()
		}, m.once)
		m.idle()
	}},
	{name: "bias-is-earned-as-epoch-ends", bound: 2, ticks: 1, body: func() {
		m, trigger := newMonitor(nil), biasedMonitor(nil)
		m.engine().Ripen(1)
		explore.Run(steps(m.once, m.once), steps(lock.OverspendFences, trigger.once, m.once))
		m.idle()
	}},
}
