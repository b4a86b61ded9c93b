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
	fmt.Println("| Project | Benchmark | Ours, ns | sync, ns | Ratio | 95% interval | Range | | Ratio at start-up |")
	fmt.Println("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- | ---: |")
	var medians, atStart []float64
	for _, p := range chosen {
		for _, benchmark := range p.benchmarks {
			runs, err := takeTurns(variant{p, dir, swapped}, variant{p, dir, standard}, benchmark)
			if err != nil {
				return err
			}
			r, ratios, first := runs[warm], runs[warm].ratios(), median(runs[cold].ratios())
			low, high := interval(ratios)
			fmt.Printf("| %s | %s | %.1f | %.1f | %.2f | %.2f–%.2f | %.2f–%.2f | %s | %.2f |\n", p.name, benchmark,
				median(r.ours), median(r.theirs), median(ratios), low, high, slices.Min(ratios), slices.Max(ratios), verdict(low, high), first)
			medians, atStart = append(medians, median(ratios)), append(atStart, first)
		}
	}
	fmt.Printf("| Median | | | | %.2f | | | | %.2f |\n", median(medians), median(atStart))
	fmt.Printf("| Worst | | | | %.2f | | | | %.2f |\n", slices.Max(medians), slices.Max(atStart))
	return nil
}

// Each process runs its benchmark twice. The first run includes the program's first
// milliseconds, in which every release of ours is slower.
const (
	cold = iota
	warm
	runsEach
)

// timings are the nanoseconds per operation of each repetition, which take the layouts in turn.
type timings struct{ ours, theirs []float64 }

// ratios returns each layout's median of ours over theirs.
func (t timings) ratios() (ratios []float64) {
	var byLayout [layouts][]float64
	for i := range t.ours {
		byLayout[i%layouts] = append(byLayout[i%layouts], t.ours[i]/t.theirs[i])
	}
	for _, each := range byLayout {
		ratios = append(ratios, median(each))
	}
	return ratios
}

// takeTurns times ours, a, and theirs, b. Every repetition is a new process that does the same
// number of operations, and the two sides alternate in going first.
func takeTurns(a, b variant, benchmark string) (runs [runsEach]timings, err error) {
	ops, _, err := b.time(0, benchmark, slice.String())
	if err != nil {
		return runs, err
	}
	for i := range layouts * *reps {
		var ns [2][runsEach]float64
		for _, turn := range []int{i % 2, 1 - i%2} {
			if _, ns[turn], err = []variant{a, b}[turn].time(i%layouts, benchmark, ops+"x"); err != nil {
				return runs, err
			}
		}
		for run, t := range runs {
			runs[run] = timings{append(t.ours, ns[0][run]), append(t.theirs, ns[1][run])}
		}
	}
	return runs, nil
}

var resultLine = regexp.MustCompile(`(\d+)\s+([\d.]+) ns/op`)

// time runs one benchmark in a new process, and returns its number of operations and
// the nanoseconds for each.
func (v variant) time(layout int, benchmark, benchtime string) (ops string, ns [runsEach]float64, err error) {
	pattern := "^Benchmark" + strings.ReplaceAll(regexp.QuoteMeta(benchmark), "/", "$/^") + "$"
	out, err := output(v.source(), v.binary(layout), "-test.run=^$", "-test.bench="+pattern, "-test.benchtime="+benchtime,
		"-test.count="+strconv.Itoa(runsEach))
	if err != nil {
		return "", ns, err
	}
	results := resultLine.FindAllStringSubmatch(out, -1)
	if len(results) != runsEach {
		return "", ns, fmt.Errorf("%s: %s gave %d results, not %d:\n%s", v.name, benchmark, len(results), runsEach, out)
	}
	for run, result := range results {
		if ns[run], err = strconv.ParseFloat(result[2], 64); err != nil {
			return "", ns, err
		}
	}
	return results[warm][1], ns, nil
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
