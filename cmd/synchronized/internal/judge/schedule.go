package judge

import (
	"slices"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A Schedule is what the scheduler has said of a run.
type Schedule struct {
	Hash    uint64   // the same for runs that took the same steps
	Escapes []string // what happened that the seed doesn't decide
	Test    uint64   // the number of the last to have its turn
	Hung    string   // why the scheduler ended the program
	Stuck   []uint64 // the goroutines that can never wake, or that didn't before the time-out

	// These are there if they were asked for.
	Choices []Choice
	Steps   []Step

	maxSteps int // is set once a test has failed
}

// epilogue is how many steps are kept after a test has failed. They show what came too late
// for it, and later ones would only bury that.
const epilogue = 8

// A Choice is one of the scheduler's.
type Choice struct{ Key, Chosen uint64 }

// A Step is an operation of the program's. With no Op it is a switch: the goroutine is held
// back though it could go on, or with no Goroutine either, a timer overtakes.
type Step struct {
	Goroutine, Op, Object uint64
	Line                  Frame // the first of the user's, or else of any interest
}

func (s *Schedule) mixIn(hash uint64) { s.Hash = s.Hash*0x9e3779b97f4a7c15 + hash }

func (s *Schedule) addStep(step Step) {
	if s.maxSteps == 0 || len(s.Steps) < s.maxSteps {
		s.Steps = append(s.Steps, step)
	}
}

func (s *Schedule) decode(kind uint64, d *decoder) func() {
	switch kind {
	case wire.Escape:
		what := d.text()
		return func() {
			if !slices.Contains(s.Escapes, what) {
				s.Escapes = append(s.Escapes, what)
			}
		}
	case wire.Turn:
		test := d.number()
		return func() { s.Test = test }
	case wire.Hung:
		why := d.text()
		return func() { s.Hung = why }
	case wire.Ended:
		hash := d.number()
		return func() { s.mixIn(hash) }
	case wire.Choice:
		c := Choice{d.number(), d.number()}
		return func() { s.Choices = append(s.Choices, c) }
	case wire.Switch:
		step := Step{Goroutine: d.number()}
		return func() { s.addStep(step) }
	case wire.Step:
		step := Step{Goroutine: d.number(), Op: d.number(), Object: d.number()}
		if lines := top(d.stack().frames()); lines != nil {
			step.Line = lines[len(lines)-1]
		}
		return func() { s.addStep(step) }
	}
	return nil
}
