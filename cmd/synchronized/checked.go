package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/toolchain"
	"github.com/go-synchronized/synchronized/internal/settings"
)

const checkedHelp = `
Every Mutex, RWMutex, Cond, Once and WaitGroup of the program is checked, those
of its dependencies and of the standard library too. No file of the project
changes, and nothing is downloaded. The first run compiles the standard library.
`

const verdictHelp = `
Reports go to standard error, and a summary ends the run. The exit status is the
go command's, or 1 if that is 0 and there was a deadlock, a lock order inversion,
a recursive read or a goroutine that is stuck for good on a lock, or if something
was not checked. A deadlock ends the program. A //synchronized:ignore comment on
a line that takes a lock accepts the reports about that line.

A wait for a lock is reported as a stall after 5s, which fails nothing. Set
SYNCHRONIZED=stall=1s for another time, and reportonly=1 to end no program.

Flags, besides the go command's:
  -sync.strict         let every report fail the run
` + findings.Help

const (
	testHelp = `Usage: synchronized test [go test arguments]

Test runs 'go test', never from cached results, and finds the lock bugs that the
tests come near, even if they pass. At the end of each package's tests it reports
the goroutines that are stuck.
` + checkedHelp + verdictHelp + `  -sync.profile=FILE   write the lock profile, for go tool pprof
  -sync.shake=N        run the tests under N seeded schedules, in virtual time,
                       and tell the story of the first that fails
  -sync.seed=S         replay one schedule; with -sync.shake, start from it
  -sync.lag=D          in a schedule, let a timer that is due within D overtake
                       a goroutine that could run
`

	runHelp = `Usage: synchronized run [go run arguments]

Run runs 'go run', and finds the lock bugs that the program comes near.
` + checkedHelp + verdictHelp

	buildHelp = `Usage: synchronized build [go build arguments]

Build runs 'go build', and makes programs that report lock bugs on standard
error as they run. The exit status is the go command's.
` + checkedHelp
)

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM}

// checked returns the subcommand that runs "go verb" with the locks checked.
func checked(verb string) func(args []string) int {
	return func(args []string) int {
		status, err := runChecked(verb, args)
		if err == nil {
			return status
		}
		fmt.Fprintf(os.Stderr, "synchronized %s: %v\n", verb, err)
		if failure, ok := errors.AsType[*toolchain.Error](err); ok {
			return failure.Status
		}
		return exitFailure
	}
}

func runChecked(verb string, args []string) (status int, err error) {
	debug.SetGCPercent(400) // Collecting the parsed files of the overlay would cost as much as parsing them.
	r := &run{verb: verb}
	r.chdir, args = cutC(args)
	if r.chdir != "" {
		if err := os.Chdir(r.chdir); err != nil {
			return 0, err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()
	r.goTool, err = toolchain.Find(ctx)
	if err != nil {
		return 0, err
	}
	r.args = parseGoArgs(verb, args, r.goTool.GOFLAGS)
	if err := r.options.parse(verb, r.args); err != nil {
		return usageError(verb, err), nil
	}
	if err := errors.Join(r.files.Open(), findings.Touch("-sync.profile", r.profile)); err != nil {
		return 0, err
	}
	r.stall = cmp.Or(settings.Env.StallAfter, stallWithin(r.args.values["timeout"]))

	// The underscore hides the overlay's Go files from ./..., when TMPDIR is inside the module.
	scratch, err := os.MkdirTemp("", "_synchronized")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	r.scratch, err = filepath.Abs(scratch)
	if err != nil {
		return 0, err
	}
	if err := r.prepare(ctx); err != nil {
		return 0, err
	}
	return r.carryOut(ctx)
}

// stallWithin returns a stall time that comes well before the time-out.
func stallWithin(timeout string) time.Duration {
	if limit, err := time.ParseDuration(timeout); err == nil && limit >= 4 {
		return min(limit/4, judge.DefaultStall)
	}
	return judge.DefaultStall
}

// cutC takes out a -C flag that only our own come before.
func cutC(args []string) (dir string, rest []string) {
	for i := 0; i < len(args); {
		name, value, words, known := cutFlag(args[i:])
		if known && name == "C" {
			return value, slices.Concat(args[:i], args[i+words:])
		} else if !strings.HasPrefix(name, optionPrefix) {
			break
		}
		i += words
	}
	return "", args
}
