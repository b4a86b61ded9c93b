package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/codebase"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/findings"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/toolchain"
	"github.com/go-synchronized/synchronized/internal/settings"
)

// A run is a command line of test, run or build.
type run struct {
	verb  string
	chdir string // the value of -C
	args  goArgs
	options
	stall   time.Duration
	goTool  *toolchain.Go
	scratch string

	// These are set by prepare.
	flags    []string // that the command adds for go
	packages []string
	project  *codebase.Project

	tested []*codebase.Package // the packages that have tests
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "synchronized %s: %s\n", r.verb, fmt.Sprintf(format, args...))
}

// carryOut runs the go command, and returns the exit status.
func (r *run) carryOut(ctx context.Context) (status int, err error) {
	if r.verb == "run" && len(r.packages) == 1 && hasVersion(r.packages[0]) {
		return 0, fmt.Errorf("%s is outside the current module, so its source can't be found for reports; run it from a copy of that", r.packages[0])
	}
	if r.verb == "test" && r.args.runs(r.verb) {
		roots, err := r.roots(ctx)
		if err != nil {
			return 0, err
		}
		r.project.SetRoots(roots)
		r.tested = slices.DeleteFunc(roots, func(p *codebase.Package) bool { return p.TestGoFiles == nil && p.XTestGoFiles == nil })
	}
	t := newTally(r)
	status, err = r.runGo(ctx, t)
	if err != nil {
		return 0, err
	}
	succeeded := status == exitOK
	t.finish(succeeded)
	if err := errors.Join(r.project.Err(), r.files.Write(r.verb, t.findings()), r.writeProfile(t.samples)); err != nil {
		return 0, err
	}
	if ctx.Err() != nil {
		succeeded = false
	}
	fmt.Fprintln(os.Stderr, t.summary(succeeded))
	if status < 0 || status == exitOK && (t.fails() || !succeeded) {
		status = exitFailure
	}
	return status, nil
}

// runGo runs the go command to its end, passes signals on to it, and gives t what the
// programs that it runs have to tell, as that comes.
func (r *run) runGo(ctx context.Context, t *tally) (status int, err error) {
	logs, err := r.newLogs(t.addLive)
	if err != nil {
		return 0, err
	}
	shaker, err := r.newShaker(ctx, t)
	if err != nil {
		return 0, err
	}
	defer shaker.stop()
	args := slices.Concat([]string{r.verb}, r.flags, shaker.flags, r.args.line(r.packages, slices.Concat(takenValues, shaker.taken)...))
	cmd := r.goTool.Command(context.WithoutCancel(ctx), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if r.shake == 0 {
		cmd.Env = append(cmd.Env, logs.env()...)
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

	// A deadlock that the baseline accepts must not end the tests.
	mayEnd := !settings.Env.ReportOnly && !slices.ContainsFunc(r.files.Baseline(), func(e findings.Entry) bool { return e.Kind == judge.Deadlock })
	drain := func(over func(*process) bool) {
		err = errors.Join(err, logs.drain())
		for _, p := range logs.finish(over) {
			t.addProcess(p)
		}
	}
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case s := <-signals:
			_ = cmd.Process.Signal(s) // It may have just ended.
		case <-tick:
			err = errors.Join(err, logs.drain(), shaker.takeRequests())
			if mayEnd {
				err = errors.Join(err, logs.endHopeless())
			}
		case s := <-shaker.done:
			err = errors.Join(err, shaker.answer(s))
		case line := <-lines.to:
			if pkg := verdictOn(line); pkg != "" { // A package's reports come before the line that says how it did.
				drain(func(p *process) bool { return r.packageOf(p.Process) == pkg })
				line = t.amend(line)
			}
			_, failure := os.Stdout.Write(line)
			err = cmp.Or(err, failure)
		case failure := <-ended:
			drain(everyProcess)
			if !errors.As(failure, new(*exec.ExitError)) {
				err = errors.Join(err, failure)
			}
			return cmd.ProcessState.ExitCode(), err
		}
	}
}

// packageOf returns the package that a process tests, or else its main one.
func (r *run) packageOf(p *judge.Process) string {
	pkg := strings.TrimSuffix(p.Program, ".test")
	if r.verb == "test" && (r.tests(pkg) || !r.tests(p.Program)) {
		return pkg
	}
	return p.Program
}

func (r *run) tests(pkg string) bool {
	return slices.ContainsFunc(r.tested, func(p *codebase.Package) bool { return p.ImportPath == pkg })
}
