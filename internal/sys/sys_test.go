//go:build !explore

package sys

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestSelfAgreesWithTheStackTrace(t *testing.T) {
	seen := map[ID]bool{}
	for range 100 { // The runtime reuses the records of these.
		locktest.Elsewhere(t, func() {
			id := Self()
			locktest.Equal(t, "Self", id, idFromStack())
			locktest.Equal(t, "whether it was seen before", seen[id], false)
			if seen[id] = true; Tuned {
				locktest.Equal(t, "the id that assembly reads", wordOfG(IDOffset()), id)
			}
		})
	}
}

func TestSortsOfIDStayApart(t *testing.T) {
	self, owner := Self(), NewID()
	for id, want := range map[ID][2]bool{self: {}, self.Proxy(): {false, true}, owner: {true, false}} {
		locktest.Equal(t, "IsOwner and IsProxy", [2]bool{id.IsOwner(), id.IsProxy()}, want)
		locktest.Equal(t, "the bits past IDBits", id>>IDBits, 0)
	}
	locktest.Equal(t, "Principal", self.Proxy().Principal(), self)
	locktest.Equal(t, "the next owner's Number", NewID().Number(), owner.Number()+1)
}

func TestInBubble(t *testing.T) {
	locktest.Equal(t, "InBubble outside", InBubble(), false)
	synctest.Test(t, func(t *testing.T) { locktest.Equal(t, "InBubble inside", InBubble(), true) })
}

func TestLatchesExclude(t *testing.T) {
	const workers, rounds = 4, 5000
	for _, l := range []sync.Locker{new(Latch), new(SpinLatch)} {
		var count Cell[int]
		locktest.Together(t, workers, func(int) {
			for range rounds {
				l.Lock()
				n := count.Get()
				if n%64 == 0 {
					runtime.Gosched()
				}
				count.Set(n + 1)
				l.Unlock()
			}
		})
		locktest.Equal(t, "the count", count.Get(), workers*rounds)
	}
}

// This is the store-buffering litmus test. It can fail only while its two sides
// run on two cores.
func TestFencePairsWithALightStore(t *testing.T) {
	if !Tuned && !Race {
		t.Skip("here the pair is sync/atomic alone, whose order qemu-aarch64 doesn't keep on an amd64 host")
	}
	locktest.Until(t, "the kernel has answered", func() bool { return WantFence() != FenceAsked })
	const rounds = 2000
	var x, y Uint64
	var last atomic.Uint64
	// The light side stores 1, 2, 3 and so on, and stops at the first after which it sees y.
	var round atomic.Int32
	light := locktest.Go(t, func() {
		for r := uint64(1); r <= rounds; r++ {
			n := x.Load()
			round.Store(int32(r))
			for seen := false; !seen; seen = y.Load() == r {
				if n++; n%4096 == 0 {
					runtime.Gosched()
				}
				x.StoreLight(n)
			}
			last.Store(n)
			for last.Load() != 0 {
				runtime.Gosched()
			}
		}
	})
	for r := uint64(1); r <= rounds; r++ {
		for round.Load() != int32(r) {
			runtime.Gosched()
		}
		y.Store(r)
		Fence(NewTicket())
		got := x.Load()
		for last.Load() == 0 {
			runtime.Gosched()
		}
		if missedY := last.Swap(0) - 1; got < missedY {
			t.Errorf("the light side stored %d and missed y, and the heavy side then read %d", missedY, got)
		}
	}
	light.Wait()
}

func TestOneFenceServesEveryEarlierTicket(t *testing.T) {
	if !Tuned {
		t.Skip("here no ticket needs a fence")
	}
	first, second := NewTicket(), NewTicket()
	locktest.Equal(t, "Fenced before", first.Fenced(), false)
	locktest.Equal(t, "whether each call fenced", [3]bool{Fence(second), Fence(first), Fence(NewTicket())}, [3]bool{true, false, true})
}

func TestNoSpinningOnOneProcessor(t *testing.T) {
	defer CountProcessors()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	CountProcessors()
	locktest.Equal(t, "CanSpin", CanSpin(), false)
}
