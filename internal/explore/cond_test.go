//go:build explore

package explore_test

import (
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// signalVsCancel is as notify-vs-cancel, but the signal is sent without the lock.
func signalVsCancel(newLock func() *mutex) func() {
	return func() {
		m := newLock()
		c := synchronized.NewCond(&m.Mutex)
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
	}
}

// broadcast has two tasks wait with l, of which the first may be cancelled. A third
// takes rival, which excludes them, and wakes both while it holds that.
func broadcast(l, rival sync.Locker, inside func(), exclusive bool) {
	c := synchronized.NewCond(l)
	var firstIn, secondIn signal
	var secondBack explore.Ghost
	explore.Run(func() {
		l.Lock()
		firstIn.send()
		if ctx, _ := explore.WithCancel(); outcome(c.WaitContext(ctx)) && exclusive {
			must(secondBack.Get() == 0, "those who had queued to go first")
		}
		inside()
		l.Unlock()
	},
		func() {
			firstIn.receive()
			l.Lock()
			secondIn.send()
			c.Wait()
			secondBack.Add(1)
			inside()
			l.Unlock()
		},
		steps(secondIn.receive, rival.Lock, c.Broadcast, rival.Unlock))
}

// A faultyMutex panics after it has unlocked.
type faultyMutex struct{ cond.Mutex }

func (m faultyMutex) Unlock() {
	m.Mutex.Unlock()
	panic(lock.NotLocked("Unlock"))
}

var condScenarios = []scenario{
	{name: "signal-vs-cancel", bound: 2, reach: bothOutcomes, body: signalVsCancel(func() *mutex { return newMutex(nil) })},
	{name: "fair-signal-vs-cancel", bound: 2, reach: bothOutcomes, body: signalVsCancel(func() *mutex { return newMutex(fair()) })},
	// Task 3 joins the line, as a reader, while the broadcast is about to choose the writers.
	{name: "broadcast-vs-reader-that-joins", bound: 1, body: func() {
		l, _ := newRWMonitor()
		c := synchronized.NewCond(l.RLocker())
		var firstIn, secondIn, thirdIn signal
		writer := func(in *signal) func() { return steps(l.Lock, l.RLock, in.send, c.Wait, l.RUnlock, l.visit, l.Unlock) }
		explore.Run(writer(&firstIn), steps(firstIn.receive, writer(&secondIn)),
			steps(secondIn.receive, l.RLock, thirdIn.send, c.Wait, l.endRead),
			steps(secondIn.receive, l.read, c.Broadcast, thirdIn.receive, l.write, c.Broadcast))
		l.idle()
	}},
	{name: "broadcast-to-one-on-light-mutex", bound: 3, body: func() {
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
	{name: "cond-on-biased-monitor", bound: 2, reach: bothOutcomes, body: func() {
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
	{name: "broadcast-on-light-mutex", bound: 2, reach: bothOutcomes, body: func() {
		m := lightMutex()
		broadcast(&m.Mutex, m, m.visit, true)
		m.idle()
	}},
	{name: "broadcast-on-monitor", bound: 2, reach: bothOutcomes, body: func() {
		m := newMonitor(nil)
		broadcast(m, m, m.visit, true)
		m.idle()
	}},
	{name: "broadcast-on-rwmutex", bound: 2, body: func() {
		l := newRWMutex()
		broadcast(l.rwLocker, l.RLocker(), l.visit, true)
		l.idle()
	}},
	{name: "broadcast-moves-fair-readers", bound: 2, body: func() {
		l := newRWMutex().in(fair())
		broadcast(l.RLocker(), l, l.look, false)
		l.idle()
	}},
	{name: "broadcast-moves-fair-rwmonitor-readers", bound: 1, body: func() {
		l, _ := newRWMonitor()
		broadcast(l.in(fair()).RLocker(), l, l.look, false)
		l.idle()
	}},
	{name: "broadcast-forms-a-file", bound: 1, ticks: 1, reach: bothOutcomes, body: func() {
		m := newMutex(nil)
		c := synchronized.NewCond(&m.Mutex)
		returnInOrder(m, c.WaitContext, c.Broadcast)
		m.idle()
	}},
	// The signal is for task 3, since the broadcast has ended task 1's wait unless its context did.
	{name: "signal-follows-broadcast-vs-cancel", bound: 2, reach: bothOutcomes, body: func() {
		m := newMutex(nil)
		c := synchronized.NewCond(&m.Mutex)
		var firstIn, secondIn signal
		waitOrCancel := func() {
			ctx, _ := explore.WithCancel()
			outcome(c.WaitContext(ctx))
		}
		explore.Run(steps(m.Lock, firstIn.send, waitOrCancel, m.Unlock),
			steps(firstIn.receive, m.Lock, secondIn.send, c.Wait, c.Signal, m.Unlock),
			steps(secondIn.receive, m.Lock, c.Broadcast, c.Wait, m.Unlock))
		m.idle()
	}},
	// Tasks 3 and 1 form a second file, which passes task 2 if that has yet to take the lock.
	{name: "file-passes-a-file", bound: 1, body: func() {
		m := newMutex(nil)
		c := synchronized.NewCond(&m.Mutex)
		var firstIn, secondIn, again signal
		wait := steps(c.Wait, m.visit)
		explore.Run(steps(m.Lock, firstIn.send, wait, again.send, wait, m.Unlock),
			steps(firstIn.receive, m.Lock, secondIn.send, wait, m.Unlock),
			steps(secondIn.receive, m.Lock, c.Broadcast, wait, m.Unlock),
			steps(again.receive, m.Lock, c.Broadcast, m.visit, m.Unlock))
		m.idle()
	}},
	// Task 1 waits on the monitor itself, and must sleep through the broadcast.
	{name: "broadcast-beside-a-wait-set", bound: 1, body: func() {
		m := heldMonitor(nil)
		c := synchronized.NewCond(m)
		var firstIn, secondIn, back signal
		var notified explore.Plain[bool]
		wait := steps(func() { m.wait(c.Wait) }, m.out)
		explore.Run(func() { m.wait(m.Wait); must(notified.Get(), "no spurious wake-up"); m.out() },
			steps(m.in, firstIn.send, wait),
			steps(firstIn.receive, m.in, secondIn.send, wait, back.send),
			steps(secondIn.receive, m.once, c.Broadcast, back.receive, m.in, m.Notify, func() { notified.Set(true) }, m.out))
		m.idle()
	}},
	// A file of the monitor's own waiter may still stand when the Cond's two are roused.
	{name: "broadcast-follows-notify", bound: 1, body: func() {
		m := heldMonitor(nil)
		c := synchronized.NewCond(m)
		var firstIn, secondIn signal
		wait := steps(func() { m.wait(c.Wait) }, m.out)
		explore.Run(steps(func() { m.wait(m.Wait) }, m.out),
			steps(m.in, firstIn.send, wait),
			steps(firstIn.receive, m.in, secondIn.send, wait),
			steps(secondIn.receive, m.in, m.Notify, m.out, c.Broadcast))
		m.idle()
	}},
	// The broadcast needs no lock, so a newcomer may hold that, or release it lightly, as the file forms.
	{name: "broadcast-vs-newcomer", bound: 2, body: func() {
		m := lightMutex()
		c := synchronized.NewCond(&m.Mutex)
		var firstIn, secondIn, bothIn signal
		explore.Run(steps(m.Lock, firstIn.send, c.Wait, m.visit, m.Unlock),
			steps(firstIn.receive, m.Lock, secondIn.send, c.Wait, m.visit, m.Unlock),
			steps(secondIn.receive, m.Lock, bothIn.send, m.visit, m.Unlock),
			steps(bothIn.receive, c.Broadcast))
		m.idle()
	}},
	// Task 2's wait panics once it has given up the lock, by when it may be in the middle of a file.
	{name: "abandoned-wait-vs-broadcast", bound: 2, body: func() {
		var (
			c    cond.Cond
			user sync.Locker
			in   [3]signal
		)
		m := newMutex(nil)
		sound := cond.Mutex{L: m.engine()}
		wait := func(l cond.Suspendable) func() {
			return func() { _ = c.Wait(watch.Plain, &user, func(*sync.Locker) cond.Suspendable { return l }) }
		}
		explore.Run(steps(m.Lock, in[0].send, wait(sound), m.Unlock),
			steps(in[0].receive, m.Lock, in[1].send, func() { must(refused(wait(faultyMutex{sound})), "ErrNotOwner") }),
			steps(in[1].receive, m.Lock, in[2].send, wait(sound), m.Unlock),
			steps(in[2].receive, m.once, func() { c.Signal(true, &user) }))
		sys.PendingUnparks = 0 // An abandoned waiter is never used again.
		m.idle()
	}},
	// Task 1 is signalled, and waits again under another lock, while task 3 is about to move it.
	{name: "fair-signal-vs-another-lock", bound: 2, body: func() {
		old, next := newMutex(fair()), newMutex(nil)
		c := synchronized.NewCond(&old.Mutex)
		var firstIn, secondIn, again signal
		explore.Run(func() {
			steps(old.Lock, firstIn.send, c.Wait, old.Unlock, next.Lock)()
			c.L = &next.Mutex
			steps(again.send, c.Wait, next.visit, next.Unlock)()
		},
			steps(firstIn.receive, old.once, secondIn.send, c.Signal, again.receive, next.once, c.Signal),
			steps(secondIn.receive, c.Signal))
		old.idle()
		next.idle()
	}},
	{name: "fair-signal-queues-at-once", bound: 3, body: func() {
		m := biasedMonitor(class(synchronized.ClassOptions{Fair: true, Bias: synchronized.BiasEager}))
		c := synchronized.NewCond(m)
		var back explore.Plain[bool]
		explore.Run(m.in)
		explore.Run(func() { m.wait(c.Wait); back.Set(true); m.out() }, func() {
			m.in()
			c.Signal()
			m.out()
			m.in()
			must(back.Get(), "those who had queued to go first")
			m.out()
		})
		m.idle()
	}},
	// Each task returns while the other waits, so its waiter rests until the next Wait.
	{name: "cond-waiter-rests", bound: 2, body: func() {
		m := newMutex(nil)
		c := synchronized.NewCond(&m.Mutex)
		var turn explore.Plain[int]
		turns := func(own ...int) func() {
			return func() {
				m.Lock()
				for _, mine := range own {
					for turn.Get() != mine {
						c.Wait()
					}
					turn.Set(mine + 1)
					c.Signal()
				}
				m.Unlock()
			}
		}
		explore.Run(turns(1, 3, 5), turns(0, 2, 4, 6))
		must(c.Waiting() == 0, "an empty line")
		m.idle()
	}},
	// Task 1 stands in line for a moment, where the signal may move it.
	{name: "wait-without-the-lock-vs-signal", bound: 2, body: func() {
		m := newMutex(fair())
		c := synchronized.NewCond(&m.Mutex)
		explore.Run(func() { must(refused(c.Wait), "ErrNotOwner") }, c.Signal)
		must(c.Waiting() == 0, "an empty line")
		sys.PendingUnparks = 0 // An abandoned waiter is never used again.
		m.idle()
	}},
}
