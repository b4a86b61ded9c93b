//go:build !explore && !race

package sys

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A doorbell is a parker's Locker, and rings once the parker is ready for its Unpark.
type doorbell chan struct{}

func (doorbell) Lock()     {}
func (d doorbell) Unlock() { d <- struct{}{} }

// Each round leaves a courier behind, which may run during any later one.
func TestCouriersEndEachSleepOnce(t *testing.T) {
	const rounds = 20_000
	var p Parker
	var sent Uint64
	ready, h := make(doorbell, 1), new(habit)
	sleeper := locktest.Go(t, func() {
		for round := range uint64(rounds) {
			p.Prepare(ParkKind(round%3), ready)
			p.Park(nil)
			if sent.Load() != round+1 {
				t.Errorf("sleep %d ended after %d wake-ups", round+1, sent.Load())
			}
		}
	})
	for range rounds {
		<-ready
		sent.Add(1)
		p.sendCouriers(h)
	}
	sleeper.Wait()
}

// A preemption can upset any one round.
func TestARelayedSleeperKeepsItsPlaceOnABusyProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const rounds, others = 50, 10
	for name, c := range map[string]struct {
		wake  func(*Parker)
		first bool
	}{
		"couriers": {func(p *Parker) { p.sendCouriers(new(habit)) }, true},
		"Displace": {func(p *Parker) { p.Unpark(); Displace() }, false},
	} {
		var places []int
		for range rounds {
			var p Parker
			var ran Uint64
			var all sync.WaitGroup
			ready := make(doorbell, 1)
			p.Prepare(Durable, ready)
			all.Go(func() {
				p.Park(nil)
				places = append(places, int(ran.Load()))
			})
			<-ready
			for range others {
				all.Go(func() { ran.Add(1) })
			}
			c.wake(&p)
			all.Wait()
		}
		slices.Sort(places)
		want := others
		if c.first {
			want = 0
		}
		locktest.Equal(t, "how many mostly run before a sleeper woken by "+name, places[rounds/2], want)
	}
}

func TestCouriersRestWhereTheySaveNothing(t *testing.T) {
	var h habit
	h.learnWait(time.Second)
	for range mostSaved {
		h.learnWait(couriersCost - 1)
	}
	locktest.Equal(t, "the credit once a long wait has been used up", h.couriers.Get(), 0)
	h.learnWait(0)
	locktest.Equal(t, "the credit after one more start in vain", h.couriers.Get(), -restFor)
	for range 100 {
		h.learnWait(3 * couriersCost)
	}
	locktest.Equal(t, "the credit after many waits", h.couriers.Get(), mostCredit)
}

var chain uintptr

// relayed ends one sleep by Relay, with this credit, and reports whether that sent couriers.
func relayed(credit int64) bool {
	chain += 8 // A courier of the last call may yet change that one's credit.
	habitAt(chain).couriers.Set(credit)
	p, ready := new(Parker), make(doorbell, 1)
	p.Prepare(Durable, ready)
	var sleeper sync.WaitGroup
	sleeper.Go(func() { p.Park(nil) })
	<-ready
	p.Relay(chain)
	sleeper.Wait()
	return p.couriers != nil
}

func TestWhenRelaySendsCouriers(t *testing.T) {
	locktest.Equal(t, "couriers while they rest", relayed(-restFor), false)
	synctest.Test(t, func(t *testing.T) { locktest.Equal(t, "couriers in a bubble", relayed(mostCredit), false) })
	CountProcessors()
	locktest.Equal(t, "couriers with credit", relayed(mostCredit), CanSpin())
}
