//go:build unix

package faulttest

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// A store has a fenced counter for each key. It serves the client processes, and
// records their calls.
type store struct {
	t *testing.T

	mu       sync.Mutex
	clock    int64 // counts messages
	counters map[string]*counter
	history  []*visit
	trap     *process // its next section in trapRole is held up after its read
	trapRole role
	trapped  *visit
}

type counter struct {
	value   int
	fence   int64 // the highest token seen; a writer with a lower one is refused
	written int64 // the highest writer's; a reader with a lower one is refused

	onTheWay  []lateWrite
	overtaken int // how many late writes have arrived

	lastRead *visit
	shared   int // how often readers of two processes were seen inside together
}

// A lateWrite arrives just after the key's next write that is accepted.
type lateWrite struct {
	by *visit
	message
}

// write carries out v's write, unless the fence refuses it.
func (c *counter) write(v *visit, m message) {
	if m.Token >= c.fence {
		c.fence, c.value, v.accepted = m.Token, m.Value, true
	} else {
		v.refused = true
	}
}

func newStore(t *testing.T) *store {
	s := &store{t: t, counters: make(map[string]*counter)}
	for _, key := range keys {
		s.counters[key] = new(counter)
	}
	return s
}

type process struct {
	id  int
	cmd *exec.Cmd
	in  *json.Encoder // used under the store's lock
}

// spawn starts a client, and serves it until the test ends.
func (s *store) spawn(id int, config clientConfig) *process {
	self, err := os.Executable()
	s.must(err)
	text, err := json.Marshal(config)
	s.must(err)
	p := &process{id: id, cmd: exec.Command(self)}
	p.cmd.Env = append(os.Environ(), configVar+"="+string(text), "GORACE=halt_on_error=1")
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
		v.ran, v.token, v.read, c.lastRead = true, m.Token, c.value, v
		current := m.Token > c.written
		if !reads(v.worker) {
			c.written, current = max(c.written, m.Token), m.Token == c.fence
		}
		if s.trap == p && v.worker == firstIn(s.trapRole) && current {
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
		c.write(v, m)
		if v.accepted {
			for _, w := range c.onTheWay {
				c.write(w.by, w.message)
			}
			c.overtaken, c.onTheWay = c.overtaken+len(c.onTheWay), nil
		}
	case late:
		v.context, c.onTheWay = m.Result, append(c.onTheWay, lateWrite{v, m})
		return
	case returned:
		v.result, v.notAcquired, v.returned = m.Result, m.NotAcquired, s.clock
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
func (s *store) catch(p *process, r role) (v *visit) {
	s.t.Helper()
	s.locked(func() { s.trap, s.trapRole, s.trapped = p, r, nil })
	s.until("the client holds a key", func() bool { v = s.trapped; return v != nil })
	return v
}

// progress waits until each of processes has made a new call succeed on each key, in each role.
func (s *store) progress(processes ...*process) {
	s.t.Helper()
	s.progressAs(crew[:], processes...)
}

func (s *store) progressAs(roles []role, processes ...*process) {
	s.t.Helper()
	var from int
	s.locked(func() { from = len(s.history) })
	for _, p := range processes {
		for _, key := range keys {
			for _, r := range roles {
				s.until("every client gets on", func() bool {
					return slices.ContainsFunc(s.history[from:], func(v *visit) bool {
						return v.process == p.id && v.key == key && roleOf(v.worker) == r && v.result == ok
					})
				})
			}
		}
	}
}

// share waits until readers of different processes have been inside each key together.
// Busy writers hardly ever leave two of them side by side in the queue, so they rest.
func (s *store) share(processes ...*process) {
	s.t.Helper()
	s.send(message{Kind: rest}, processes...)
	s.until("readers share each key", func() bool { return min(s.counters[keys[0]].shared, s.counters[keys[1]].shared) >= 20 })
	s.send(message{Kind: work}, processes...)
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

// check checks the history so far against m, and that it has had late writes.
func (s *store) check(m porcupine.Model) {
	var history []porcupine.Operation
	results := make(map[result]int)
	s.locked(func() {
		for _, v := range s.history {
			history = append(history, v.operation())
			results[v.result]++
		}
		for key, c := range s.counters {
			if c.overtaken == 0 {
				s.t.Errorf("no write to %q came late", key)
			}
		}
	})
	s.t.Logf("%d calls: %v", len(history), results)
	if verdict := porcupine.CheckOperationsTimeout(m, history, time.Minute); verdict != porcupine.Ok {
		s.t.Errorf("linearizability check: %v", verdict)
		s.logSuspects(m, history)
	}
}

// logSuspects logs the first visit to each key that is illegal in the order of the tokens.
func (s *store) logSuspects(m porcupine.Model, history []porcupine.Operation) {
	for _, ops := range m.Partition(history) {
		slices.SortStableFunc(ops, func(a, b porcupine.Operation) int { return cmp.Compare(a.Input.(visit).token, b.Input.(visit).token) })
		before := m.Init()
		for _, op := range ops {
			legal, after := m.Step(before, op.Input, nil)
			if !legal {
				s.t.Logf("%+v can't follow %+v", op.Input, before)
				break
			}
			before = after
		}
	}
}
