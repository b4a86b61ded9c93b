package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/story"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// A plan says how to run a test binary once.
type plan struct {
	seed     uint64
	only     string // the pattern for -run, if it is not the user's
	trace    int
	scripted bool
	script   []judge.Choice
	limit    time.Duration // of real time, if it is to be less than the user's
}

// A trial is one such run.
type trial struct {
	plan
	answer
	took      time.Duration
	schedule  judge.Schedule // of the test binary, and not of its children
	processes []*judge.Process
	faults    []*fault // each with one sighting
	failure   failure
}

// A failure says what went wrong in a trial, as far as another must match it to be the same.
// It is zero if nothing did.
type failure struct {
	test  string // the first that failed or never ended, or else the one that led to the fault
	how   string // what the test or the program did
	fault string // the id of one that fails the run, if no test does
}

// These are values of how.
const (
	hangs     = "hangs"
	getsStuck = "leaves a goroutine stuck"
	hasReport = "has a report" // that doesn't depend on the schedule, as one of an order doesn't
)

// try runs the binary by a plan, once a core is free.
func (s *search) try(p plan) (*trial, error) {
	s.cores <- struct{}{}
	defer func() { <-s.cores }()
	t := &trial{plan: p}
	logs, err := s.newLogs(func(process *judge.Process, r *judge.Report) {
		f := s.identify(r)
		f.seen = []sighting{{s.packageOf(process), r}}
		t.faults = append(t.faults, f)
	})
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(logs.dir)
	start := time.Now()
	if err := s.execute(t, logs); err != nil {
		return nil, err
	}
	t.took = time.Since(start)
	if err := logs.drain(); err != nil {
		return nil, err
	}
	t.processes = logs.finish(everyProcess)
	t.faults = standing(t.faults)
	s.judge(t)
	return t, s.ctx.Err()
}

func (s *search) execute(t *trial, logs *logs) error {
	// A file never makes a write wait, as a pipe would at a moment that the seed doesn't decide.
	output, err := os.Create(filepath.Join(logs.dir, "output"))
	if err != nil {
		return err
	}
	defer output.Close()
	ctx, limit := s.ctx, t.limit
	if limit == 0 && s.timeout > 0 {
		limit = s.timeout + time.Minute // The scheduler ends the run itself, if it can.
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	args := slices.Concat(splitQuoted(s.args.values["exec"]), s.binaryArgs(t.only))
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, output, output
	cmd.Env = append(slices.Concat(s.Env, logs.env()),
		fmt.Sprint(wire.EnvSeed, "=", t.seed), fmt.Sprint(wire.EnvLag, "=", int64(s.lag)),
		fmt.Sprint(wire.EnvTimeout, "=", int64(s.timeout)), fmt.Sprint(wire.EnvTrace, "=", t.trace),
		"GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	if t.scripted {
		script := filepath.Join(logs.dir, "script")
		if err := os.WriteFile(script, story.Script(t.script), 0o666); err != nil {
			return err
		}
		cmd.Env = append(cmd.Env, wire.EnvScript+"="+script)
	}
	err = cmd.Run()
	if cmd.ProcessState == nil || err != nil && ctx.Err() == nil && !errors.As(err, new(*exec.ExitError)) {
		return err
	}
	t.Output, err = os.ReadFile(output.Name())
	t.Status = cmd.ProcessState.ExitCode()
	if t.Status < 0 {
		t.Output, t.Status = fmt.Appendln(t.Output, cmd.ProcessState), exitFailure
	}
	return err
}

// binaryArgs returns the command line of the binary, with the user's time-out back in it.
func (s *search) binaryArgs(only string) []string {
	args := []string{s.Args[0], fmt.Sprint("-test.timeout=", s.timeout)}
	if only != "" {
		args = append(args, "-test.run="+only)
	}
	for _, arg := range s.Args[1:] {
		if name, _, _ := strings.Cut(arg, "="); arg != "-test.timeout=0s" && arg != "-test.timeout=0" && (name != "-test.run" || only == "") {
			args = append(args, arg)
		}
	}
	return args
}

// judge sets a trial's failure.
func (s *search) judge(t *trial) {
	var tests []*judge.Test
	if len(t.processes) > 0 {
		t.schedule, tests = t.processes[0].Schedule, t.processes[0].Tests
	}
	if t.Status == exitOK {
		for _, f := range t.faults {
			switch first := f.seen[0]; {
			case !s.failsOn(f):
			case first.Kind == judge.Deadlock || first.Kind == judge.Leak:
				t.failure = failure{first.test(), getsStuck, f.id}
				return
			case !t.failed():
				t.failure = failure{first.test(), hasReport, f.id}
			}
		}
		return
	}
	how := "ends the program"
	if t.schedule.Hung != "" {
		how = hangs
	}
	if i := slices.IndexFunc(tests, func(test *judge.Test) bool { return test.Failed }); i >= 0 {
		t.failure = failure{test: tests[i].Name, how: "fails"}
		return
	}
	t.failure.how = how
	if i := slices.IndexFunc(tests, func(test *judge.Test) bool { return test.Number == t.schedule.Test && !test.Ended }); i >= 0 {
		t.failure.test = tests[i].Name
	}
}

// repeats reports whether t has gone wrong in the way of an earlier trial.
func (t *trial) repeats(earlier failure) bool {
	if earlier.fault != "" {
		return slices.ContainsFunc(t.faults, func(f *fault) bool { return f.id == earlier.fault })
	}
	return t.failure == earlier
}

func (t *trial) failed() bool { return t.failure != failure{} }

func (t *trial) endsSearch() bool { return t.failed() && t.failure.how != hasReport }
