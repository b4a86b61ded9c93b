package main

import (
	"flag"
	"log"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A cost is nanoseconds for each operation, on the clock and of all processors. In
// place of the first, a row may compare another figure.
type cost struct{ time, cpu float64 }

// A trial does about n operations.
type trial func(n int) cost

// run gives a trial a heap with no garbage.
func run(t trial, n int) cost {
	runtime.GC()
	return t(n)
}

// scattered makes a trial that uses a new lock at each repetition, some way from the last. How
// long a cache line takes to pass between two cores differs by half with its address, so one
// lock for a whole row would be a lasting advantage or handicap.
func scattered(newTrial func() trial) trial {
	const apart = 5
	var kept []trial
	return func(n int) cost {
		for range apart {
			kept = append(kept, newTrial())
		}
		return kept[len(kept)-1](n)
	}
}

// A row is one line of the table.
type row struct {
	number     int
	work, peer string
	target     float64 // 0 for a row that is only for information
	cpuTarget  float64 // the same for the ratio of CPU times
	// targetFor, if set, chooses the target by the result.
	targetFor func(result) float64
	// ops, if set, is the length of a repetition.
	ops    int
	ours   trial
	theirs trial

	// A row may instead be measured by another process, or made from others.
	elsewhere func() result
	parts     []row
	combine   func([]result) result
	listed    bool // the parts get lines too
}

type result struct {
	ours, theirs, ratio float64
	cpuRatio            float64 // 0 if it was not measured
	note                string
}

func (r row) measure() result {
	if r.elsewhere != nil {
		return r.elsewhere()
	}
	if r.parts != nil {
		var results []result
		for _, p := range r.parts {
			res := p.measure()
			if r.listed {
				p.print(res)
			}
			res.note = p.work
			results = append(results, res)
		}
		return r.combine(results)
	}
	n := r.ops
	if n == 0 {
		n = calibrate(r.theirs)
	}
	r.ours(n) // This fills the pools and starts the fences.
	var ours, theirs, ratios, cpuRatios []float64
	for i := range *reps {
		var a, b cost
		if i%2 == 0 {
			a, b = run(r.ours, n), run(r.theirs, n)
		} else {
			b, a = run(r.theirs, n), run(r.ours, n)
		}
		ours, theirs, ratios = append(ours, a.time), append(theirs, b.time), append(ratios, a.time/b.time)
		cpuRatios = append(cpuRatios, a.cpu/max(b.cpu, math.SmallestNonzeroFloat64))
	}
	return result{ours: quantile(ours, 0.5), theirs: quantile(theirs, 0.5), ratio: quantile(ratios, 0.5), cpuRatio: quantile(cpuRatios, 0.5)}
}

// calibrate returns how many operations fill a repetition.
func calibrate(t trial) int {
	for n := 1 << 12; ; n *= 2 {
		start := time.Now()
		t(n)
		if took := time.Since(start); took > *slice/4 {
			return max(int(float64(n)*float64(*slice)/float64(took)), n)
		}
	}
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1)+0.5)]
}

func worst(results []result) result {
	w := results[0]
	for _, r := range results {
		if r.ratio > w.ratio {
			w = r
		}
	}
	return w
}

func geometricMean(results []result) (mean result) {
	mean = result{ours: 1, theirs: 1, ratio: 1, cpuRatio: 1}
	root := 1 / float64(len(results))
	for _, r := range results {
		mean.ours *= math.Pow(r.ours, root)
		mean.theirs *= math.Pow(r.theirs, root)
		mean.ratio *= math.Pow(r.ratio, root)
		mean.cpuRatio *= math.Pow(r.cpuRatio, root)
	}
	return mean
}

// timed makes a trial of a loop that does exactly n operations.
func timed(loop func(n int)) trial {
	return func(n int) cost {
		cpu, start := cpuTime(), time.Now()
		loop(n)
		return cost{float64(time.Since(start)), float64(cpuTime() - cpu)}.per(n)
	}
}

func (c cost) per(n int) cost { return cost{c.time / float64(n), c.cpu / float64(n)} }

func cpuTime() time.Duration {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		log.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// together makes a trial that shares the operations among goroutines, and
// starts its clock once they all exist.
func together(goroutines int, loop func(g, n int)) trial {
	return func(n int) cost {
		each := n/goroutines + 1
		var ready, done sync.WaitGroup
		begin := make(chan struct{})
		ready.Add(goroutines)
		for g := range goroutines {
			done.Go(func() {
				ready.Done()
				<-begin
				loop(g, each)
			})
		}
		ready.Wait()
		return timed(func(int) {
			close(begin)
			done.Wait()
		})(each * goroutines)
	}
}

// fillRunQueues keeps every processor busy with jobs of 50 µs, until stop is called.
func fillRunQueues() (stop func()) {
	var stopped atomic.Bool
	var all sync.WaitGroup
	job := 500 * hundredNanos()
	for range runtime.GOMAXPROCS(0) {
		all.Go(func() {
			for !stopped.Load() {
				var jobs sync.WaitGroup
				for range 20 {
					jobs.Go(func() { busy(job) })
				}
				jobs.Wait()
			}
		})
	}
	return func() {
		stopped.Store(true)
		all.Wait()
	}
}

// mix computes for some steps, each of which needs the one before.
//
//go:noinline
func mix(x uint64, steps int) uint64 {
	for range steps {
		x = x*6364136223846793005 + 1
	}
	return x
}

// busy computes for some steps, and touches no memory.
func busy(steps int) {
	mix(uint64(steps), steps) //lint:ignore SA4017 The time that it takes is its use.
}

var steps = flag.Int("steps", 0, "take this many steps of work for 100 ns, and don't measure them")

// hundredNanos is how many steps of busy take about 100 ns.
var hundredNanos = sync.OnceValue(func() int {
	if *steps > 0 {
		return *steps
	}
	perStep := math.Inf(1)
	for range 20 {
		perStep = min(perStep, timed(func(n int) { busy(n) })(1<<18).time)
	}
	return int(100 / perStep)
})
