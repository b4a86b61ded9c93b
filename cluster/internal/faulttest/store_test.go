//go:build unix

package faulttest

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// A store has a fenced counter for each key. It serves the client processes, and
// records their calls.
type store struct {
	t *testing.T

	mu         sync.Mutex
	clock      int64 // counts messages
	counters   map[string]*counter
	history    []*visit
	trap       *process // its next section on keys[0] is held up after its read
	trapReader bool     // that section is a reader's
	trapped    *visit
}

type counter struct {
	value   int
	fence   int64 // the highest token seen; a writer with a lower one is refused
	written int64 // the highest writer's; a reader with a lower one is refused

	lastRead *visit
	shared   int // how often readers of two processes were seen inside together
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
	var calls [workers]*visit
	for messages := json.NewDecoder(out); ; {
		var m message
		if messages.Decode(&m) != nil {
			return
		}
		s.mu.Lock()
		s.clock++
		if m.Kind == call {
			calls[m.Worker] = &visit{process: p.id, worker: m.Worker, key: m.Key, called: s.clock, returned: math.MaxInt64}
			s.history = append(s.history, calls[m.Worker])
		} else {
			s.handle(p, calls[m.Worker], m)
		}
		s.mu.Unlock()
	}
}

func (s *store) handle(p *process, v *visit, m message) {
	c := s.counters[v.key]
	switch m.Kind {
	case read:
		c.fence = max(c.fence, m.Token)
		v.token, v.read, c.lastRead = m.Token, c.value, v
		current := m.Token > c.written
		if !reads(v.worker) {
			c.written, current = max(c.written, m.Token), m.Token == c.fence
		}
		if s.trap == p && s.trapReader == reads(v.worker) && v.key == keys[0] && current {
			s.trap, s.trapped = nil, v
			return
		}
	case reread:
		v.context, v.reread = m.Result, c.value
		v.accepted, v.refused = m.Token >= c.written, m.Token < c.written
		if reads(c.lastRead.worker) && c.lastRead.process != p.id {
			c.shared++
		}
	case write:
		v.context = m.Result
		if m.Token >= c.fence {
			c.fence, c.value, v.accepted = m.Token, m.Value, true
		} else {
			v.refused = true
		}
	case returned:
		v.result, v.returned = m.Result, s.clock
		if m.Result == unexpected {
			s.t.Errorf("client %d: a call returned %s", p.id, m.Error)
		}
		return
	}
	p.answer(v)
}

func (p *process) answer(v *visit) {
	_ = p.in.Encode(message{Kind: answer, Worker: v.worker, Value: v.read}) // it may have been killed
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
func (s *store) catch(p *process, reader bool) (v *visit) {
	s.t.Helper()
	s.locked(func() { s.trap, s.trapReader, s.trapped = p, reader, nil })
	s.until("the client holds a key", func() bool { v = s.trapped; return v != nil })
	return v
}

// progress waits until each of processes has made new calls succeed on each key, both
// to read and to write.
func (s *store) progress(processes ...*process) {
	s.t.Helper()
	var from int
	s.locked(func() { from = len(s.history) })
	for _, p := range processes {
		for _, key := range keys {
			s.until("every client gets on", func() bool {
				n := make(map[bool]int)
				for _, v := range s.history[from:] {
					if v.process == p.id && v.key == key && v.result == ok {
						n[reads(v.worker)]++
					}
				}
				return n[true] >= 8 && n[false] >= 8
			})
		}
	}
}

// send sends m to each of processes.
func (s *store) send(m message, processes ...*process) {
	s.locked(func() {
		for _, p := range processes {
			s.must(p.in.Encode(m))
		}
	})
}

// refusal waits until an alarm has refused a new call.
func (s *store) refusal() {
	s.t.Helper()
	var from int
	s.locked(func() { from = len(s.history) })
	s.until("a call is refused", func() bool {
		return slices.ContainsFunc(s.history[from:], func(v *visit) bool { return v.result == alarmed })
	})
}

// operations returns the history so far.
func (s *store) operations() (ops []porcupine.Operation) {
	s.locked(func() {
		for _, v := range s.history {
			ops = append(ops, v.operation())
		}
	})
	return ops
}
