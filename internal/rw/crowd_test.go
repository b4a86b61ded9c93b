//go:build !explore

package rw

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	_ "github.com/go-synchronized/synchronized/internal/diag/waits" // A sleep needs an observer.
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestAReaderGivesWayOnlyWhileThatHelps(t *testing.T) {
	defer sys.Repeatable.Set(sys.Repeatable.Get())
	const awaiting = draining | parked + oneReader
	change := func(c *core) { c.state.Add(oneReader) }
	for _, test := range []struct {
		name       string
		group      int
		processors int
		state      uint64
		repeatable bool
		meanwhile  func(*core) // what happens during each yield
		want       int
	}{
		{"a crowd that stays", minCrowd, 2, awaiting, false, change, maxYields},
		{"a small group", minCrowd - 1, 2, awaiting, false, change, 0},
		{"the most processors", minCrowd, fewProcessors, awaiting, false, change, maxYields},
		{"many processors", minCrowd, fewProcessors + 1, awaiting, false, change, 0},
		{"no writer asleep", minCrowd, 2, draining + oneReader, false, change, 0},
		{"a seeded schedule", minCrowd, 2, awaiting, true, change, 0},
		{"a state that stands still", minCrowd, 2, awaiting, false, func(*core) {}, maxIdleYields},
		{"a crowd that has run", minCrowd, 2, awaiting, false, func(c *core) { change(c); c.crowd().unwoken.Store(0) }, 1},
		{"a crowd of long ago", minCrowd, 2, awaiting, false, func(c *core) { change(c); c.crowd().seenAt.Set(int64(sys.Now() - crowdLasts)) }, 1},
		{"slow turns", minCrowd, 2, awaiting, false, func(c *core) { change(c); time.Sleep(yieldFor / 4) }, 4},
	} {
		synctest.Test(t, func(t *testing.T) {
			sys.Repeatable.Set(test.repeatable)
			c, yields := new(core), 0
			*c.crowd() = crowd{}
			defer func() { *c.crowd() = crowd{} }()
			c.crowd().admit(test.group, test.processors)
			c.state.Store(test.state)
			c.giveWay(test.state, func() { yields++; test.meanwhile(c) })
			locktest.Equal(t, "the yields with "+test.name, yields, test.want)
		})
	}
}

func TestACrowdThatHasRunLeavesNoCount(t *testing.T) {
	defer sys.CountProcessors()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(fewProcessors))
	sys.CountProcessors()
	m := new(Mutex)
	var readers sync.WaitGroup
	m.Lock()
	for range minCrowd {
		readers.Go(func() {
			m.RLock(RLockSlow)
			m.RUnlock(RUnlockSlow)
		})
	}
	locktest.Until(t, "all are asleep", func() bool { return m.Inspect().Entering == minCrowd })
	m.crowd().seenAt.Set(0)
	m.Unlock()
	readers.Wait()
	locktest.Equal(t, "whether the crowd was seen", m.crowd().seenAt.Get() != 0, true)
	locktest.Equal(t, "those that have yet to run", m.crowd().unwoken.Load(), 0)
}
