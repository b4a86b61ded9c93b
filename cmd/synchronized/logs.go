package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

// logs follows a directory in which each checked process writes its log.
type logs struct {
	*run
	dir       string
	found     func(*judge.Process, *judge.Report)
	processes []*process // in the order in which they started
	byName    map[string]*process
}

type process struct {
	*judge.Process
	file     string
	read     int64
	ending   bool // it has been told to end
	finished bool
}

func (r *run) newLogs(found func(*judge.Process, *judge.Report)) (*logs, error) {
	dir, err := os.MkdirTemp(r.scratch, "logs")
	return &logs{run: r, dir: dir, found: found, byName: map[string]*process{}}, err
}

// env returns the variables that have a program write its log there.
func (l *logs) env() []string {
	env := []string{wire.EnvLogs + "=" + l.dir, fmt.Sprint(wire.EnvStall, "=", int64(l.stall)), wire.EnvSeed + "="}
	for name, on := range map[string]bool{wire.EnvTesting: l.verb == "test", wire.EnvProfile: l.profile != ""} {
		if on {
			env = append(env, name+"=1")
		}
	}
	if l.stall != judge.DefaultStall { // The library has its own stall time.
		env = append(env, fmt.Sprintf("SYNCHRONIZED=stall=%v,%s", l.stall, os.Getenv("SYNCHRONIZED")))
	}
	return env
}

// drain judges what has been written since the last call.
func (l *logs) drain() error {
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, wire.LogSuffix) {
			continue
		}
		p := l.byName[name]
		if p == nil {
			p = &process{file: filepath.Join(l.dir, name)}
			p.Process = judge.New(l.stall, l.project.Declared, func(r *judge.Report) { l.found(p.Process, r) })
			l.byName[name], l.processes = p, append(l.processes, p)
		}
		if info, infoErr := entry.Info(); infoErr != nil || info.Size() > p.read {
			err = errors.Join(err, p.readMore())
		}
	}
	return err
}

func (p *process) readMore() error {
	f, err := os.Open(p.file)
	if err != nil {
		return err
	}
	defer f.Close()
	for piece := make([]byte, 64<<10); ; {
		n, err := f.ReadAt(piece, p.read)
		p.read += int64(n)
		if err := p.Read(piece[:n]); err != nil {
			return err
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// finish makes the last reports of the processes that have ended since the last call, and returns those.
func (l *logs) finish(ended func(*process) bool) (finished []*judge.Process) {
	for _, p := range l.processes {
		if !p.finished && ended(p) {
			p.finished = true
			p.Finish()
			finished = append(finished, p.Process)
		}
	}
	return finished
}

func everyProcess(*process) bool { return true }

// endHopeless tells each process that can get no further to end.
func (l *logs) endHopeless() (err error) {
	for _, p := range l.processes {
		if p.Hopeless != "" && !p.ending {
			p.ending = true
			why := fmt.Sprintf("synchronized: ending this program, which %s (SYNCHRONIZED=reportonly=1 lets it go on)\n", p.Hopeless)
			err = errors.Join(err, os.WriteFile(p.file+wire.EndSuffix, []byte(why), 0o666))
		}
	}
	return err
}
