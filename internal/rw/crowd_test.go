//go:build !explore

package rw

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

const awaitingReaders = draining | parked + oneReader

// turnsGiven returns how many turns another goroutine gets while a reader gives way in the state s,
// once a group of this size has been admitted. change alters the lock before each turn is over.
func turnsGiven(group int, s uint64, change func(*core)) int {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	c := new(core)
	*c.crowd() = crowd{}
	c.crowd().admit(group)
	c.state.Store(s)
	var turns atomic.Int64
	var over atomic.Bool
	var other sync.WaitGroup
	other.Go(func() {
		for ; !over.Load(); runtime.Gosched() {
			turns.Add(1)
			change(c)
		}
	})
	c.giveWay(s)
	given := turns.Load()
	over.Store(true)
	other.Wait()
	return int(given)
}

func addReader(c *core) { c.state.Add(oneReader) }

// The scheduler now and then gives a goroutine that yields the very next turn, and can preempt
// one that doesn't, so the counts have margins.
func TestAReaderGivesWayOnlyWhileThatHelps(t *testing.T) {
	for _, test := range []struct {
		name        string
		group       int
		state       uint64
		change      func(*core)
		least, most int
	}{
		{"a crowd that stays", minCrowd, awaitingReaders, addReader, maxYields / 2, 2 * maxYields},
		{"a small group", minCrowd - 1, awaitingReaders, addReader, 0, 4},
		{"no writer asleep", minCrowd, draining + oneReader, addReader, 0, 4},
		{"a state that stands still", minCrowd, awaitingReaders, func(*core) {}, 1, 6},
		{"a crowd that has run", minCrowd, awaitingReaders, func(c *core) { addReader(c); c.crowd().unwoken.Store(0) }, 1, 6},
		{"a crowd of long ago", minCrowd, awaitingReaders, func(c *core) { addReader(c); c.crowd().seenAt.Set(int64(sys.Now() - crowdLasts)) }, 1, 6},
	} {
		synctest.Test(t, func(t *testing.T) { // The clock stands still.
			if turns := turnsGiven(test.group, test.state, test.change); turns < test.least || turns > test.most {
				t.Errorf("with %s, the reader gave %d turns, want %d to %d", test.name, turns, test.least, test.most)
			}
		})
	}
}

func TestAReaderStopsGivingWayToSlowTurns(t *testing.T) {
	slowly := func(c *core) {
		for began := time.Now(); time.Since(began) < yieldFor/4; {
		}
		addReader(c)
		c.crowd().seenAt.Set(int64(sys.Now()))
	}
	// A slow machine makes each turn longer, and so the count lower.
	if turns := turnsGiven(minCrowd, awaitingReaders, slowly); turns > maxYields/4 {
		t.Errorf("the reader gave %d turns of %v", turns, yieldFor/4)
	}
}
