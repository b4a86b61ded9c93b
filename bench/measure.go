package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A trial does about n operations, and returns nanoseconds for each, or
// whatever other figure the row compares.
type trial func(n int) float64

// A row is one line of the table.
type row struct {
	number     int
	work, peer string
	target     float64 // 0 for a row that is only for information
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
	r.ours(n) // Warm up.
	var ours, theirs, each []float64
	for i := range *reps {
		var a, b float64
		runtime.GC()
		if i%2 == 0 {
			a, b = r.ours(n), r.theirs(n)
		} else {
			b, a = r.theirs(n), r.ours(n)
		}
		ours, theirs, each = append(ours, a), append(theirs, b), append(each, a/b)
	}
	return result{ours: quantile(ours, 0.5), theirs: quantile(theirs, 0.5), ratio: quantile(each, 0.5)}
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
	mean = result{ours: 1, theirs: 1, ratio: 1}
	root := 1 / float64(len(results))
	for _, r := range results {
		mean.ours *= math.Pow(r.ours, root)
		mean.theirs *= math.Pow(r.theirs, root)
		mean.ratio *= math.Pow(r.ratio, root)
	}
	return mean
}

const line = "| %4v | %-72s | %-18s | %9v | %9v | %5v | %6v | %-4s |\n"

func printHeader() {
	fmt.Printf(line, "Case", "Work", "Peer", "Ours, ns", "Peer, ns", "Ratio", "Must", "")
	fmt.Printf(line, "---:", "---", "---", "---:", "---:", "---:", "---:", "---")
}

func (r row) print(res result) {
	ratios[fmt.Sprint(r.number, " ", r.work, " ", r.peer)] = res.ratio
	work, target, verdict := r.work, "", ""
	if res.note != "" {
		work += " (" + res.note + ")"
	}
	if r.targetFor != nil {
		r.target = r.targetFor(res)
	}
	if r.target != 0 {
		target, verdict = fmt.Sprintf("%.2f", r.target), "met"
		if math.Round(res.ratio*100) > math.Round(r.target*100) {
			verdict = "MISS"
		}
	}
	fmt.Printf(line, r.number, work, r.peer,
		fmt.Sprintf("%.1f", res.ours), fmt.Sprintf("%.1f", res.theirs), fmt.Sprintf("%.2f", res.ratio), target, verdict)
}

// timed makes a trial of a loop that does exactly n operations.
func timed(loop func(n int)) trial {
	return func(n int) float64 {
		start := time.Now()
		loop(n)
		return float64(time.Since(start)) / float64(n)
	}
}

// together makes a trial that shares the operations among goroutines, and
// starts its clock once they all exist.
func together(goroutines int, loop func(g, n int)) trial {
	return func(n int) float64 {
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
		start := time.Now()
		close(begin)
		done.Wait()
		return float64(time.Since(start)) / float64(each*goroutines)
	}
}

// busy computes for some steps, and touches no memory.
//
//go:noinline
func busy(steps int) {
	x := uint64(steps)
	for range steps {
		x = x*6364136223846793005 + 1
	}
	if x == 0 && steps < 0 {
		panic("this keeps the loop alive")
	}
}

// hundredNanos is how many steps of busy take about 100 ns.
var hundredNanos = sync.OnceValue(func() int {
	perStep := math.Inf(1)
	for range 20 {
		perStep = min(perStep, timed(func(n int) { busy(n) })(1<<18))
	}
	return int(100 / perStep)
})
