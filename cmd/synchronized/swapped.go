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
	"syscall"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/swap"
	"github.com/go-synchronized/synchronized/internal/graft/relay"
)

const swapHelp = `
The packages of the current module or workspace are built with package sync's
Mutex, RWMutex and Cond swapped for checked ones. None of their files changes,
and nothing more is downloaded. A package that hands one of those types to a
dependency is left alone, and named.
`

const verdictHelp = `
Reports go to standard error as they are made, and a summary ends the run. The
exit status is the go command's, or 1 if that is 0 and there was a deadlock, a
lock order inversion or a recursive read. A deadlock ends the program.

A wait for a lock is reported as a stall after 5s, which fails nothing. Set
SYNCHRONIZED=stall=1s for another time, and reportonly=1 to end no program.
`

const (
	testHelp = `Usage: synchronized test [go test arguments]

Test runs 'go test', never from cached results, and finds the lock bugs that the
tests come near, even if they pass.
` + swapHelp + verdictHelp

	runHelp = `Usage: synchronized run [go run arguments]

Run runs 'go run', and finds the lock bugs that the program comes near.
` + swapHelp + verdictHelp

	buildHelp = `Usage: synchronized build [go build arguments]

Build runs 'go build', and makes programs that report lock bugs on standard
error as they run. The exit status is the go command's.
` + swapHelp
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
	if verb == "run" && len(g.packages) == 1 && hasVersion(g.packages[0]) {
		return 0, fmt.Errorf("%s is outside the current module, so its locks can't be swapped; run it from a copy of its source", g.packages[0])
	}
	plan, err := swap.Prepare(ctx, swap.Request{
		Env: env, Packages: g.packages, Tests: verb == "test", Flags: g.buildFlags,
		Mod: g.values["mod"], ModFile: g.values["modfile"], Overlay: g.values["overlay"],
	}, scratch)
	if err != nil {
		return 0, err
	}
	cmd, err := goCommand(verb, g, plan)
	if err != nil {
		return 0, err
	}
	for _, sentence := range plan.LeftAlone {
		fmt.Fprintf(os.Stderr, "synchronized %s: %s\n", verb, sentence)
	}
	found, err := supervise(cmd, filepath.Join(scratch, "reports"))
	if err != nil {
		return 0, err
	}
	if status = cmd.ProcessState.ExitCode(); status < 0 || status == exitOK && found.fails() {
		status = exitFailure
	}
	fmt.Fprintln(os.Stderr, summary(verb, g.runs(verb), cmd.ProcessState.Success(), found, plan))
	return status, nil
}

// followC obeys a leading -C flag, and returns the arguments after it.
func followC(args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	name, dir, words, known := cutFlag(args)
	if !known || name != "C" {
		return args, nil
	}
	return args[words:], os.Chdir(dir)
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

// supervise runs cmd to its end, passes signals on to it, and prints the
// reports of the programs that it runs as they come in through file.
func supervise(cmd *exec.Cmd, file string) (findings, error) {
	f, err := os.Create(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals...)
	defer signal.Stop(signals)
	cmd.Env = append(cmd.Env, relay.Variable+"="+file)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()

	found, receiver := findings{}, relay.NewReceiver(f)
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case s := <-signals:
			_ = cmd.Process.Signal(s) // It may have just ended.
		case <-tick:
			err = errors.Join(err, receiver.Drain(found.add))
		case failure := <-ended:
			if !errors.As(failure, new(*exec.ExitError)) {
				err = errors.Join(err, failure)
			}
			return found, errors.Join(err, receiver.Drain(found.add))
		}
	}
}
