package main

// Under -sync.shake the go command builds each test binary, and runs this program in its
// place. That copy hands the binary to the command, which runs it once for each seed. Then
// the copy gives go test the output and the status of the run that counts.

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const execMark = "-as-exec"

// A request is a test binary, as go test would have run it.
type request struct {
	Args, Env []string
	Dir       string
}

// An answer is how it has run.
type answer struct {
	Output []byte
	Status int
}

const requestSuffix, answerSuffix = ".request", ".answer"

// serveExec takes over the process if args are ones that the -exec flag led to.
func serveExec(args []string) {
	if len(args) < 3 || args[0] != execMark {
		return
	}
	a, err := ask(args[1], args[2:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "synchronized:", err)
		os.Exit(exitFailure)
	}
	_, _ = os.Stdout.Write(a.Output) // The status says all that is left to say.
	os.Exit(a.Status)
}

func ask(mailbox string, args []string) (a answer, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return a, err
	}
	name := filepath.Join(mailbox, fmt.Sprint(os.Getpid(), "-", time.Now().UnixNano()))
	if err := post(name+requestSuffix, request{args, os.Environ(), dir}); err != nil {
		return a, err
	}
	for parent := os.Getppid(); os.Getppid() == parent; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(mailbox); err != nil {
			break
		}
		if err := collect(name+answerSuffix, &a); !errors.Is(err, os.ErrNotExist) {
			return a, err
		}
	}
	return a, errors.New("the command has gone")
}

// post writes a file that appears whole.
func post(file string, v any) error {
	var text bytes.Buffer
	if err := gob.NewEncoder(&text).Encode(v); err != nil {
		return err
	}
	if err := os.WriteFile(file+".part", text.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(file+".part", file)
}

func collect(file string, v any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewDecoder(bytes.NewReader(text)).Decode(v), os.Remove(file))
}

// A shaker runs the searches of all packages. Without -sync.shake it does nothing.
type shaker struct {
	*tally
	flags, taken []string // for go test: those that it adds, and the names of those that it replaces
	done         chan *search

	ctx     context.Context
	cancel  context.CancelFunc
	mailbox string
	timeout time.Duration
	cores   chan struct{} // has a token for each binary that is running
	active  []*search
	drawn   string // the line of progress that is on the terminal
}

func (r *run) newShaker(ctx context.Context, t *tally) (*shaker, error) {
	s := &shaker{tally: t, done: make(chan *search)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if r.shake == 0 {
		return s, nil
	}
	s.mailbox, s.timeout = filepath.Join(r.scratch, "mail"), 10*time.Minute
	cores, err := strconv.Atoi(r.args.values["p"])
	if err != nil || cores < 1 {
		cores = runtime.GOMAXPROCS(0)
	}
	s.cores = make(chan struct{}, cores)
	if r.args.has("timeout") {
		s.timeout, err = time.ParseDuration(r.args.values["timeout"])
		if err != nil {
			return nil, fmt.Errorf("-timeout: %w", err)
		}
	}
	// The time-out is for each schedule, so go test must not have one for them all.
	flag, err := selfFlag("exec", execMark, s.mailbox)
	s.flags, s.taken = []string{flag, "-timeout=0"}, []string{"exec", "timeout"}
	return s, errors.Join(err, os.Mkdir(s.mailbox, 0o700))
}

// takeRequests starts a search for each binary that has come.
func (s *shaker) takeRequests() error {
	if s.shake == 0 {
		return nil
	}
	s.drawProgress()
	entries, err := os.ReadDir(s.mailbox)
	for _, entry := range entries {
		name, ok := strings.CutSuffix(filepath.Join(s.mailbox, entry.Name()), requestSuffix)
		if !ok {
			continue
		}
		search := &search{shaker: s, name: name}
		if err := collect(name+requestSuffix, &search.request); err != nil {
			return err
		}
		s.active = append(s.active, search)
		go func() {
			search.err = search.run()
			s.done <- search
		}()
	}
	return err
}

// answer adds a search that has ended to the tally, and lets go test go on.
func (s *shaker) answer(done *search) error {
	s.active = slices.DeleteFunc(s.active, func(other *search) bool { return other == done })
	s.draw("")
	a := answer{Status: exitFailure}
	if done.err == nil {
		a = done.addTo(s.tally)
	}
	if s.ctx.Err() != nil {
		done.err = nil // It was interrupted.
	}
	return errors.Join(done.err, post(done.name+answerSuffix, a))
}

// stop ends the searches that are left.
func (s *shaker) stop() {
	s.cancel()
	for range s.active {
		<-s.done
	}
	s.draw("")
}

func (s *shaker) drawProgress() {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 || len(s.active) == 0 {
		return
	}
	first := s.active[0]
	line := fmt.Sprintf("%.30s: %d of %d schedules", filepath.Base(first.Dir), first.finished.Load(), s.shake)
	if first.failing.Load() {
		line = fmt.Sprintf("%.30s: reducing a failure", filepath.Base(first.Dir))
	}
	if len(s.active) > 1 {
		line += fmt.Sprintf(", and %d more at work", len(s.active)-1)
	}
	s.draw(line)
}

func (s *shaker) draw(line string) {
	if line != s.drawn {
		fmt.Fprintf(os.Stderr, "%-*s\r", len(s.drawn), line)
		s.drawn = line
	}
}
