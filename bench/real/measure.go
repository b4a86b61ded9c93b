package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A benchmark is marked as slower or faster if its whole interval is further
// than this from 1.
const tolerance = 0.03

func measureAll(dir string, chosen []project) error {
	for _, p := range chosen {
		for _, s := range []side{standard, swapped} {
			if _, err := os.Stat(variant{p, dir, s}.binary(layouts - 1)); err != nil {
				return fmt.Errorf("%s is not built; use -build first: %w", p.name, err)
			}
		}
	}
	fmt.Printf("%s %s/%s, GOMAXPROCS %d of %d cores, median of %d layouts, each run %d times\n\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.NumCPU(), layouts, *reps)
	fmt.Println("| Project | Benchmark | Ours, ns | sync, ns | Ratio | 95% interval | Range | |")
	fmt.Println("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |")
	var medians []float64
	for _, p := range chosen {
		for _, benchmark := range p.benchmarks {
			ours, theirs, ratios, err := takeTurns(variant{p, dir, swapped}, variant{p, dir, standard}, benchmark)
			if err != nil {
				return err
			}
			low, high := interval(ratios)
			fmt.Printf("| %s | %s | %.1f | %.1f | %.2f | %.2f–%.2f | %.2f–%.2f | %s |\n", p.name, benchmark,
				median(ours), median(theirs), median(ratios), low, high, slices.Min(ratios), slices.Max(ratios), verdict(low, high))
			medians = append(medians, median(ratios))
		}
	}
	fmt.Printf("| Median | | | | %.2f | | | |\n| Worst | | | | %.2f | | | |\n", median(medians), slices.Max(medians))
	return nil
}

// takeTurns returns each repetition's nanoseconds per operation, and each layout's
// median of ours over theirs. Every repetition is a new process that does the same
// number of operations, and the two sides alternate in going first.
func takeTurns(a, b variant, benchmark string) (ours, theirs, ratios []float64, err error) {
	ops, _, err := b.time(0, benchmark, slice.String())
	if err != nil {
		return nil, nil, nil, err
	}
	var byLayout [layouts][]float64
	for i := range layouts * *reps {
		var ns [2]float64
		for _, turn := range []int{i % 2, 1 - i%2} {
			if _, ns[turn], err = []variant{a, b}[turn].time(i%layouts, benchmark, ops+"x"); err != nil {
				return nil, nil, nil, err
			}
		}
		ours, theirs = append(ours, ns[0]), append(theirs, ns[1])
		byLayout[i%layouts] = append(byLayout[i%layouts], ns[0]/ns[1])
	}
	for _, each := range byLayout {
		ratios = append(ratios, median(each))
	}
	return ours, theirs, ratios, nil
}

var resultLine = regexp.MustCompile(`(\d+)\s+([\d.]+) ns/op`)

// time runs one benchmark, and returns its number of operations and the
// nanoseconds for each.
func (v variant) time(layout int, benchmark, benchtime string) (ops string, ns float64, err error) {
	pattern := "^Benchmark" + strings.ReplaceAll(regexp.QuoteMeta(benchmark), "/", "$/^") + "$"
	out, err := output(v.source(), v.binary(layout), "-test.run=^$", "-test.bench="+pattern, "-test.benchtime="+benchtime)
	if err != nil {
		return "", 0, err
	}
	results := resultLine.FindAllStringSubmatch(out, -1)
	if len(results) != 1 {
		return "", 0, fmt.Errorf("%s: %s gave %d results, not one:\n%s", v.name, benchmark, len(results), out)
	}
	ns, err = strconv.ParseFloat(results[0][2], 64)
	return results[0][1], ns, err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// interval returns the sign test's confidence interval for the median, of at
// least 95%. It needs six values or more.
func interval(values []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	// Each value is below the true median with a chance of a half. Find the first
	// k for which "at most k are" has a chance of over 2.5%.
	k, logChance := 0, -float64(n)*math.Ln2
	for tail := math.Exp(logChance); tail <= 0.025; tail += math.Exp(logChance) {
		k++
		logChance += math.Log(float64(n-k+1) / float64(k))
	}
	return sorted[k-1], sorted[n-k]
}

func verdict(low, high float64) string {
	switch {
	case low > 1+tolerance:
		return "SLOWER"
	case high < 1-tolerance:
		return "faster"
	}
	return ""
}
