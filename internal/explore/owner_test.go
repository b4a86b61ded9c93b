//go:build explore

package explore_test

import (
	"errors"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
)

// A guest is an Owner, and a monitor that is biased to it.
type guest struct {
	*monitor
	owner synchronized.Owner
}

func newGuest() *guest { return guestOf(eager(0, 0)) }

func guestOf(c *synchronized.Class) *guest {
	g := &guest{monitor: newMonitor(c)}
	steps(g.lock, g.unlock)()
	mustBeBiased(g.engine())
	return g
}

func (g *guest) lock()   { g.owner.Lock(&g.Monitor) }
func (g *guest) unlock() { must(g.owner.Unlock(&g.Monitor) == nil, "no error for a lock not held") }
func (g *guest) run()    { g.lock(); g.visit(); g.unlock() }
func (g *guest) overUnlock() {
	must(errors.Is(g.owner.Unlock(&g.Monitor), synchronized.ErrNotOwner), "ErrNotOwner")
}

var ownerScenarios = []scenario{
	{name: "owner-vs-revoker", bound: 3, reach: []string{"revocation"}, body: func() {
		g := newGuest()
		explore.Run(steps(g.run, g.run), g.once)
		g.idle()
	}},
	{name: "owner-reenters-vs-revoker", bound: 3, body: func() {
		g := newGuest()
		g.lock()
		explore.Run(steps(g.run, g.visit, g.unlock), g.once)
		g.idle()
	}},
	{name: "owner-unlocks-too-often-vs-revoker", bound: 3, body: func() {
		g := newGuest()
		g.lock()
		explore.Run(steps(g.unlock, g.overUnlock, g.overUnlock, g.run), g.once)
		g.idle()
	}},
	{name: "owner-locks-too-often-vs-revoker", bound: 3, body: func() {
		g := newGuest()
		g.lock()
		g.engine().Deepen(lock.MaxHolds)
		explore.Run(func() {
			must(recovered(g.lock, lock.ErrTooManyHolds) != nil, "a panic")
			g.unlock()
			must(g.owner.HoldCount(&g.Monitor) == lock.MaxHolds-1, "the holds as they were")
		}, func() { must(!g.TryLock(), "mutual exclusion") })
	}},
	// The second has no ID until its first slow call.
	{name: "owner-vs-new-owner-across-rebias", bound: 2, reach: []string{"bulk rebias"}, body: func() {
		c := eager(1, 9)
		g, trigger := guestOf(c), biasedMonitor(c)
		other := &guest{monitor: g.monitor}
		explore.Run(steps(g.run, g.overUnlock), steps(trigger.once, other.run, other.run))
		g.idle()
	}},
	{name: "owner-state-during-wait", bound: 2, body: func() {
		g := newGuest()
		g.lock()
		explore.Run(func() { g.owner.Wait(&g.Monitor); g.visit(); g.unlock() }, func() {
			g.in()
			must(g.owner.State() == synchronized.Waiting, "an owner that is waiting")
			g.Notify()
			must(g.owner.State() == synchronized.Blocked, "an owner that is blocked")
			g.out()
		})
		must(g.owner.State() == synchronized.Running, "an owner that is running")
		g.idle()
	}},
}
