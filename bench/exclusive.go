package main

import (
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized"
)

// A guarded is a lock beside the data that it guards. Each type has its own
// copy of the loops, since a generic or interface call would keep sync.Mutex's
// fast path from inlining.
type guarded interface {
	sync.Locker
	// increment locks, adds one to the count and unlocks, n times.
	increment(n int)
	// loop locks and unlocks n times, with steps of work inside and outside.
	loop(n, inside, outside int)
}

type data struct {
	count int
	_     [128]byte
}

func (d *data) use(steps int) {
	if d.count++; steps > 0 {
		busy(steps)
	}
}

func rest(steps int) {
	if steps > 0 {
		busy(steps)
	}
}

type standard struct {
	sync.Mutex
	data
}

type monitor struct {
	synchronized.Monitor
	data
}

type mutex struct {
	synchronized.Mutex
	data
}

func (l *standard) increment(n int) {
	for range n {
		l.Lock()
		l.count++
		l.Unlock()
	}
}

func (l *standard) loop(n, inside, outside int) {
	for range n {
		l.Lock()
		l.use(inside)
		l.Unlock()
		rest(outside)
	}
}

func (l *monitor) increment(n int) {
	for range n {
		l.Lock()
		l.count++
		l.Unlock()
	}
}

func (l *monitor) loop(n, inside, outside int) {
	for range n {
		l.Lock()
		l.use(inside)
		l.Unlock()
		rest(outside)
	}
}

func (l *mutex) increment(n int) {
	for range n {
		l.Lock()
		l.count++
		l.Unlock()
	}
}

func (l *mutex) loop(n, inside, outside int) {
	for range n {
		l.Lock()
		l.use(inside)
		l.Unlock()
		rest(outside)
	}
}

func newStandard() guarded { return new(standard) }

type exclusive struct {
	name     string
	make     func() guarded
	firstUse func(n int)
}

var exclusives = []exclusive{
	{"Monitor", func() guarded { return new(monitor) }, func(n int) {
		fresh(n, func(locks []synchronized.Monitor) {
			for i := range locks {
				locks[i].Lock()
				locks[i].Unlock() //lint:ignore SA2001 The lock is what is measured.
			}
		})
	}},
	{"Mutex", func() guarded { return new(mutex) }, func(n int) {
		fresh(n, func(locks []synchronized.Mutex) {
			for i := range locks {
				locks[i].Lock()
				locks[i].Unlock() //lint:ignore SA2001 The lock is what is measured.
			}
		})
	}},
}

func standardFirstUse(n int) {
	fresh(n, func(locks []sync.Mutex) {
		for i := range locks {
			locks[i].Lock()
			locks[i].Unlock() //lint:ignore SA2001 The lock is what is measured.
		}
	})
}

// fresh passes n zeroed locks to use, a batch at a time.
func fresh[L any](n int, use func([]L)) {
	locks := make([]L, 1024**scale)
	for ; n > 0; n -= len(locks) {
		clear(locks)
		use(locks[:min(n, len(locks))])
	}
}

func exclusiveRows() (rows []row) {
	for _, e := range exclusives {
		versus := func(number int, work string, target float64, of func(func() guarded) trial) row {
			return row{number: number, work: work, peer: "sync.Mutex", target: target, ours: of(e.make), theirs: of(newStandard)}
		}
		var streaks []row
		// Besides the powers of two, lengths just past those that earn a bias.
		for _, length := range []int{1, 2, 4, 16, 64, 256, 1024, 4096, 4500, 8192, 8600, 16384, 17000, 32768, 65536} {
			streaks = append(streaks, versus(4, fmt.Sprint("worst: ", length), 0, handOver(length)))
		}
		rows = append(rows,
			versus(1, e.name+", one goroutine", 0.40, alone),
			versus(2, e.name+", goroutines taking turns of 100", 0.90, shortTurns),
			row{number: 3, work: e.name + ", first use", peer: "sync.Mutex", target: 1.25,
				ours: timed(e.firstUse), theirs: timed(standardFirstUse)},
			row{number: 4, work: e.name + ", handing over after each streak", peer: "sync.Mutex", target: 1.25,
				parts: streaks, combine: worst})
	}
	rows = append(rows, row{number: 1, work: "no lock: two empty calls", peer: "sync.Mutex",
		ours: timed(new(data).callTwice), theirs: alone(newStandard)})
	slices.SortStableFunc(rows, func(a, b row) int { return a.number - b.number })
	return rows
}

// callTwice is increment with a lock that does nothing, and isn't inlined.
func (d *data) callTwice(n int) {
	for range n {
		d.nothing()
		d.count++
		d.nothing()
	}
}

//go:noinline
func (*data) nothing() {}

func alone(newLock func() guarded) trial {
	l := newLock()
	return timed(func(n int) { l.increment(n) })
}

// shortTurns switches between goroutines as coroutines, which costs little
// beside a turn.
func shortTurns(newLock func() guarded) trial {
	const turn = 100
	l := newLock()
	return timed(func(n int) {
		takers := make([]func() (struct{}, bool), 4**scale)
		for i := range takers {
			next, stop := iter.Pull(func(yield func(struct{}) bool) {
				for l.increment(turn); yield(struct{}{}); {
					l.increment(turn)
				}
			})
			defer stop()
			takers[i] = next
		}
		for i := range n / turn {
			takers[i%len(takers)]()
		}
	})
}

// handOver keeps both goroutines running, which makes a fence dearest. Each
// repetition has a new lock, so it pays for what the lock has to learn.
func handOver(streak int) func(func() guarded) trial {
	return func(newLock func() guarded) trial {
		return func(n int) float64 {
			l, turns := newLock(), int64(n/streak/2+1)
			turn := new(struct {
				atomic.Int64
				_ [128]byte
			})
			pair := together(2, func(g, _ int) {
				for t := int64(g); t < 2*turns; t += 2 {
					for spins := 1; turn.Load() != t; spins++ {
						if spins%(1<<16) == 0 {
							runtime.Gosched()
						}
					}
					l.increment(streak)
					turn.Add(1)
				}
			})
			return pair(0) / float64(turns*int64(streak))
		}
	}
}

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
				at(5, "no work", 1.10, contended(goroutines, 0, 0)),
				at(5, "100 ns inside", 1.10, contended(goroutines, hundredNanos(), 0)))
			mixed = append(mixed, at(5, "100 ns inside and outside", 0, contended(goroutines, hundredNanos(), hundredNanos())),
				at(5, "100 ns outside", 0, contended(goroutines, 0, hundredNanos())))
			waits = append(waits,
				at(6, "no work", 1.2, tail(goroutines, 0)),
				at(6, "100 ns inside", 1.2, tail(goroutines, hundredNanos())))
		}
		rows = append(rows,
			row{number: 5, work: e.name + ", contended: geometric mean", peer: "sync.Mutex", target: 0.85,
				parts: parts, combine: geometricMean, listed: true},
			row{number: 5, work: e.name + ", with work outside: geometric mean", peer: "sync.Mutex",
				parts: mixed, combine: geometricMean, listed: true})
		tails = append(tails, waits...)
	}
	return append(rows, tails...)
}

func contended(goroutines, inside, outside int) func(func() guarded) trial {
	return func(newLock func() guarded) trial {
		l := newLock()
		if inside+outside == 0 {
			return together(goroutines, func(_, n int) { l.increment(n) })
		}
		return together(goroutines, func(_, n int) { l.loop(n, inside, outside) })
	}
}

// tail times every Lock, and returns the 99.9th percentile.
func tail(goroutines, inside int) func(func() guarded) trial {
	return func(newLock func() guarded) trial {
		l, origin := newLock(), time.Now()
		return func(n int) float64 {
			each := n/goroutines + 1
			waits := make([]float64, each*goroutines)
			clear(waits) // Take the page faults now.
			together(goroutines, func(g, _ int) {
				for i := range each {
					start := time.Since(origin)
					l.Lock()
					waits[g*each+i] = float64(time.Since(origin) - start)
					rest(inside)
					l.Unlock()
				}
			})(n)
			return quantile(waits, 0.999)
		}
	}
}
