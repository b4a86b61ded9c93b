// Bench measures the library against its peers and prints a table of ratios.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

var (
	only    = flag.String("run", "", "run only the rows whose \"case work\" matches this `regexp`; the last two tables are \"server\" and \"java\"")
	reps    = flag.Int("reps", 9, "interleaved repetitions of each row")
	slice   = flag.Duration("time", 40*time.Millisecond, "rough length of one repetition")
	scale   = flag.Int("scale", 1, "multiply the numbers of goroutines, objects and keys by this")
	seed    = flag.Uint64("seed", 1, "draw the random loads by this")
	picture = flag.String("chart", "", "draw the main rows in this SVG `file`")
	profile = flag.String("cpuprofile", "", "write a CPU profile to this `file`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if serveTrials() {
		return
	}
	filter, err := regexp.Compile(*only)
	if err != nil {
		log.Fatalf("-run: %v", err)
	}
	if *reps < 1 || *scale < 1 || *slice <= 0 {
		log.Fatal("-reps, -scale and -time must be positive")
	}
	if *profile != "" {
		f, err := os.Create(*profile)
		if err == nil {
			err = pprof.StartCPUProfile(f)
		}
		if err != nil {
			log.Fatal(err)
		}
		defer pprof.StopCPUProfile()
	}

	rows := slices.Concat(exclusiveRows(), contendedRows(), objectRows(), waitRows(), contextRows(), keyedRows(), readWriteRows(),
		checkedRows(), portableRows(), rwKeyedRows(), guardedRows(), observedRows(), methodRows(), loadRows(), randomRows())
	if *serving {
		serve(rows)
		return
	}
	dir := must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(dir)
	if *pause != "" {
		rerunWithPause(*pause, dir)
		return
	}
	if *against != "" {
		defer compareWithCommit(rows, *against, dir).Close()
	}

	fmt.Printf("%s %s/%s, GOMAXPROCS %d of %d cores, median of %d repetitions\n\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.NumCPU(), *reps)
	printHeader()
	for _, r := range rows {
		runMatching(r, filter)
	}
	if *against != "" {
		return
	}
	if *picture != "" {
		svg, err := chart()
		if err == nil {
			err = os.WriteFile(*picture, []byte(svg), 0o666)
		}
		if err != nil {
			log.Fatalf("-chart: %v", err)
		}
	}
	if filter.MatchString("server") {
		compareServers(dir)
	}
	if filter.MatchString("java") {
		compareJava()
	}
}

func runMatching(r row, filter *regexp.Regexp) {
	if filter.MatchString(fmt.Sprint(r.number, " ", r.work)) {
		r.print(r.measure())
	} else if r.listed {
		for _, part := range r.parts {
			runMatching(part, filter)
		}
	}
}
