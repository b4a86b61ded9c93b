//go:build !explore && !race

package sys

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A doorbell is a parker's Locker, and rings once the parker is ready for its Unpark.
type doorbell chan struct{}

func (doorbell) Lock()     {}
func (d doorbell) Unlock() { d <- struct{}{} }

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
		if !p.sendCouriers(h) {
			p.Unpark()
		}
	}
	sleeper.Wait()
}

// placeAfter returns how many goroutines mostly run before a sleeper on one processor, if they are
// started by wake, which also wakes the sleeper. A preemption can upset any one round.
func placeAfter(wake func(p *Parker, start func(n int))) int {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const rounds = 50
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
		wake(&p, func(n int) {
			for range n {
				all.Go(func() { ran.Add(1) })
			}
		})
		all.Wait()
	}
	slices.Sort(places)
	return places[rounds/2]
}

func TestTheNearCourierKeepsASleepersPlace(t *testing.T) {
	place := placeAfter(func(p *Parker, start func(int)) {
		start(10)
		p.sendCouriers(new(habit))
	})
	locktest.Equal(t, "how many run before it", place, 0)
}

func TestDisplacePutsASleeperLast(t *testing.T) {
	place := placeAfter(func(p *Parker, start func(int)) {
		start(10)
		p.Unpark()
		Displace()
	})
	locktest.Equal(t, "how many run before it", place, 10)
}

func TestTheFarCourierDeliversWithoutTheNearOne(t *testing.T) {
	p, ready, held := new(Parker), make(doorbell, 1), make(chan struct{})
	defer close(held)
	p.couriers = &couriers{parker: p, near: func() { <-held }}
	p.couriers.far = p.couriers.runFar
	p.Prepare(Durable, ready)
	sleeper := locktest.Go(t, func() { p.Park(nil) })
	<-ready
	locktest.Equal(t, "whether couriers are sent", p.sendCouriers(new(habit)), true)
	sleeper.Wait()
	locktest.Equal(t, "whether more are, while one has yet to run", p.sendCouriers(new(habit)), false)
}

func TestCouriersAreSentWhileTheySaveTime(t *testing.T) {
	var h habit
	sends := func(wakeUps int, saved time.Duration) (n int) {
		for range wakeUps {
			if h.wantsCouriers() {
				n++
				h.learnSaved(saved)
			}
		}
		return n
	}
	locktest.Equal(t, "the sends in vain", sends(10*tryCouriersEvery, couriersCost-1), 10)
	locktest.Equal(t, "the sends that pay", sends(tryCouriersEvery+100, time.Second), 101)
	locktest.Equal(t, "the sends once they stop paying", sends(mostCredit+tryCouriersEvery-1, 0), mostCredit)
}

func TestNoGoroutineIsStartedOnceIDsAreScarce(t *testing.T) {
	defer idsAreScarce.Set(false)
	noteID(proxyBit/4 - 1)
	locktest.Equal(t, "whether one may start before", mayStart(), true)
	noteID(proxyBit / 4)
	place := placeAfter(func(p *Parker, start func(int)) {
		start(10)
		p.Unpark()
		Displace()
	})
	locktest.Equal(t, "how many run before a sleeper that was to be displaced", place, 0)
}
