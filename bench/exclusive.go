package main

import (
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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
	targets  [4]float64 // of cases 1 to 4
}

var exclusives = []exclusive{
	{"Monitor", func() guarded { return new(monitor) }, func(n int) {
		fresh(n, func(locks []synchronized.Monitor) {
			for i := range locks {
				locks[i].Lock()
				locks[i].Unlock() //lint:ignore SA2001 The lock is what is measured.
			}
		})
	}, [...]float64{1.10, 1.20, 1.40, 1.40}},
	{"Mutex", func() guarded { return new(mutex) }, func(n int) {
		fresh(n, func(locks []synchronized.Mutex) {
			for i := range locks {
				locks[i].Lock()
				locks[i].Unlock() //lint:ignore SA2001 The lock is what is measured.
			}
		})
	}, [...]float64{0.80, 0.80, 1.10, 1.10}},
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
		one := versus(1, e.name+", one goroutine", e.targets[0], alone)
		if e.name == "Monitor" {
			one.targetFor = func(r result) float64 {
				if r.theirs >= dearAtomics {
					return 0.40
				}
				return one.target
			}
		}
		rows = append(rows, one,
			versus(2, e.name+", goroutines taking turns of 100", e.targets[1], shortTurns),
			row{number: 3, work: e.name + ", first use", peer: "sync.Mutex", target: e.targets[2],
				ours: timed(e.firstUse), theirs: timed(standardFirstUse)},
			row{number: 4, work: e.name + ", handing over after each streak", peer: "sync.Mutex", target: e.targets[3],
				parts: streaks, combine: worst})
	}
	guest, guests := synchronized.NewOwner("guest"), new(monitor)
	rows = append(rows, row{number: 1, work: "Owner.Lock and Unlock, one owner", peer: "sync.Mutex", target: 0.60,
		ours: timed(func(n int) { guests.incrementAs(guest, n) }), theirs: alone(newStandard)})
	slices.SortStableFunc(rows, func(a, b row) int { return a.number - b.number })
	return rows
}

// dearAtomics is what a sync.Mutex takes, in nanoseconds, where they are dear.
const dearAtomics = 12

func (l *monitor) incrementAs(o *synchronized.Owner, n int) {
	for range n {
		o.Lock(&l.Monitor)
		l.count++
		if o.Unlock(&l.Monitor) != nil {
			panic("the owner has lost its hold")
		}
	}
}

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
		return func(n int) cost {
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
			return pair(0).per(int(turns) * streak)
		}
	}
}
