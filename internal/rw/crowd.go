package rw

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Every reader that sleeps is admitted by the next writer's release, and must then run before
// another writer can. With more goroutines than processors that becomes a convoy: while the
// second writer waits for the crowd, each of them reads once, asks again, and sleeps again.
//
// So a reader that leaves while a writer waits for a crowd that has yet to run yields to that
// crowd. It then waits for a processor outside any lock call, and has no place in the next crowd.
// It may get one too soon, so it yields again while the writer still waits. A lock call must
// not do this in its place, since any number of writers could pass it meanwhile.
//
// Each yield goes through the scheduler's one global queue. With more than a few processors the
// fight for that costs more than the sleeps which it saves, so there nobody yields.
const (
	minCrowd   = 32                     // readers that are admitted at once
	crowdLasts = 100 * time.Millisecond // for so long after that, smaller groups are what is left of it

	// A reader yields no more once it is at any of these limits. A yield is idle if it leaves the state as it was.
	maxYields, maxIdleYields = 64, 2
	yieldFor                 = 20 * time.Millisecond
)

// A crowd is what is known of the readers that have been admitted to the locks at some addresses.
type crowd struct {
	unwoken sys.Uint64 // how many have yet to run
	seenAt  sys.Hint   // when there were last minCrowd of them, or 0
	_       [sys.CacheLine - 16]byte
}

const crowdBits = 7

var crowds [1 << crowdBits]crowd

func (c *core) crowd() *crowd { return &crowds[sys.Stripe(sys.Mix(c.Address()), crowdBits)] }

// admit counts n readers that are about to be woken. Each must take itself out of unwoken.
func (c *crowd) admit(n, processors int) {
	c.unwoken.Add(int64(n))
	if n >= minCrowd && processors <= fewProcessors && !sys.Repeatable.Get() {
		c.seenAt.Set(int64(sys.Now()))
	}
}

// awaitsUnwoken reports whether, in the state s, a writer sleeps behind readers that have yet to run.
func (c *core) awaitsUnwoken(s uint64) bool {
	return s&(draining|parked) == draining|parked && c.crowd().seenAt.Get() != 0 && c.crowd().unwoken.Load() > 0
}

// giveWay is for a reader that has just left, and made the state s. It holds no latch. yield is
// [sys.Yield].
func (c *core) giveWay(s uint64, yield func()) {
	var began time.Duration
	for yields, idle := 0, 0; yields < maxYields && idle < maxIdleYields && c.awaitsUnwoken(s); yields++ {
		now := sys.Now()
		if yields == 0 {
			began = now
		}
		if now-began >= yieldFor || (now-time.Duration(c.crowd().seenAt.Get())).Abs() >= crowdLasts {
			return
		}
		yield()
		before := s
		if s = c.state.Load(); s == before {
			idle++
		}
	}
}
