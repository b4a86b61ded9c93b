package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/go-synchronized/synchronized"
)

// These rows are the shapes of load on which a lock can fall off a cliff.

// A shared is data that each section reads and writes, so that it moves between cores with the lock.
type shared [32]uint64

func (s *shared) use(x uint64, steps int) uint64 {
	x = mix(x+s[x>>59], steps)
	s[x>>59] = x
	return x
}

type ourShared struct {
	mutex synchronized.Mutex
	shared
}

//go:noinline
func (s *ourShared) update(x uint64, steps int) uint64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.use(x, steps)
}

type standardShared struct {
	mutex sync.Mutex
	_     uint64
	shared
}

//go:noinline
func (s *standardShared) update(x uint64, steps int) uint64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.use(x, steps)
}

// gridCell has work outside the lock that varies from none to twice its mean.
func gridCell(update func(uint64, int) uint64, goroutines, inside, outside int) trial {
	inside, outside = inside*hundredNanos()/100, outside*hundredNanos()/100
	return together(goroutines, func(g, n int) {
		for x := uint64(g + 1); n > 0; n-- {
			x = update(x, inside)
			x = mix(x, 1+int(x>>33)%(2*outside+1))
		}
	})
}

func loadRows() []row {
	var cells []row
	for _, goroutines := range []int{2 * *scale, 16 * *scale} {
		for _, inside := range []int{10, 200} {
			for _, outside := range []int{0, 50, 150, 500, 2000} {
				cells = append(cells, row{
					number: 21, work: fmt.Sprintf("Mutex, %d goroutines, %d ns inside, %d outside", goroutines, inside, outside),
					peer: "sync.Mutex", target: 1.20,
					ours:   scattered(func() trial { return gridCell(new(ourShared).update, goroutines, inside, outside) }),
					theirs: scattered(func() trial { return gridCell(new(standardShared).update, goroutines, inside, outside) }),
				})
			}
		}
	}
	rows := []row{{number: 21, work: "Mutex, the grid: geometric mean", peer: "sync.Mutex", target: 0.92, cpuTarget: 1,
		parts: cells, combine: geometricMean, listed: true}}
	for _, goroutines := range []int{1024 * *scale, 10_000 * *scale} {
		rows = append(rows, row{number: 22, work: fmt.Sprintf("Mutex, %d goroutines behind one long hold", goroutines), peer: "sync.Mutex",
			cpuTarget: 1.3, ops: 300_000 * *scale, ours: convoy(new(mutex), goroutines, 100), theirs: convoy(new(standard), goroutines, 100)})
	}
	return append(rows,
		row{number: 22, work: fmt.Sprintf("Mutex, %d goroutines with 2 µs outside, behind one long hold", 64**scale), peer: "sync.Mutex",
			target: 1.05, ops: 50_000 * *scale, ours: convoy(new(mutex), 64**scale, 2000), theirs: convoy(new(standard), 64**scale, 2000)},
		row{number: 23, work: "Mutex, two goroutines that unlock each other's", peer: "sync.Mutex", cpuTarget: 2,
			ours:   scattered(func() trial { return handOff(new(mutex), new(mutex)) }),
			theirs: scattered(func() trial { return handOff(new(standard), new(standard)) })},
		row{number: 24, work: "Mutex, bytes of stack for each blocked goroutine", peer: "sync.Mutex", target: 1.01, ops: 10_000 * *scale,
			ours: blockedStack(new(mutex)), theirs: blockedStack(new(standard))})
}

// behind starts goroutines that call f, and returns once they have had time to block.
func behind(goroutines int, f func()) *sync.WaitGroup {
	var started, all sync.WaitGroup
	started.Add(goroutines)
	for range goroutines {
		all.Add(1)
		go func() {
			started.Done()
			f()
			all.Done()
		}()
	}
	started.Wait()
	time.Sleep(30 * time.Millisecond)
	return &all
}

// afterLongHold times goroutines that call f and share n operations, from the end of a hold of l
// behind which all of them have queued.
func afterLongHold(l sync.Locker, goroutines, n int, f func()) cost {
	l.Lock()
	all := behind(goroutines, f)
	return timed(func(int) {
		l.Unlock()
		all.Wait()
	})(n)
}

// convoy times the short sections that follow one long hold.
func convoy(l sync.Locker, goroutines, nanosOutside int) trial {
	return func(n int) cost {
		left, outside := n, nanosOutside*hundredNanos()/100
		return afterLongHold(l, goroutines, n, func() {
			for more := true; more; busy(outside) {
				l.Lock()
				left--
				more = left > 0
				l.Unlock()
			}
		})
	}
}

// handOff uses two mutexes as semaphores, so that a spin pays only while both goroutines spin.
func handOff(ping, pong sync.Locker) trial {
	ping.Lock()
	pong.Lock()
	return together(2, func(g, n int) {
		for range n {
			if g == 0 {
				ping.Unlock()
				pong.Lock()
			} else {
				ping.Lock()
				pong.Unlock()
			}
		}
	})
}

func blockedStack(l sync.Locker) trial {
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.StackInuse)
	}
	return func(n int) cost {
		// These goroutines use up the stacks that the runtime has kept from earlier ones.
		measured := make(chan struct{})
		defer behind(n, func() { <-measured }).Wait()
		defer close(measured)
		before := inUse()
		l.Lock()
		all := behind(n, func() {
			l.Lock()
			defer l.Unlock()
		})
		each := (inUse() - before) / float64(n)
		l.Unlock()
		all.Wait()
		return cost{time: each}
	}
}
