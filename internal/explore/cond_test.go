//go:build explore

package explore_test

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
)

var condScenarios = []scenario{
	// As in notify-vs-cancel, but the signal is sent without the lock.
	{name: "signal-vs-cancel", bound: 2, reach: bothOutcomes, body: func() {
		m := newMutex(nil)
		c := synchronized.NewCond(m)
		var secondIn signal
		var signals explore.Ghost
		send := func() { signals.Add(1); c.Signal() }
		take := func() { must(signals.Add(-1) >= 0, "no spurious wake-up") }
		explore.Run(m.Lock)
		explore.Run(func() {
			if ctx, _ := explore.WithCancel(); outcome(c.WaitContext(ctx)) {
				take()
				send()
			}
			m.Unlock()
		},
			func() { m.Lock(); secondIn.send(); c.Wait(); take(); m.Unlock() },
			steps(secondIn.receive, m.once, send))
		m.idle()
	}},
	{name: "broadcast-on-light-mutex", bound: 3, body: func() {
		m := lightMutex()
		c := synchronized.NewCond(m)
		var open explore.Plain[bool]
		explore.Run(func() {
			if m.Lock(); !open.Get() {
				c.Wait()
			}
			must(open.Get(), "no spurious wake-up")
			m.Unlock()
		}, func() { m.in(); open.Set(true); m.out(); c.Broadcast() })
		m.idle()
	}},
	{name: "cond-on-biased-monitor", bound: 3, reach: bothOutcomes, body: func() {
		m := heldBiased()
		c := synchronized.NewCond(m)
		ctx, _ := explore.WithCancel()
		explore.Run(func() {
			m.Lock()
			m.wait(func() { outcome(c.WaitContext(ctx)) })
			m.holds(2)
			m.Unlock()
			m.out()
		}, steps(m.once, c.Signal))
		m.idle()
	}},
	{name: "cond-on-rwmonitor", bound: 3, body: func() {
		l, m := newRWMonitor()
		c := synchronized.NewCond(m)
		explore.Run(steps(l.Lock, l.Lock, l.RLock))
		explore.Run(func() {
			c.Wait()
			must(m.HoldCount() == 2 && m.ReadHoldCount() == 1, "the same holds after Wait")
			steps(l.visit, l.RUnlock, l.Unlock, l.Unlock)()
		}, steps(l.RLock, c.Signal, l.endRead))
		l.idle()
	}},
}
