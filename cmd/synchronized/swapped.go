package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/swap"
)

const swapHelp = `
The packages of the current module or workspace are built with package sync's
Mutex, RWMutex and Cond swapped for checked ones. None of their files changes,
and nothing more is downloaded. A package that hands one of those types to a
dependency is left alone, and named.
`

const verdictHelp = `
Reports go to standard error, and a summary ends the run. The exit status is the
go command's, or 1 if that is 0 and there was a deadlock, a lock order inversion,
a recursive read or a goroutine that is stuck for good on a lock, or if nothing
was checked. A deadlock ends the program. A //synchronized:ignore comment on a
line that takes a lock accepts the reports about that line.

A wait for a lock is reported as a stall after 5s, which fails nothing. Set
SYNCHRONIZED=stall=1s for another time, and reportonly=1 to end no program.
`

const depsHelp = `
Flags, besides the go command's:
  -sync.deps=PATTERN   swap these dependencies too; "all" for every one
`

const reportsHelp = `  -sync.strict         let every report fail the run
  -sync.report=FILE    write the reports as JSON, one to a line
  -sync.baseline=FILE  accept the reports in a file that -sync.report wrote
`

const testFlagsHelp = `  -sync.shake=N        run up to N times, each with the schedule disturbed in
                       another way, and stop at the first failure or report
  -sync.seed=S         disturb the schedule as the run that printed S did
  -sync.profile=FILE   write the lock profile, for go tool pprof
`

const (
	testHelp = `Usage: synchronized test [go test arguments]

Test runs 'go test', never from cached results, and finds the lock bugs that the
tests come near, even if they pass. At the end of each package's tests it reports
the goroutines that are stuck.
` + swapHelp + verdictHelp + depsHelp + reportsHelp + testFlagsHelp

	runHelp = `Usage: synchronized run [go run arguments]

Run runs 'go run', and finds the lock bugs that the program comes near.
` + swapHelp + verdictHelp + depsHelp + reportsHelp

	buildHelp = `Usage: synchronized build [go build arguments]

Build runs 'go build', and makes programs that report lock bugs on standard
error as they run. The exit status is the go command's.
` + swapHelp + depsHelp
)

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM}

// swapped returns the subcommand that runs "go verb" with the locks swapped.
func swapped(verb string) func(args []string) int {
	return func(args []string) int {
		status, err := runSwapped(verb, args)
		if err != nil {
			fmt.Fprintf(os.Stderr, "synchronized %s: %v\n", verb, err)
			if failure, ok := errors.AsType[*swap.GoError](err); ok {
				return failure.Status
			}
			return exitFailure
		}
		return status
	}
}

func runSwapped(verb string, args []string) (status int, err error) {
	if args, err = followC(args); err != nil {
		return 0, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()
	env, err := swap.ReadEnv(ctx)
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "synchronized")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil {
		return 0, err
	}

	g := parseGoArgs(verb, args, env.GOFLAGS)
	o, err := parseOptions(verb, g)
	if err != nil {
		return usageError(verb, err), nil
	}
	baseline, err := readBaseline(o.baseline)
	if err != nil {
		return 0, err
	}
	// Better to fail now than after the tests.
	if err := errors.Join(touch("-sync.report", o.report), touch("-sync.profile", o.profile)); err != nil {
		return 0, err
	}
	if experiment := env.LeakExperiment(); verb == "test" && experiment != "" {
		if err := os.Setenv("GOEXPERIMENT", experiment); err != nil {
			return 0, err
		}
	}
	if verb == "run" && len(g.packages) == 1 && hasVersion(g.packages[0]) {
		return 0, fmt.Errorf("%s is outside the current module, so its locks can't be swapped; run it from a copy of its source", g.packages[0])
	}
	plan, err := swap.Prepare(ctx, swap.Request{
		Env: env, Packages: g.packages, Tests: verb == "test", Flags: g.buildFlags, Shake: o.shake > 0, Deps: o.deps,
		Mod: g.values["mod"], ModFile: g.values["modfile"], Overlay: g.values["overlay"],
	}, scratch)
	if err != nil {
		return 0, err
	}
	for _, sentence := range plan.LeftAlone {
		fmt.Fprintf(os.Stderr, "synchronized %s: %s\n", verb, sentence)
	}
	r := &run{verb: verb, args: g, options: o, plan: plan, baseline: baseline, file: filepath.Join(scratch, "reports"), ownExperiment: env.GOEXPERIMENT}
	return r.repeat(ctx)
}

// followC obeys a -C flag that only our own come before, and returns the other arguments.
func followC(args []string) ([]string, error) {
	for i := 0; i < len(args); {
		name, dir, words, known := cutFlag(args[i:])
		if known && name == "C" {
			return slices.Concat(args[:i], args[i+words:]), os.Chdir(dir)
		} else if !strings.HasPrefix(name, optionPrefix) {
			break
		}
		i += words
	}
	return args, nil
}

// goCommand returns the go command that does the user's bidding by plan.
func goCommand(verb string, g goArgs, plan swap.Plan) (*exec.Cmd, error) {
	flags := plan.Flags
	if verb == "test" && !g.has("count") {
		flags = append(flags, "-count=1") // A cached result would make no reports.
	}
	if g.covers() {
		if g.has("toolexec") {
			return nil, errors.New("-toolexec can't be used along with coverage; leave one of them out")
		}
		flag, err := toolexecFlag(plan.Overlay)
		if err != nil {
			return nil, err
		}
		flags = append(flags, flag)
	}
	cmd := exec.Command("go", slices.Concat([]string{verb}, flags, g.rest)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = cmd.Environ()
	// A stall must be reported well before a short time-out. The user's own setting comes later, and wins.
	if timeout, err := time.ParseDuration(g.values["timeout"]); err == nil && timeout >= 4 && timeout < 20*time.Second {
		cmd.Env = append(cmd.Env, fmt.Sprintf("SYNCHRONIZED=stall=%v,%s", timeout/4, os.Getenv("SYNCHRONIZED")))
	}
	return cmd, nil
}
