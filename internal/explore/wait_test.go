//go:build explore

package explore_test

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
)

// wait calls a method that waits, and is outside the room while it does.
func (m *monitor) wait(f func()) {
	m.leave()
	f()
	m.enter()
}

// waitNotify has task 1, which holds m once, wait with more holds for task 2.
func waitNotify(more int, newMonitor func() *monitor) func() {
	return func() {
		m := newMonitor()
		var notified explore.Plain[bool]
		m.engine().Deepen(1 + more)
		explore.Run(func() {
			m.wait(m.Wait)
			must(notified.Get(), "no spurious wake-up")
			m.holds(1 + more)
			m.engine().Recount(1, 1)
			m.out()
		}, func() {
			m.in()
			m.Notify()
			notified.Set(true)
			m.engine().Recount(2, 1+more)
			m.Unlock()
			m.holds(more)
			m.engine().Recount(2, 1)
			m.out()
		})
		m.idle()
	}
}

func heldBiased() *monitor {
	m := biasedMonitor(nil)
	explore.Run(m.in)
	return m
}

// awaiter returns a task that waits until *n is want, and then adds one.
func (m *monitor) awaiter(ctx context.Context, n *explore.Plain[int], want int) func() {
	return func() {
		m.Lock()
		err := m.Await(ctx, func() bool {
			m.enter()
			defer m.leave()
			return n.Get() >= want
		})
		if m.enter(); outcome(err) {
			must(n.Get() >= want, "Await to return nil only when ready")
		}
		n.Set(n.Get() + 1)
		m.out()
	}
}

// awaitVsCancel races the section that an awaiter waits for with the end of its context.
func awaitVsCancel(m *monitor) {
	ctx, _ := explore.WithCancel()
	var n explore.Plain[int]
	explore.Run(m.awaiter(ctx, &n, 1), func() { m.in(); n.Set(1); m.out() })
	m.idle()
}

// takeTurns returns a task that waits for each of its turns, and passes the turn on.
func (m *monitor) takeTurns(turn *explore.Plain[int], own ...int) func() {
	return func() {
		for _, mine := range own {
			for m.in(); turn.Get() != mine; {
				m.wait(m.Wait)
			}
			turn.Set(mine + 1)
			m.NotifyAll()
			m.out()
		}
	}
}

// returnInOrder has three tasks call wait one after another, of which the second may be
// cancelled, and then a fourth call wake. Those that it wakes must come back in their order.
func returnInOrder(l sync.Locker, wait func(context.Context) error, wake func()) {
	var in [3]signal
	var last explore.Plain[int]
	waiter := func(i int) func() {
		return func() {
			ctx := context.Background()
			if i > 0 {
				in[i-1].receive()
			}
			l.Lock()
			in[i].send()
			if i == 1 {
				ctx, _ = explore.WithCancel()
			}
			if outcome(wait(ctx)) {
				must(last.Get() <= i, "those who had queued to go first")
				last.Set(i)
			}
			l.Unlock()
		}
	}
	explore.Run(waiter(0), waiter(1), waiter(2), steps(in[2].receive, l.Lock, wake, l.Unlock))
}

var waitScenarios = []scenario{
	{name: "wait-thin", bound: 3, body: waitNotify(1, func() *monitor { return heldMonitor(nil) })},
	{name: "wait-light", bound: 3, body: waitNotify(1, func() *monitor { return lightMonitor(nil) })},
	{name: "wait-biased", bound: 3, body: waitNotify(1, heldBiased)},
	{name: "wait-biased-with-spilled-holds", bound: 2, body: waitNotify(lock.WordHolds, heldBiased)},
	// The last waiter's return deflates its monitor, whose queue then serves another one.
	{name: "queue-passes-on-as-a-waiter-returns", bound: 2, body: func() {
		a, b := heldMonitor(nil), newMonitor(nil)
		var inB signal
		explore.Run(func() {
			a.wait(a.Wait)
			a.out()
			inB.receive()
			b.in()
			b.Notify()
			b.out()
		},
			func() {
				a.in()
				a.Notify()
				a.out()
				b.in()
				inB.send()
				b.wait(b.Wait)
				b.out()
			})
		a.idle()
		b.idle()
	}},
	// One notification, for a waiter that may be cancelled and one behind it that
	// can't. The second gets another only if the first says that it had one.
	{name: "notify-vs-cancel", bound: 2, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		var secondIn signal
		var notes explore.Plain[int]
		notify := func() { m.Notify(); notes.Set(notes.Get() + 1) }
		take := func() { must(notes.Get() > 0, "no spurious wake-up"); notes.Set(notes.Get() - 1) }
		explore.Run(func() {
			ctx, _ := explore.WithCancel()
			m.wait(func() {
				if outcome(m.WaitContext(ctx)) {
					take()
					notify()
				}
			})
			m.out()
		},
			func() { m.in(); secondIn.send(); m.wait(m.Wait); take(); m.out() },
			steps(secondIn.receive, m.in, notify, m.out))
		m.idle()
	}},
	{name: "cancel-of-wait-vs-entrant", bound: 2, body: func() {
		m := heldMonitor(nil)
		ctx, cancel := explore.WithCancel()
		explore.Run(func() {
			m.wait(func() { must(m.WaitContext(ctx) != nil, "no spurious wake-up") })
			m.holds(1)
			m.out()
		}, steps(cancel, m.once), m.tryOnce)
		m.idle()
	}},
	{name: "roused-waiter-vs-entrant", bound: 2, body: func() {
		m := heldMonitor(nil)
		explore.Run(func() { m.wait(m.Wait); m.out() }, steps(m.in, m.Notify, m.out), m.onceOrCancel)
		m.idle()
	}},
	{name: "roused-waiter-vs-cancel", bound: 3, reach: bothOutcomes, body: func() {
		m := heldMonitor(nil)
		var notified explore.Plain[bool]
		explore.Run(func() {
			ctx, _ := explore.WithCancel()
			m.wait(func() { must(!outcome(m.WaitContext(ctx)) || notified.Get(), "no spurious wake-up") })
			m.out()
		}, func() { m.in(); m.Notify(); notified.Set(true); m.out() })
		m.idle()
	}},
	{name: "ping-pong", bound: 2, body: func() {
		m, turn := newMonitor(nil), new(explore.Plain[int])
		explore.Run(m.takeTurns(turn, 0, 2), m.takeTurns(turn, 1, 3))
		m.idle()
	}},
	{name: "turns-of-three", bound: 1, body: func() {
		m, turn := newMonitor(nil), new(explore.Plain[int])
		explore.Run(m.takeTurns(turn, 1), m.takeTurns(turn, 0, 2), m.takeTurns(turn, 3))
		m.idle()
	}},
	{name: "fair-notify-queues-at-once", bound: 3, body: func() {
		m := heldMonitor(fair())
		var back explore.Plain[bool]
		explore.Run(func() { m.wait(m.Wait); back.Set(true); m.out() }, func() {
			steps(m.in, m.Notify, m.out, m.in)()
			must(back.Get(), "those who had queued to go first")
			m.out()
		})
		m.idle()
	}},
	{name: "fair-notify-all-queues-at-once", bound: 1, body: func() {
		m := heldMonitor(fair())
		var back explore.Plain[int]
		var bothIn signal
		wait := func() { m.wait(m.Wait); back.Set(back.Get() + 1); m.out() }
		explore.Run(wait, steps(m.in, bothIn.send, wait), func() {
			steps(bothIn.receive, m.in, m.NotifyAll, m.out, m.in)()
			must(back.Get() == 2, "those who had queued to go first")
			m.out()
		})
		m.idle()
	}},
	{name: "notify-all", bound: 2, body: func() {
		m := newMonitor(nil)
		var open explore.Plain[bool]
		waiter := func() {
			if m.in(); !open.Get() {
				m.wait(m.Wait)
			}
			must(open.Get(), "no spurious wake-up")
			m.out()
		}
		explore.Run(waiter, waiter, func() { m.in(); m.NotifyAll(); open.Set(true); m.out() })
		m.idle()
	}},
	{name: "notify-all-forms-a-file", bound: 1, ticks: 1, reach: bothOutcomes, body: func() {
		m := newMonitor(nil)
		returnInOrder(m, m.WaitContext, m.NotifyAll)
		m.idle()
	}},
	{name: "notify-all-follows-notify", bound: 1, reach: bothOutcomes, body: func() {
		m := newMonitor(nil)
		returnInOrder(m, m.WaitContext, steps(m.Notify, m.NotifyAll))
		m.idle()
	}},
	// Task 4 notifies the two that wait behind task 1, which may still be roused.
	{name: "notify-behind-a-file", bound: 1, body: func() {
		m := heldMonitor(nil)
		var roused, bothIn, secondBack signal
		wait := steps(func() { m.wait(m.Wait) }, m.out)
		explore.Run(wait,
			steps(m.in, m.NotifyAll, roused.send, wait, secondBack.send),
			steps(roused.receive, m.in, bothIn.send, wait),
			steps(bothIn.receive, m.in, m.Notify, m.out, secondBack.receive, m.in, m.Notify, m.out))
		m.idle()
	}},
	{name: "await-vs-light-sections", bound: 2, body: func() {
		m := newMonitor(nil)
		m.engine().Gate().Open()
		var n explore.Plain[int]
		add := func() { m.in(); n.Set(n.Get() + 1); m.out() }
		explore.Run(m.awaiter(context.Background(), &n, 2), steps(add, add))
		m.idle()
	}},
	{name: "await-chain", bound: 2, body: func() {
		m, ctx := newMonitor(nil), context.Background()
		var n explore.Plain[int]
		explore.Run(m.awaiter(ctx, &n, 2), m.awaiter(ctx, &n, 1), m.awaiter(ctx, &n, 0))
		m.idle()
	}},
	// A fair class queues every awaiter, and a jump of the clock has the second wake the two behind it.
	{name: "slow-awaiters-are-woken-ahead", ticks: 1, reach: bothOutcomes, body: func() {
		m := newMonitor(fair())
		var n explore.Plain[int]
		var in [3]signal
		awaiter := func(i int) func() {
			return func() {
				ctx := context.Background()
				if i == 2 {
					ctx, _ = explore.WithCancel()
				}
				m.Lock()
				in[i].send()
				outcome(m.Await(ctx, func() bool { return n.Get() > 0 }))
				n.Set(n.Get())
				m.Unlock()
			}
		}
		explore.Run(awaiter(0), steps(in[0].receive, awaiter(1)), steps(in[1].receive, awaiter(2)),
			steps(in[2].receive, m.Lock, func() { n.Set(1) }, m.Unlock, m.once))
		m.idle()
	}},
	// The first tester stirs the last to arrive and wakes the second, before its own release.
	{name: "tester-serves-the-queue-early", bound: 1, reach: bothOutcomes, body: func() {
		m := newMonitor(nil)
		var n explore.Plain[int]
		var in [3]signal
		awaiter := func(ctx context.Context, arrived func(), want int) func() {
			return func() {
				m.Lock()
				arrived()
				outcome(m.Await(ctx, func() bool { return n.Get() >= want }))
				n.Set(n.Get() + 1)
				m.Unlock()
			}
		}
		plain := context.Background()
		ctx, _ := explore.WithCancel()
		last := func() { n.Set(1); m.engine().Hasten() }
		explore.Run(awaiter(plain, in[0].send, 1), steps(in[0].receive, awaiter(plain, in[1].send, 1)),
			steps(in[1].receive, awaiter(plain, in[2].send, 4)), steps(in[2].receive, awaiter(ctx, last, 3)))
		m.idle()
	}},
	{name: "await-vs-cancel", bound: 2, reach: bothOutcomes, body: func() { awaitVsCancel(biasedMonitor(nil)) }},
	{name: "await-vs-two-sections", bound: 2, body: func() {
		m := newMonitor(nil)
		var n explore.Plain[int]
		add := func() { m.in(); n.Set(n.Get() + 1); m.out() }
		explore.Run(m.awaiter(context.Background(), &n, 2), add, add)
		m.idle()
	}},
	{name: "fair-await-vs-cancel", bound: 2, reach: bothOutcomes, body: func() { awaitVsCancel(newMonitor(fair())) }},
	{name: "await-sees-release-by-wait", bound: 3, body: func() {
		m := newMonitor(nil)
		var n explore.Plain[int]
		explore.Run(
			steps(m.awaiter(context.Background(), &n, 1), m.in, m.Notify, m.out),
			func() { m.in(); n.Set(1); m.wait(m.Wait); m.out() })
		m.idle()
	}},
}
