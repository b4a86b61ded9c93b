//go:build explore

package explore

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Options say how far to search.
type Options struct {
	Machine Machine
	// Preemptions bounds the switches away from a task that could have gone on,
	// and the stores that land between two looks at them. Every other choice is free.
	Preemptions int
	// Ticks is how many times the clock may jump a minute in one schedule.
	Ticks int
	// Collide puts every hash in one stripe. Otherwise each has its own.
	Collide bool
	// Repeat searches on from a state however often it has been there, and preempts
	// before every step.
	Repeat bool
	// Ends, unless it is nil, collects the hashes of the states in which schedules end.
	Ends map[uint64]bool
	// Limit ends the bounded search early, after this many schedules.
	Limit int
	// Random is how many schedules to draw afterwards, with no bound.
	Random int
	Seed   uint64
}

// A Result is what a search found.
type Result struct {
	Bounded, Random int  // schedules run
	Complete        bool // the bounded search came to its end
	Reached         map[string]bool
	// The rest are set if a schedule failed, which ends the search.
	Failure, Trace, Schedule string
}

// A choice is one fork in a schedule. Branch 0 is the ordinary one: the same
// task goes on, no buffer drains, no context ends.
type choice struct {
	taken, branches int
	open            bool   // the search is to try the other branches too
	before          uint64 // the step that they would preempt, or 0; see conflict.go
}

type search struct {
	Options
	Result
	path    []choice       // the schedule so far, and the rest of its prefix
	script  map[int]int    // when replaying: the branches other than 0, by position
	random  *rand.Rand     // when drawing schedules
	odds    int            // against a preemption in the one being drawn
	visited map[uint64]int // the fewest preemptions that have led to each state
	workers [maxTasks]*worker

	histories [maxSteps + 1]uint64 // what each step of this schedule is known by
	conflicts map[uint64]bool      // the steps that are marked
}

// Search runs scenario depth first within the bound, and then at random. Only
// one search can run at a time.
func Search(o Options, scenario func()) Result {
	s := &search{Options: o, visited: map[uint64]int{}, conflicts: map[uint64]bool{}}
	s.Reached = map[string]bool{}
	defer s.dismiss()
	for !s.Complete && s.Bounded < o.Limit {
		if s.Bounded++; !s.try(scenario) {
			return s.explain(scenario)
		}
		s.Complete = !s.backtrack()
	}
	s.random = rand.New(rand.NewPCG(o.Seed, 0))
	for s.Result.Random < o.Random {
		s.path, s.odds = s.path[:0], 2<<s.random.IntN(7)
		if s.Result.Random++; !s.try(scenario) {
			return s.explain(scenario)
		}
	}
	return s.Result
}

// Replay runs the one schedule that a [Result] named, and traces it.
func Replay(o Options, schedule string, scenario func()) (Result, error) {
	s := &search{Options: o, script: map[int]int{}}
	for turn := range strings.SplitSeq(strings.TrimSpace(schedule), ",") {
		var at, branch int
		if _, err := fmt.Sscanf(turn, "%d:%d", &at, &branch); err != nil || at < 0 || branch < 0 {
			return Result{}, fmt.Errorf("schedule %q: want position:branch, not %q", schedule, turn)
		}
		s.script[at] = branch
	}
	s.Reached, s.Schedule = map[string]bool{}, schedule
	defer s.dismiss()
	s.try(scenario)
	return s.Result, nil
}

func (s *search) backtrack() bool {
	for i := len(s.path) - 1; i >= 0; i-- {
		if c := &s.path[i]; c.open && c.taken+1 < c.branches && (c.before == 0 || s.conflicts[c.before]) {
			c.taken++
			s.path = s.path[:i+1]
			return true
		}
	}
	return false
}

// explain replays the schedule that has just failed, for its trace.
func (s *search) explain(scenario func()) Result {
	var turns []string
	for at, c := range s.path {
		if c.taken != 0 || at == len(s.path)-1 {
			turns = append(turns, fmt.Sprintf("%d:%d", at, c.taken))
		}
	}
	if s.Schedule = strings.Join(turns, ","); s.Schedule == "" {
		s.Schedule = "0:0"
	}
	again, _ := Replay(s.Options, s.Schedule, scenario)
	if s.Trace = again.Trace; again.Failure == "" {
		s.Failure += "\nThe replay passed, so the scenario depends on something that the explorer doesn't control."
	}
	return s.Result
}

// A price is that of each branch of a choice but the first.
type price int

const (
	free price = iota
	preemption
	lateDrain // counts as a preemption
)

// choose picks one of n branches.
func (r *run) choose(n int, p price) (branch int) {
	if n < 2 || len(r.tasks) < 2 {
		return 0
	}
	if r.position == len(r.path) {
		c := choice{branches: n}
		switch {
		case r.script != nil:
			c.taken = min(r.script[r.position], n-1)
		case r.random == nil:
			c.open = !r.redundant && (p == free || r.preemptions < r.Preemptions)
			if p == preemption && !r.Repeat {
				c.before = r.running.hash
			}
		case p != preemption:
			c.taken = r.random.IntN(n)
		case r.random.IntN(r.odds) == 0:
			c.taken = 1 + r.random.IntN(n-1)
		}
		r.path = append(r.path, c)
	}
	c := r.path[r.position]
	if r.position++; c.branches != n {
		Failf("the scenario depends on something that the explorer doesn't control: %d branches became %d", c.branches, n)
	}
	if p != free && c.taken != 0 {
		r.preemptions++
	}
	return c.taken
}

// visit notes the present state. If an earlier schedule got here as cheaply, the
// rest of this one is redundant and opens no branches.
//
// A state is known by the sum of the hashes of the events that led to it, each
// of which depends only on its causes. So schedules that differ in the order of
// independent steps have the same sum.
func (r *run) visit(running int) {
	if r.Repeat || r.redundant || r.position < len(r.path) || r.script != nil || r.random != nil {
		return
	}
	state := mix(r.state, uint64(running))
	if cost, ok := r.visited[state]; ok && cost <= r.preemptions {
		r.redundant = true
	} else if r.preemptions < r.Preemptions || running == 0 {
		r.visited[state] = r.preemptions
	}
}

func mix(a, b uint64) uint64 {
	x := (a+1)*0x9e3779b97f4a7c15 ^ b
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}
