//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func eager(rebias, revoke int) *synchronized.Class {
	return class(synchronized.ClassOptions{Bias: synchronized.BiasEager, RebiasThreshold: rebias, RevokeThreshold: revoke})
}

// biasedMonitor returns a free monitor that favours task 1. In class nil it has
// earned that.
func biasedMonitor(c *synchronized.Class) *monitor {
	m := newMonitor(c)
	if c == nil {
		m.engine().Ripen(1)
	}
	explore.Run(m.once)
	mustBeBiased(m.engine())
	return m
}

func biasedMutex() *mutex {
	m := newMutex(adaptive())
	m.engine().Ripen(1)
	explore.Run(m.once)
	mustBeBiased(m.engine())
	return m
}

// fence stands for one that is made for some other lock.
func fence() { sys.Fence(sys.NewTicket()) }

func refused(unlock func()) bool { return recovered(unlock, synchronized.ErrNotOwner) != nil }

var biasScenarios = []scenario{
	{name: "first-comers", bound: 3, reach: []string{"bias", "revocation"}, body: func() {
		m := newMonitor(eager(0, 0))
		explore.Run(m.once, m.once)
		m.idle()
	}},
	{name: "revoke-vs-enter", bound: 3, body: func() {
		m := biasedMonitor(nil)
		explore.Run(steps(m.once, m.once), m.once)
		m.idle()
	}},
	{name: "revoke-vs-leave", bound: 4, body: func() {
		m := biasedMonitor(nil)
		explore.Run(m.in)
		explore.Run(steps(m.out, func() { m.holds(0) }), m.once)
		m.idle()
	}},
	{name: "revoke-vs-reenter", bound: 3, body: func() {
		m := biasedMonitor(nil)
		explore.Run(m.in)
		explore.Run(func() { m.Lock(); m.holds(2); m.Unlock(); m.holds(1); m.out() }, m.once)
		m.idle()
	}},
	{name: "two-revokers", bound: 2, body: func() {
		m := biasedMonitor(nil)
		explore.Run(m.once, m.once, m.tryOnce)
		m.idle()
	}},
	{name: "revoke-vs-spilled-holds", bound: 2, body: func() {
		m := biasedMonitor(nil)
		twoIn, twoOut := m.nest(2)
		explore.Run(m.in)
		m.engine().Deepen(lock.WordHolds - 1)
		explore.Run(func() {
			twoIn()
			m.holds(lock.WordHolds + 1)
			twoOut()
			m.holds(lock.WordHolds - 1)
			m.engine().Recount(1, 1)
			m.out()
		}, m.once)
		m.idle()
	}},
	// Task 1 can stop just before its store, and make it when the lock favours task 2.
	{name: "late-store-across-rebias", bound: 3, reach: []string{"bulk rebias", "rebiased"}, body: func() {
		c := eager(1, 9)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(m.once, func() {
			trigger.once()
			m.once()
			m.once()
		})
		if w := m.engine().Inspect().Word; w.Biased() && w.Owner() == 2 {
			explore.Reach("rebiased")
		}
		m.idle()
	}},
	{name: "late-store-across-earned-bias", bound: 3, body: func() {
		m := biasedMonitor(nil)
		explore.Run(m.once, func() {
			m.once()
			m.engine().Ripen(2)
			m.once()
		})
		m.idle()
	}},
	{name: "lapsed-bias-with-nested-holds", bound: 3, body: func() {
		c := eager(1, 9)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(steps(m.in, m.Lock))
		explore.Run(nothing, trigger.once)
		explore.Run(func() { m.Unlock(); m.holds(1); m.out(); m.holds(0); m.once() }, m.once)
		m.idle()
	}},
	{name: "bulk-rebias", bound: 2, reach: []string{"bulk rebias"}, body: func() {
		c := eager(1, 9)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(m.once, trigger.once, m.once)
		m.idle()
		trigger.idle()
	}},
	{name: "bulk-revoke", bound: 2, reach: []string{"bulk revoke"}, body: func() {
		c := eager(9, 1)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(m.once, trigger.once, m.once)
		m.idle()
		trigger.idle()
	}},
	{name: "bulk-rebias-then-revoke-or-decay", bound: 2, ticks: 1, reach: []string{"bulk rebias", "bulk revoke"}, body: func() {
		c := eager(1, 2)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(steps(m.once, m.once), steps(trigger.once, m.once))
		m.idle()
		trigger.idle()
	}},
	{name: "foreign-unlock-of-biased-mutex", bound: 2, body: func() {
		m := biasedMutex()
		var locked signal
		explore.Run(steps(m.in, locked.send, m.once), steps(locked.receive, m.out), m.once)
		m.idle()
	}},
	{name: "owner-moves-vs-revoker", bound: 2, reach: []string{"revocation"}, body: func() {
		m, o := newMonitor(eager(0, 0)), new(synchronized.Owner)
		var passed signal
		o.Do(&m.Monitor, nothing)
		explore.Run(
			func() { o.Enter(&m.Monitor); m.enter(); passed.send() },
			func() { passed.receive(); o.Do(&m.Monitor, nothing); m.leave(); o.Exit(&m.Monitor) },
			m.once)
		m.idle()
	}},
	{name: "unlock-without-hold-vs-rebias", bound: 3, body: func() {
		c := eager(1, 9)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(func() { must(refused(m.Unlock), "ErrNotOwner") }, steps(trigger.once, m.once))
		m.idle()
	}},
	{name: "two-unlocks-of-biased-mutex", bound: 4, body: func() {
		m := biasedMutex()
		var first, second bool
		explore.Run(m.Lock)
		explore.Run(func() { first = refused(m.Unlock) }, func() { second = refused(m.Unlock) })
		must(first != second, "exactly one ErrNotOwner")
		m.idle()
	}},
	{name: "promotion-to-bias-vs-contenders", bound: 2, body: func() {
		m := newMonitor(nil)
		m.engine().Ripen(1)
		explore.Run(steps(m.once, m.once), m.once, m.tryOnce)
		m.idle()
	}},
	{name: "too-many-holds-vs-revoker", bound: 3, body: func() {
		m := heldBiased()
		m.engine().Deepen(lock.MaxHolds)
		explore.Run(func() {
			must(recovered(m.Lock, lock.ErrTooManyHolds) != nil, "a panic")
			m.holds(lock.MaxHolds)
		}, m.tryOnce)
	}},
	{name: "biased-mutex-waits-for-itself", bound: 3, body: func() {
		m := biasedMutex()
		explore.Run(m.in)
		explore.Run(m.once, m.out)
		m.idle()
	}},
	{name: "bias-is-taken-over-vs-bulk-revoke", bound: 2, reach: []string{"bulk revoke"}, body: func() {
		c := eager(1, 2)
		m, first := biasedMonitor(c), biasedMonitor(c)
		explore.Run(nothing, first.once)
		second := biasedMonitor(c)
		explore.Run(m.once, steps(m.once, m.once), second.once)
		must(!m.engine().Limited(), "no bias that outlasts a bulk revoke")
		m.idle()
	}},
	// A fence that is under way when the limit goes is too early.
	{name: "revoke-vs-another-fence", bound: 3, body: func() {
		m := biasedMonitor(nil)
		explore.Run(m.once, m.tryOnce, fence)
		m.idle()
	}},
	{name: "bulk-rebias-vs-another-fence", bound: 2, reach: []string{"bulk rebias"}, body: func() {
		c := eager(1, 9)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(steps(fence, m.once), steps(trigger.once, m.once))
		m.idle()
	}},
	{name: "revoke-after-the-fence-of-an-epoch", bound: 3, body: func() {
		c := eager(1, 9)
		m, trigger := biasedMonitor(c), biasedMonitor(c)
		explore.Run(nothing, trigger.once)
		explore.Run(steps(m.once, m.once), m.once)
		m.idle()
	}},
	{name: "copy-of-biased-monitor", bound: 2, body: func() {
		m, twin := biasedMonitor(nil), newMonitor(nil)
		overwrite(&twin.Monitor, &m.Monitor)
		explore.Run(steps(twin.once, m.once), steps(twin.once, m.once))
		m.idle()
		twin.idle()
	}},
}
