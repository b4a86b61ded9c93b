//go:build explore

package explore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The explorer drains buffers lazily, skips states that it has seen, and preempts
// only before steps that conflict. Here those shortcuts are held against a model
// and a search that take none.

const modelTasks, modelSteps = 3, 3

type instruction struct {
	Op          byte // 'l'oad, 's'tore lightly, 'a'dd atomically, or 'f'ence
	Word, Value uint64
}

type program [modelTasks][modelSteps]instruction

type results struct {
	read   [modelTasks][modelSteps]uint64
	memory [2]uint64
}

type modelState struct {
	results
	// A task's buffer is the light stores among its instructions from drained up to next.
	next, drained [modelTasks]int
}

// model adds to outcomes all that p can come to from s. At any time, any task
// may take a step or drain its oldest store.
func (p *program) model(s modelState, seen map[modelState]bool, outcomes map[string]bool) {
	if seen[s] {
		return
	}
	seen[s] = true
	if s.drained == [modelTasks]int{modelSteps, modelSteps, modelSteps} {
		outcomes[fmt.Sprint(s.results)] = true
	}
	for task, code := range p {
		next, drained := s.next[task], s.drained[task]
		if after := s; drained < next {
			if in := code[drained]; in.Op == 's' {
				after.memory[in.Word] = in.Value
			}
			after.drained[task]++
			p.model(after, seen, outcomes)
		}
		if next == modelSteps {
			continue
		}
		after, in := s, code[next]
		switch {
		case in.Op == 'a' && drained < next, in.Op == 'f' && s.drained != s.next:
			continue
		case in.Op == 'a':
			after.memory[in.Word] += in.Value
			after.read[task][next] = after.memory[in.Word]
		case in.Op == 'l':
			after.read[task][next] = s.memory[in.Word]
			for _, buffered := range code[drained:next] {
				if buffered.Op == 's' && buffered.Word == in.Word {
					after.read[task][next] = buffered.Value
				}
			}
		}
		after.next[task]++
		p.model(after, seen, outcomes)
	}
}

func (p *program) scenario() {
	var words [2]sys.Uint64
	var r results
	var tasks []func()
	for task, code := range p {
		tasks = append(tasks, func() {
			for i, in := range code {
				switch w := &words[in.Word]; in.Op {
				case 'l':
					r.read[task][i] = w.Load()
				case 's':
					w.StoreLight(in.Value)
				case 'a':
					r.read[task][i] = w.Add(int64(in.Value))
				case 'f':
					explore.Fence()
				}
			}
		})
	}
	explore.Run(tasks...)
	r.memory = [2]uint64{words[0].Load(), words[1].Load()}
	explore.Reach(fmt.Sprint(r))
}

func TestRandomProgramsAgainstAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	for range 30 {
		var p program
		for task := range p {
			for i := range p[task] {
				p[task][i] = instruction{"llllssssaf"[random.IntN(10)], random.Uint64N(2), 1 << (task*modelSteps + i)}
			}
		}
		outcomes := func(preemptions int, repeat bool) map[string]bool {
			return explore.Search(explore.Options{Machine: explore.X86, Preemptions: preemptions, Repeat: repeat, Limit: 1e6}, p.scenario).Reached
		}
		want := map[string]bool{}
		p.model(modelState{}, map[modelState]bool{}, want)
		if got := outcomes(modelTasks*modelSteps, false); !maps.Equal(got, want) {
			t.Fatalf("%v: the explorer has the outcomes\n%v\nand the model\n%v", p, got, want)
		}
		for bound := range 3 {
			if got, want := outcomes(bound, false), outcomes(bound, true); !maps.Equal(got, want) {
				t.Fatalf("%v: within %d preemptions, skipping states gives\n%v\nand repeating them\n%v", p, bound, got, want)
			}
		}
	}
}

// Scenarios also have latches, sleeps, contexts and a clock.
func TestShortcutsLoseNoEndOfAScenario(t *testing.T) {
	bounds := map[string]int{"light-release-vs-sleeper": 2, "wake-up-vs-cancel": 1, "barger-vs-starving-successor": 1, "reuse-during-light-unlock": 1}
	for _, s := range scenarios {
		bound, ok := bounds[s.name]
		if *only != "" {
			bound, ok = 1+*deeper, s.bound > 0 && regexp.MustCompile(*only).MatchString(s.name)
		}
		if !ok {
			continue
		}
		delete(bounds, s.name)
		ends := func(repeat bool) map[uint64]bool {
			o := explore.Options{Machine: explore.X86, Preemptions: bound, Ticks: s.ticks, Collide: s.collide, Repeat: repeat, Limit: 1e6, Ends: map[uint64]bool{}}
			if r := explore.Search(o, s.body); !r.Complete {
				t.Fatalf("%s: %+v", s.name, r)
			}
			return o.Ends
		}
		if got, want := ends(false), ends(true); !maps.Equal(got, want) {
			t.Errorf("%s has %d ends with the shortcuts, and %d without", s.name, len(got), len(want))
		}
	}
	if len(bounds) > 0 && *only == "" {
		t.Error("no such scenarios:", bounds)
	}
}
