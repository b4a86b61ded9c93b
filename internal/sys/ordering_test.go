//go:build !explore

package sys

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

// The schedule explorer takes Barrier and Fence on trust. These tests put the real ones
// on two cores, in the store-buffering litmus test: each side stores and then loads, and
// one must see the other.

// clog queues stores that miss the cache. x86 publishes later stores only after them,
// which widens the window from nanoseconds to a microsecond.
func clog(far []byte, rng *rand.Rand) {
	for at, n := rng.Uint64(), 0; n < 32; n++ {
		at = at*Golden + 1
		far[at>>32%uint64(len(far))] = 1
	}
}

func awaitRound(round *atomic.Uint64, r uint64) {
	for looks := 1; round.Load() < r; looks++ {
		if looks%10_000 == 0 {
			runtime.Gosched()
		}
	}
}

// wantOrder runs the test with each side's call between its store and its load. Every
// other round has neither call, and the test goes on until enough of those have gone
// wrong to show that it could have failed.
func wantOrder(t *testing.T, afterLight, afterHeavy func()) {
	if !Tuned || !CanSpin() || runtime.GOMAXPROCS(0) < 2 {
		t.Skip("this needs light stores and two cores")
	}
	if testing.Short() {
		t.Skip("it is the same run at every -cpu")
	}
	const enough, over = 50, 1 << 63
	var x, y struct {
		Uint64
		_ [CacheLine]byte
	}
	var asked, begun, ended atomic.Uint64
	var lightSaw atomic.Bool
	far := make([]byte, 64<<20)
	for i := range len(far) / 4096 {
		far[i*4096] = 1
	}
	light := locktest.Go(t, func() {
		rng := rand.New(rand.NewPCG(1, 1))
		for r := uint64(1); ; r++ {
			awaitRound(&asked, r)
			if asked.Load() == over {
				return
			}
			call := [...]func(){func() {}, afterLight}[r%2]
			y.Load()
			begun.Store(r)
			clog(far, rng)
			x.StoreLight(r)
			call()
			lightSaw.Store(y.Load() == r)
			ended.Store(r)
		}
	})
	defer light.Wait()
	defer asked.Store(over)

	rng, unordered := rand.New(rand.NewPCG(2, 2)), 0
	for r, start := uint64(1), time.Now(); unordered < enough; r++ {
		call := [...]func(){func() {}, afterHeavy}[r%2]
		asked.Store(r)
		awaitRound(&begun, r)
		Pause(time.Duration(rng.IntN(1000)))
		y.Store(r)
		call()
		heavySaw := x.Load() == r
		awaitRound(&ended, r)
		switch missed := !heavySaw && !lightSaw.Load(); {
		case missed && r%2 == 1:
			t.Fatalf("in round %d, neither side saw the other's store", r)
		case missed:
			unordered++
		case time.Since(start) > 30*time.Second:
			t.Skipf("this machine reordered only %d of %d rounds, which shows too little", unordered, r/2)
		}
	}
}

func TestBarrierOrdersALightStore(t *testing.T) { wantOrder(t, Barrier, func() {}) }

func TestFenceOrdersAnotherCoresLightStore(t *testing.T) {
	locktest.Until(t, "the kernel has answered", func() bool { return WantFence() != FenceAsked })
	wantOrder(t, func() {}, func() { Fence(NewTicket()) })
}
