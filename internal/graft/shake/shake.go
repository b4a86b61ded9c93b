// Package shake disturbs a program's schedule, as a seed says.
//
// Most concurrency bugs need only one or two goroutines to be late at the right
// places (Burckhardt, Kothari, Musuvathi and Nagarakatte, "A Randomized
// Scheduler with Probabilistic Guarantees of Finding Bugs"). Delays everywhere
// cancel out. So each test draws a rate, and a few visits to a few points get a
// delay that is long enough for the others to run until they block.
//
// What happens at a point depends only on the seed, the test, the point and how
// often it has been visited. So a seed does much the same again, though the
// scheduler still has its say.
package shake

import (
	"hash/fnv"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// Variable is the environment variable that has the seed.
const Variable = "SYNCHRONIZED_SEED"

const (
	// A point's chance of a delay falls with each visit after the first
	// eagerVisits, so a hot loop gets a few delays and not thousands.
	eagerVisits = 4
	yieldVisits = 64 // likewise, for yields

	shortest  = 20 * time.Microsecond
	doublings = 8 // the longest is 2.56 ms

	// A test's delays add up to no more than allowance and a share of its time.
	allowance = 20 * time.Millisecond
	share     = 20
)

// All of this is hidden from the race detector, to which it must add no edge.
var (
	seed, seedErr = strconv.ParseUint(os.Getenv(Variable), 10, 64)

	salt, began, spent sys.Uint64
	delayed, lastWoke  sys.Uint64 // how many are in a delay, and when one last ended
	visits             [1 << 12]sys.Uint64
)

func init() { Begin("") }

// Begin starts afresh for a test, so that it is disturbed alike when run alone.
func Begin(test string) {
	if seedErr != nil {
		return
	}
	name := fnv.New64a()
	name.Write([]byte(test))
	salt.Store(mix(mix(seed) + name.Sum64()))
	began.Store(uint64(sys.Now()))
	spent.Store(0)
	for i := range visits {
		visits[i].Store(0)
	}
}

// Point may yield or sleep.
func Point(site uint32) {
	if seedErr != nil {
		return
	}
	delay, yield := choose(salt.Load(), site, visits[site%uint32(len(visits))].Add(1))
	// In a synctest bubble, a sleep would move the clock.
	if delay > 0 && !sys.InBubble() && time.Duration(spent.Load()) < allowance+(sys.Now()-time.Duration(began.Load()))/share {
		before := sys.Now()
		delayed.Add(1)
		time.Sleep(delay)
		lastWoke.Store(uint64(sys.Now()))
		delayed.Add(-1)
		spent.Add(int64(sys.Now() - before))
	} else if yield {
		runtime.Gosched()
	}
}

// CatchUp follows a time.Sleep of the program's. Many a test sleeps for a moment
// to let other goroutines finish, and a delay must not use that moment up. So
// this waits until none has been delayed for a moment, within reason.
func CatchUp() {
	const moment = time.Millisecond
	if seedErr != nil || sys.InBubble() {
		return
	}
	for start := sys.Now(); sys.Now()-start < 2*allowance; time.Sleep(moment) {
		if delayed.Load() == 0 && sys.Now()-time.Duration(lastWoke.Load()) > moment {
			return
		}
	}
}

// choose says what to do at a visit, counted from 1.
func choose(salt uint64, site uint32, visit uint64) (delay time.Duration, yield bool) {
	draw := mix(mix(salt+uint64(site)) + visit)
	oneIn := func(n uint64) bool {
		draw = mix(draw)
		return draw%n == 0
	}
	rarity := uint64(3) << (salt % 4) // A small test needs a high rate, and a large one a low.
	if oneIn(rarity * max(1, visit/eagerVisits)) {
		return shortest << (mix(draw) % doublings), true
	}
	return 0, salt&4 != 0 && oneIn(3*max(1, visit/yieldVisits))
}

// mix is SplitMix64's step.
func mix(x uint64) uint64 {
	x += sys.Golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
