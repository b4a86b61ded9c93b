package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

func contendedRows() (rows []row) {
	var tails []row
	for _, e := range exclusives {
		var parts, mixed, waits []row
		for _, goroutines := range []int{2, 8, 64, 1024} {
			goroutines *= *scale
			at := func(number int, work string, target float64, of func(func() guarded) trial) row {
				return row{number: number, work: fmt.Sprintf("%s, %d goroutines, %s", e.name, goroutines, work),
					peer: "sync.Mutex", target: target, ours: of(e.make), theirs: of(newStandard)}
			}
			parts = append(parts,
				at(5, "no work", 0, contended(goroutines, 0, 0)),
				at(5, "100 ns inside", 0, contended(goroutines, hundredNanos(), 0)))
			mixed = append(mixed, at(5, "100 ns inside and outside", 0, contended(goroutines, hundredNanos(), hundredNanos())),
				at(5, "100 ns outside", 0, contended(goroutines, 0, hundredNanos())))
			waits = append(waits,
				at(6, "no work", 0, tail(goroutines, func() {})),
				at(6, "100 ns inside", 0, tail(goroutines, func() { busy(hundredNanos()) })))
		}
		sleeping := tail(16**scale, func() { time.Sleep(time.Millisecond) })
		waits = append(waits, row{number: 6, work: fmt.Sprintf("%s, %d goroutines, sleeping 1 ms inside", e.name, 16**scale),
			peer: "sync.Mutex", ops: 150 * *scale, ours: sleeping(e.make), theirs: sleeping(newStandard)})
		for i := range waits {
			waits[i].targetFor = func(r result) float64 {
				if max(r.ours, r.theirs) > float64(50*time.Microsecond) {
					return 1.25
				}
				return 0
			}
		}
		rows = append(rows,
			row{number: 5, work: e.name + ", contended: geometric mean", peer: "sync.Mutex", target: 0.90,
				parts: parts, combine: geometricMean, listed: true},
			row{number: 5, work: e.name + ", with work outside: geometric mean", peer: "sync.Mutex", target: 1.05,
				parts: mixed, combine: geometricMean, listed: true})
		rows = append(rows, row{number: 5, work: e.name + ", 2 goroutines that seldom meet: 300 ns inside, 1.5 µs outside", peer: "sync.Mutex",
			ours: seldom(e.make), theirs: seldom(newStandard)})
		tails = append(tails, waits...)
	}
	return append(rows, tails...)
}

func contended(goroutines, inside, outside int) func(func() guarded) trial {
	return func(newLock func() guarded) trial {
		return scattered(func() trial {
			l := newLock()
			if inside+outside == 0 {
				return together(goroutines, func(_, n int) { l.increment(n) })
			}
			return together(goroutines, func(_, n int) { l.loop(n, inside, outside) })
		})
	}
}

// seldom varies the work outside, or the two would fall into step and never meet.
func seldom(newLock func() guarded) trial {
	l, unit := newLock(), hundredNanos()
	return together(2, func(_, n int) {
		for range n {
			l.loop(1, 3*unit, rand.IntN(30*unit))
		}
	})
}

// tail times every Lock, and returns the 99th percentile.
func tail(goroutines int, inside func()) func(func() guarded) trial {
	return func(newLock func() guarded) trial {
		l, origin := newLock(), time.Now()
		return func(n int) cost {
			each := n/goroutines + 1
			waits := make([]float64, each*goroutines)
			clear(waits) // Take the page faults now.
			together(goroutines, func(g, _ int) {
				for i := range each {
					start := time.Since(origin)
					l.Lock()
					waits[g*each+i] = float64(time.Since(origin) - start)
					inside()
					l.Unlock()
				}
			})(n)
			return cost{time: quantile(waits, 0.99)}
		}
	}
}
