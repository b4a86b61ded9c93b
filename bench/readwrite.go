package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/puzpuzpuz/xsync/v4"
)

// Each of these returns a loop over a lock of its own, in which one operation
// in every period is a write. A period of 0 has none. They must not be inlined,
// since the compiler inlines nothing into the copy of a closure that this makes.

//go:noinline
func ourReadWrite(period int) func(g, n int) {
	l := new(struct {
		synchronized.RWMutex
		data
	})
	return func(g, n int) {
		for i := g % max(period, 1); n > 0; n, i = n-1, step(i, period) {
			if i == period-1 {
				l.Lock()
				l.count++
				l.Unlock()
			} else {
				l.RLock()
				read(l.count)
				l.RUnlock()
			}
		}
	}
}

//go:noinline
func standardReadWrite(period int) func(g, n int) {
	l := new(struct {
		sync.RWMutex
		data
	})
	return func(g, n int) {
		for i := g % max(period, 1); n > 0; n, i = n-1, step(i, period) {
			if i == period-1 {
				l.Lock()
				l.count++
				l.Unlock()
			} else {
				l.RLock()
				read(l.count)
				l.RUnlock()
			}
		}
	}
}

//go:noinline
func readerBiased() func(g, n int) {
	l, d := xsync.NewRBMutex(), new(data)
	return func(_, n int) {
		for range n {
			token := l.RLock()
			read(d.count)
			l.RUnlock(token)
		}
	}
}

//go:noinline
func reentrantReads() func(g, n int) {
	l, d := new(synchronized.RWMonitor), new(data)
	return func(_, n int) {
		for range n {
			l.RLock()
			read(d.count)
			l.RUnlock()
		}
	}
}

func read(count int) {
	if count < 0 {
		panic("the count has overflowed")
	}
}

func readWriteRows() []row {
	all := runtime.GOMAXPROCS(0) * *scale
	mix := func(number int, work string, target float64, goroutines, period int) row {
		return row{number: number, work: "RWMutex, " + work, peer: "sync.RWMutex", target: target,
			ours:   scattered(func() trial { return together(goroutines, ourReadWrite(period)) }),
			theirs: scattered(func() trial { return together(goroutines, standardReadWrite(period)) })}
	}
	reads := mix(12, fmt.Sprintf("%d goroutines reading", all), 0.75, all, 0)
	biased := reads
	biased.peer, biased.target, biased.theirs = "xsync.RBMutex", 1.1, scattered(func() trial { return together(all, readerBiased()) })
	reentrant := reads
	reentrant.work, reentrant.target = fmt.Sprintf("RWMonitor, %d goroutines reading", all), 0
	reentrant.ours = scattered(func() trial { return together(all, reentrantReads()) })
	rows := []row{reads, biased, reentrant, mix(13, "uncontended reads", 1.25, 1, 0), mix(13, "uncontended writes", 1.25, 1, 1)}
	for _, goroutines := range []int{all, 8 * all} {
		for _, period := range []int{100, 10, 2} {
			rows = append(rows, mix(13, fmt.Sprintf("%d goroutines, %d%% writes", goroutines, 100/period), 1.25, goroutines, period))
		}
	}
	return append(rows, row{
		number: 13, work: "RWMutex, 2 goroutines that seldom meet: 10% writes, 0.5 µs outside", peer: "sync.RWMutex",
		ours: seldomWrites(new(synchronized.RWMutex)), theirs: seldomWrites(new(sync.RWMutex)),
	}, row{
		number: 13, work: fmt.Sprintf("RWMutex, each read of %d readers, with %d writers sleeping inside", 200**scale, 16**scale),
		peer: "sync.RWMutex", target: 1.15, ops: 200 * *scale * 100,
		ours: behindSleepers(new(synchronized.RWMutex)), theirs: behindSleepers(new(sync.RWMutex)),
	}, row{
		number: 13, work: fmt.Sprintf("RWMutex, %d goroutines, 1%% writes, beside others that never block", 32*all),
		peer: "sync.RWMutex", target: 1.25, ops: 1,
		ours: besideHogs(new(synchronized.RWMutex), 32*all), theirs: besideHogs(new(sync.RWMutex), 32*all),
	}, row{
		number: 13, work: fmt.Sprintf("RWMutex, %d goroutines, 0.1%% writes, behind one long write", 3000**scale),
		peer: "sync.RWMutex", target: 1.25, ops: 600_000 * *scale,
		ours: readersConvoy(new(synchronized.RWMutex), 3000**scale), theirs: readersConvoy(new(sync.RWMutex), 3000**scale),
	}, row{
		number: 13, work: fmt.Sprintf("RWMutex, a write after %d readers that each send, on busy cores", 100*all),
		peer: "sync.RWMutex", ops: 1,
		ours: afterSenders(new(synchronized.RWMutex), 100*all), theirs: afterSenders(new(sync.RWMutex), 100*all),
	})
}

type readWriter interface {
	sync.Locker
	RLocker() sync.Locker
}

// seldomWrites has 100 ns of work inside, and varies the work outside as seldom does.
func seldomWrites(l readWriter) trial {
	reader, unit := l.RLocker(), hundredNanos()
	return together(2, func(_, n int) {
		for i := range n {
			side := reader
			if i%10 == 0 {
				side = l
			}
			side.Lock()
			busy(unit)
			side.Unlock()
			busy(rand.IntN(10 * unit))
		}
	})
}

// readersConvoy times the mix that follows one long write, behind which everyone has queued to read.
func readersConvoy(l readWriter, goroutines int) trial {
	const batch = 50
	reader, unit := l.RLocker(), hundredNanos()
	return func(n int) cost {
		var left atomic.Int64
		left.Store(int64(n))
		return afterLongHold(l, goroutines, n, func() {
			for more := true; more; more = left.Add(-batch) > 0 {
				for range batch {
					side := reader
					if rand.IntN(1000) == 0 {
						side = l
					}
					side.Lock()
					busy(unit / 2)
					side.Unlock()
					busy(unit / 2)
				}
			}
		})
	}
}

// behindSleepers has writers that sleep 1 ms inside, and readers that sleep as long outside.
func behindSleepers(l readWriter) trial {
	reader := l.RLocker()
	reads := together(200**scale, func(_, n int) {
		for range n {
			reader.Lock()
			reader.Unlock() //lint:ignore SA2001 The lock is what is measured.
			time.Sleep(time.Millisecond)
		}
	})
	return func(n int) cost {
		var stop atomic.Bool
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop.Store(true)
		for range 16 * *scale {
			writers.Go(func() {
				for !stop.Load() {
					l.Lock()
					time.Sleep(time.Millisecond)
					l.Unlock()
				}
			})
		}
		return reads(n)
	}
}

// besideHogs has four goroutines for each processor that only compute, so a reader that is woken
// has to wait for a processor. It runs for a fixed time, which is enough for many time slices.
func besideHogs(l readWriter, goroutines int) trial {
	const lasts = 500 * time.Millisecond
	reader, unit := l.RLocker(), hundredNanos()
	return func(int) cost {
		var stop atomic.Bool
		var uses atomic.Int64
		var all sync.WaitGroup
		for range goroutines {
			all.Go(func() {
				n := int64(0)
				for ; !stop.Load(); n++ {
					side := reader
					if rand.IntN(100) == 0 {
						side = l
					}
					side.Lock()
					busy(2 * unit)
					side.Unlock()
					busy(rand.IntN(10 * unit))
				}
				uses.Add(n)
			})
		}
		for range 4 * runtime.GOMAXPROCS(0) {
			all.Go(func() {
				for !stop.Load() {
				}
			})
		}
		start := time.Now()
		time.Sleep(lasts)
		stop.Store(true)
		took := time.Since(start)
		all.Wait()
		return cost{time: float64(took) / float64(uses.Load())}
	}
}

// afterSenders times a writer's Unlock and its next Lock, between which all of the readers go
// through. Each then wakes another goroutine, while short jobs keep every run queue full.
func afterSenders(l readWriter, readers int) trial {
	reader := l.RLocker()
	return func(int) cost {
		sent := make(chan struct{})
		l.Lock()
		receivers := behind(readers, func() { <-sent })
		behind(readers, func() {
			reader.Lock()
			reader.Unlock() //lint:ignore SA2001 The lock is what is measured.
			sent <- struct{}{}
		})
		defer fillRunQueues()()
		defer receivers.Wait()
		time.Sleep(10 * time.Millisecond)
		defer l.Unlock()
		return timed(func(int) {
			l.Unlock()
			l.Lock()
		})(1)
	}
}
