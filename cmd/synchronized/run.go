package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/swap"
	"github.com/go-synchronized/synchronized/internal/graft/relay"
	"github.com/go-synchronized/synchronized/internal/graft/shake"
)

// A run is a command line that is ready to be carried out.
type run struct {
	verb string
	args goArgs
	options
	plan          swap.Plan
	baseline      baseline
	file          string // that programs send their reports to
	ownExperiment string // GOEXPERIMENT as the user has it
}

// repeat runs the go command as often as the options say, and returns the exit status.
func (r *run) repeat(ctx context.Context) (status int, err error) {
	seed := uint64(rand.Uint32())
	if r.seed != nil {
		seed = *r.seed
	}
	var found *findings
	var known []*fault // from earlier runs, which all were accepted
	runs := 1
	for ; ; runs, seed = runs+1, seed+1 {
		found = newFindings(r, seed)
		if status, err = r.once(found); err != nil {
			return 0, err
		}
		if runs >= r.shake || status != exitOK || found.fails() || len(found.fresh()) > 0 || ctx.Err() != nil {
			break
		}
		known = append(known, found.standing()...)
	}
	found.finish(status == exitOK)
	if r.shake > 0 && ctx.Err() == nil && (status != exitOK || len(found.fresh()) > 0) {
		r.say("stopped at run %d of %d, with -sync.seed=%d. That seed makes the same thing likely again, not certain.", runs, r.shake, seed)
		if status == exitOK && !found.fails() && runs < r.shake {
			r.say("to shake on past reports that fail nothing, accept them with -sync.report and -sync.baseline")
		}
	}
	if err := errors.Join(r.writeReport(found, known), r.writeProfile(status == exitOK)); err != nil {
		return 0, err
	}
	fmt.Fprintln(os.Stderr, found.summary(status == exitOK, runs))
	if status < 0 || status == exitOK && (found.fails() || ctx.Err() != nil) {
		status = exitFailure
	}
	return status, nil
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "synchronized %s: %s\n", r.verb, fmt.Sprintf(format, args...))
}

// once runs the go command to its end, passes signals on to it, and gives found
// the messages of the programs that it runs as they come.
func (r *run) once(found *findings) (status int, err error) {
	cmd, err := goCommand(r.verb, r.args, r.plan)
	if err != nil {
		return 0, err
	}
	f, err := os.Create(r.file)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if cmd.Env = append(cmd.Env, relay.Variable+"="+r.file); r.shake > 0 {
		cmd.Env = append(cmd.Env, fmt.Sprint(shake.Variable, "=", found.seed))
	}
	if r.baseline.hasDeadlock { // That must not end the tests.
		cmd.Env = append(cmd.Env, "SYNCHRONIZED=reportonly=1,"+lookup(cmd.Env, "SYNCHRONIZED"))
	}
	if r.profile != "" {
		cmd.Env = append(cmd.Env, "SYNCHRONIZED="+lookup(cmd.Env, "SYNCHRONIZED")+",profile=1")
	}
	var lines lineWriter
	if r.verb == "test" && r.args.isOn("json") {
		lines.to = make(chan []byte)
		cmd.Stdout = &lines
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals...)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()

	receiver := relay.NewReceiver(f)
	drain := func() { err = errors.Join(err, receiver.Drain(found.add)) }
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case s := <-signals:
			_ = cmd.Process.Signal(s) // It may have just ended.
		case <-tick:
			drain()
		case line := <-lines.to:
			drain() // A package's reports come before the line that says how it did.
			_, failure := os.Stdout.Write(found.amend(line))
			err = cmp.Or(err, failure)
		case failure := <-ended:
			if drain(); !errors.As(failure, new(*exec.ExitError)) {
				err = errors.Join(err, failure)
			}
			found.judge(cmd.ProcessState.Success())
			return cmd.ProcessState.ExitCode(), err
		}
	}
}

// lookup returns the value that counts for a variable in env.
func lookup(env []string, name string) (value string) {
	for _, pair := range env {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			value = v
		}
	}
	return value
}
