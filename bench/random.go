package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized"
)

// These rows are loads drawn at random, to find the cliffs that nobody has thought of.

// A randomLoad has goroutines that use locks, and now and then do something else. They take their
// work from one supply, so if few of them ever block, the last to start may find none left.
type randomLoad struct {
	goroutines, locks int
	inside, outside   int // mean nanoseconds of work
	writes            int // of 1,000 uses, or 0 for a mutex
	event             event
	every             int // the event comes with one use in this many
}

// An event is what a goroutine does besides computing, in its section or after it.
type event struct {
	name   string
	inside bool
	happen func(*partner)
}

var events = []event{
	{"yields", true, func(*partner) { runtime.Gosched() }},
	{"sleeps", true, func(*partner) { time.Sleep(300 * time.Microsecond) }},
	{"sends", true, (*partner).send},
	{"calls", true, (*partner).call},
	{"allocates", true, allocate},
	{"takes 30 µs", true, func(*partner) { busy(300 * hundredNanos()) }},
	{"yields", false, func(*partner) { runtime.Gosched() }},
	{"sends", false, (*partner).send},
	{"allocates", false, allocate},
}

var allocated atomic.Pointer[shared]

func allocate(*partner) { allocated.Store(new(shared)) }

// A partner is a goroutine that takes no lock, and that the others talk to.
type partner struct{ messages, calls, replies chan struct{} }

func (p *partner) send() { p.messages <- struct{}{} }

func (p *partner) call() {
	p.calls <- struct{}{}
	<-p.replies
}

// serve returns once messages is closed.
func (p *partner) serve() {
	for open := true; open; busy(hundredNanos()) {
		select {
		case _, open = <-p.messages:
		case <-p.calls:
			p.replies <- struct{}{}
		}
	}
}

// A target is one of a load's locks, with its data.
type target struct {
	writer, reader sync.Locker
	data           *shared
}

func ourTarget(readWrite bool) target {
	if !readWrite {
		s := new(ourShared)
		return target{&s.mutex, nil, &s.shared}
	}
	s := new(struct {
		lock synchronized.RWMutex
		shared
	})
	return target{&s.lock, s.lock.RLocker(), &s.shared}
}

func standardTarget(readWrite bool) target {
	if !readWrite {
		s := new(standardShared)
		return target{&s.mutex, nil, &s.shared}
	}
	s := new(struct {
		lock sync.RWMutex
		_    [2]uint64
		shared
	})
	return target{&s.lock, s.lock.RLocker(), &s.shared}
}

func (l randomLoad) String() string {
	where := map[bool]string{true: "in", false: "out"}[l.event.inside]
	kind := "Mutex"
	if l.writes > 0 {
		kind = fmt.Sprintf("RW %g%%", float64(l.writes)/10)
	}
	return fmt.Sprintf("%d on %d %s, %d ns in, %d out, 1 in %d %s %s", l.goroutines, l.locks, kind, l.inside, l.outside, l.every, l.event.name, where)
}

// use has the random number x choose one use of a lock, and returns the next number. unit is
// the steps in 100 ns.
func (l *randomLoad) use(targets []target, p *partner, unit int, x uint64) uint64 {
	// below makes a number under n of the 16 bits of x that begin at shift.
	below := func(n int, shift uint) int { return int(uint16(x>>shift)) * n >> 16 }
	vary := func(nanos int) int { return 1 + below(2*nanos*unit/100, 16) }
	t, eventful := &targets[below(len(targets), 8)], below(l.every, 48) == 0
	side, reading := t.writer, l.writes > 0 && below(1000, 32) >= l.writes
	if reading {
		side = t.reader
	}
	side.Lock()
	if reading {
		x = mix(x+t.data[x>>59], vary(l.inside))
	} else {
		x = t.data.use(x, vary(l.inside))
	}
	if eventful && l.event.inside {
		l.event.happen(p)
	}
	side.Unlock()
	if eventful && !l.event.inside {
		l.event.happen(p)
	}
	return mix(x, vary(l.outside))
}

func (l randomLoad) trial(newTarget func(readWrite bool) target) trial {
	const batch = 16
	return func(n int) cost {
		targets, unit := make([]target, l.locks), hundredNanos()
		for i := range targets {
			targets[i] = newTarget(l.writes > 0)
		}
		p := &partner{make(chan struct{}, 64), make(chan struct{}), make(chan struct{})}
		go p.serve()
		defer close(p.messages)
		return timed(func(n int) {
			var left atomic.Int64
			var all sync.WaitGroup
			left.Store(int64(n))
			for range l.goroutines {
				all.Go(func() {
					for x := rand.Uint64(); left.Add(-batch) > -batch; {
						for range batch {
							x = l.use(targets, p, unit, x)
						}
					}
				})
			}
			all.Wait()
		})(n)
	}
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomRows() []row {
	r := rand.New(rand.NewPCG(*seed, 0))
	var loads []row
	for range 60 {
		l := randomLoad{
			goroutines: oneOf(r, 2, 4, 16, 64, 500, 3000) * *scale, locks: oneOf(r, 1, 1, 1, 4, 64),
			inside: oneOf(r, 5, 40, 300, 3000), outside: oneOf(r, 0, 50, 500, 5000), writes: oneOf(r, 0, 0, 0, 1, 20, 200, 800),
			event: oneOf(r, events...), every: oneOf(r, 1, 10, 1000),
		}
		if l.event.name == "sleeps" {
			l.every = max(l.every, 10) // With more sleeps, a repetition would take seconds.
		}
		loads = append(loads, row{number: 25, work: l.String(), peer: "sync", ours: l.trial(ourTarget), theirs: l.trial(standardTarget)})
	}
	return []row{{number: 25, work: "Random loads: geometric mean", peer: "sync", parts: loads, listed: true, combine: meanAndWorst}}
}

func meanAndWorst(results []result) result {
	mean := geometricMean(results)
	slower := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.ratio <= 1.25 })
	mean.note = fmt.Sprintf("%d of %d above 1.25; worst %.2f", len(slower), len(results), worst(results).ratio)
	return mean
}
