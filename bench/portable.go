package main

import (
	"flag"
	"fmt"
)

var portableOps = flag.Int("portable-trial", 0, "time this many uses of a Mutex and of a sync.Mutex, print both and exit")

// serveTrials is the other end of portableRows, and reports whether this is that process.
func serveTrials() bool {
	if *portableOps == 0 {
		return false
	}
	r := row{ops: *portableOps, ours: alone(exclusives[1].make), theirs: alone(newStandard)}.measure()
	fmt.Println(r.ours, r.theirs, r.ratio)
	return true
}

// portableRows builds this program again with the tag that selects the portable
// path. That build times both sides.
func portableRows() []row {
	return []row{{number: 16, work: "Mutex on the portable path, one goroutine", peer: "sync.Mutex", target: 1.30,
		elsewhere: func() (r result) {
			ops := calibrate(alone(newStandard))
			scan(output("go", "run", "-tags", "synchronized_portable", ".", "-reps", fmt.Sprint(*reps), "-portable-trial", fmt.Sprint(ops)),
				&r.ours, &r.theirs, &r.ratio)
			return r
		}}}
}
