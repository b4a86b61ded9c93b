//go:build unix

package faulttest

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// A store has a fenced counter for each key. It serves the client processes, and
// records their calls of Do.
type store struct {
	t *testing.T

	mu       sync.Mutex
	clock    int64 // counts messages
	counters map[string]*counter
	history  []*increment
	trap     *process // its next section on keys[0] is held up after its read
	trapped  *increment
}

type counter struct {
	value int
	fence int64 // the highest token seen
}

type process struct {
	id  int
	cmd *exec.Cmd
	in  *json.Encoder // used under the store's lock
}

// spawn starts a client, and serves it until the test ends.
func (s *store) spawn(id int, endpoints []string) *process {
	self, err := os.Executable()
	s.must(err)
	p := &process{id: id, cmd: exec.Command(self)}
	p.cmd.Env = append(os.Environ(), endpointsVar+"="+strings.Join(endpoints, ","), "GORACE=halt_on_error=1")
	p.cmd.Stderr = os.Stderr
	in, err := p.cmd.StdinPipe()
	s.must(err)
	out, err := p.cmd.StdoutPipe()
	s.must(err)
	p.in = json.NewEncoder(in)
	s.must(p.cmd.Start())
	var serving sync.WaitGroup
	serving.Go(func() { s.serve(p, out) })
	s.t.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		serving.Wait()
		if err := p.cmd.Wait(); p.cmd.ProcessState.Exited() {
			s.t.Errorf("client %d ended by itself: %v", id, err)
		}
	})
	return p
}

func (s *store) serve(p *process, out io.Reader) {
	var calls [workers]*increment
	for messages := json.NewDecoder(out); ; {
		var m message
		if messages.Decode(&m) != nil {
			return
		}
		s.mu.Lock()
		s.clock++
		if m.Kind == call {
			calls[m.Worker] = &increment{process: p.id, worker: m.Worker, key: m.Key, called: s.clock, returned: math.MaxInt64}
			s.history = append(s.history, calls[m.Worker])
		} else {
			s.handle(p, calls[m.Worker], m)
		}
		s.mu.Unlock()
	}
}

func (s *store) handle(p *process, inc *increment, m message) {
	c := s.counters[inc.key]
	switch m.Kind {
	case read:
		c.fence = max(c.fence, m.Token)
		inc.token, inc.read = m.Token, c.value
		if s.trap == p && inc.key == keys[0] && m.Token == c.fence {
			s.trap, s.trapped = nil, inc
			return
		}
	case write:
		inc.context = m.Result
		if m.Token >= c.fence {
			c.fence, c.value, inc.accepted = m.Token, m.Value, true
		} else {
			inc.refused = true
		}
	case returned:
		inc.result, inc.returned = m.Result, s.clock
		if m.Result == unexpected {
			s.t.Errorf("client %d: Do returned %s", p.id, m.Error)
		}
		return
	}
	p.answer(inc)
}

func (p *process) answer(inc *increment) {
	_ = p.in.Encode(message{Kind: answer, Worker: inc.worker, Value: inc.read}) // it may have been killed
}

func (s *store) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *store) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// until is poll, with ready called under the store's lock.
func (s *store) until(what string, ready func() bool) {
	s.t.Helper()
	s.poll(what, func() (done bool) {
		s.locked(func() { done = ready() })
		return done
	})
}

func (s *store) poll(what string, ready func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !ready(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("gave up waiting until", what)
		}
	}
}

// catch returns a section of p's that is waiting for the answer to its read.
func (s *store) catch(p *process) (inc *increment) {
	s.t.Helper()
	s.locked(func() { s.trap, s.trapped = p, nil })
	s.until("the client holds a key", func() bool { inc = s.trapped; return inc != nil })
	return inc
}

// progress waits until each of processes has made new calls succeed on each key.
func (s *store) progress(processes ...*process) {
	s.t.Helper()
	var from int
	s.locked(func() { from = len(s.history) })
	for _, p := range processes {
		for _, key := range keys {
			s.until("every client gets on", func() bool {
				n := 0
				for _, inc := range s.history[from:] {
					if inc.process == p.id && inc.key == key && inc.result == ok {
						n++
					}
				}
				return n >= 20
			})
		}
	}
}

// operations returns the history so far.
func (s *store) operations() (ops []porcupine.Operation) {
	s.locked(func() {
		for _, inc := range s.history {
			ops = append(ops, inc.operation())
		}
	})
	return ops
}
