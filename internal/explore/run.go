//go:build explore

package explore

import (
	"fmt"
	"iter"
	"runtime/debug"
)

const (
	maxTasks = 4
	maxSteps = 10_000
)

// A run is one schedule.
type run struct {
	*search
	serial  uint64
	main    task    // the scenario's own function
	tasks   []*task // those of the call of Run in progress
	running *task

	position, preemptions, steps int
	state                        uint64 // see visit
	redundant                    bool

	buffers  uses // a light store reads this, and a fence writes it
	now      Ghost
	hashes   []uint64 // by stripe
	contexts []*taskContext
	trace    *trace // nil unless replaying
}

type task struct {
	id      int
	body    func()
	started bool // it has come to its first shared access
	done    bool
	yields  int
	at      *instruction // what it is doing in assembly, if it is there

	awaited *Word // if set, it is blocked until this is wanted, or ctx ends
	wanted  Value
	ctx     *taskContext

	step, marked uint16 // the numbers of its last step, and of its last in a conflict

	buffer   []store
	draining bool
	clock    clock
	hash     uint64 // of all that it has seen
}

var (
	current *run // nil while packages are being initialized, and between schedules
	serial  uint64
)

// A worker is a coroutine that runs one task after another.
type worker struct {
	resume  func() (struct{}, bool)
	suspend func(struct{}) bool
	stop    func()
}

func newWorker() *worker {
	w := new(worker)
	w.resume, w.stop = iter.Pull(func(suspend func(struct{}) bool) {
		w.suspend = suspend
		for current.work(); suspend(struct{}{}); {
			current.work()
		}
	})
	return w
}

// dismiss ends the workers. After a failure they are in the middle of the
// engine, where they have to stay.
func (s *search) dismiss() {
	for _, w := range s.workers {
		if w != nil && s.Failure == "" {
			w.stop()
		}
	}
}

// try runs one schedule, and reports whether it passed.
func (s *search) try(scenario func()) bool {
	serial++
	r := &run{search: s, serial: serial}
	r.running, r.main.clock[0] = &r.main, 1
	if s.script != nil {
		r.trace = newTrace()
	}
	current = r
	OnMachine(s.Machine)
	r.call(scenario)
	if current = nil; s.Ends != nil {
		s.Ends[r.state] = true
	}
	s.Trace = r.trace.String()
	return s.Failure == ""
}

func (r *run) call(f func()) {
	defer func() {
		if p := recover(); p != nil && r.Failure == "" {
			r.Failure = fmt.Sprintf("%v panicked: %v\n%s", r.running, p, debug.Stack())
		}
	}()
	f()
}

func (r *run) work() {
	t := r.running
	if r.call(t.body); r.Failure == "" {
		if t.done = true; t.started {
			r.running = r.next()
		}
	}
}

// Run runs up to four tasks to their end, and drains their buffers. A scenario
// may call it many times; the nth task of every call has the same identity.
func Run(bodies ...func()) {
	r := current
	if len(bodies) > maxTasks || r.running != &r.main {
		Failf("Run takes up to %d tasks, and no task may call it", maxTasks)
	}
	resume := func() {
		if r.workers[r.running.id-1].resume(); r.Failure != "" {
			panic(r.Failure)
		}
	}
	r.trace.restart()
	for i, body := range bodies {
		t := &task{id: i + 1, body: body, step: uint16(r.steps), marked: uint16(r.steps), clock: r.main.clock, hash: mix(r.state, uint64(i))}
		t.clock[t.id]++
		if r.tasks = append(r.tasks, t); r.workers[i] == nil {
			r.workers[i] = newWorker()
		}
	}
	for _, r.running = range r.tasks {
		resume()
	}
	r.running = &r.main
	for r.running = r.next(); r.running != &r.main; {
		resume()
	}
	r.drainAll()
	for _, t := range r.tasks {
		r.main.clock.join(&t.clock)
	}
	r.tasks, r.main.hash = nil, mix(r.state, 0)
}

// step comes before each shared access, and returns the task that makes it once
// it is that task's turn.
func (r *run) step() *task {
	t := r.running
	switch {
	case t == &r.main:
		if !r.enabled(t) {
			Failf("the scenario blocked outside its tasks")
		}
	case !t.started:
		t.started = true
		r.workers[t.id-1].suspend(struct{}{})
	default:
		r.switchTo(r.next())
	}
	if r.steps++; r.steps > maxSteps {
		Failf("no end after %d steps: a livelock, or a scenario that is too long", maxSteps)
	}
	t.step, r.histories[r.steps] = uint16(r.steps), t.hash
	return t
}

func (r *run) switchTo(next *task) {
	if t := r.running; next != t {
		r.running = next
		r.workers[t.id-1].suspend(struct{}{})
	}
}

// next chooses who makes the next access. It is main when all tasks are done.
func (r *run) next() *task {
	options := make([]*task, 0, maxTasks)
	running := 0
	if t := r.running; t != &r.main && r.enabled(t) {
		options, running = append(options, t), t.id
	}
	for _, t := range r.tasks {
		if t.id != running && r.enabled(t) {
			options = append(options, t)
		}
	}
	// A context may end a sleep while something else could happen too. It never
	// has to, so it can't make up for a lost wake-up.
	alive := len(options) > 0
	for _, t := range r.tasks {
		if !alive && !t.done {
			Failf("%v is left parked", t)
		}
		if t.ctx != nil && !r.enabled(t) {
			options = append(options, t)
		}
	}
	if !alive {
		return &r.main
	}
	if len(options) > 1 {
		r.visit(running)
	}
	if running == 0 {
		return options[r.choose(len(options), free)]
	}
	return options[r.choose(len(options), preemption)]
}

func (r *run) enabled(t *task) bool {
	return !t.done && (t.awaited == nil || r.available(t.awaited, t.wanted) || t.ctx != nil && t.ctx.ended.n != 0)
}

// observe makes x part of t's history.
func (r *run) observe(t *task, x uint64) {
	t.hash = mix(t.hash, x)
	r.state += t.hash
}

func (t *task) String() string {
	if t.id == 0 {
		return "main"
	}
	return fmt.Sprint("task ", t.id)
}

// Task returns the number of the running task, from 1, or 0 outside any.
func Task() int {
	if current == nil {
		return 0
	}
	return current.running.id
}

// Switch lets other tasks run, as a shared access does.
func Switch() { current.observe(current.step(), 0) }

// Yield is for a loop that waits for another task. After a task's first few
// calls it drains every buffer and passes the turn on, so that the loop ends.
func Yield() {
	r := current
	t := r.step()
	r.observe(t, 0)
	if t.yields++; t.yields <= 3 {
		return
	}
	r.drainAll()
	r.useAll()
	for i := range r.tasks {
		if next := r.tasks[(t.id+i)%len(r.tasks)]; r.enabled(next) {
			r.switchTo(next)
			return
		}
	}
}

// Choose returns each of 0 to n-1 in turn, or 0 unless several tasks are running.
func Choose(n int) int {
	branch := current.choose(n, free)
	current.observe(current.running, uint64(branch))
	return branch
}

// Reach notes that some schedule got to what, for a test that must know that
// it has tested something.
func Reach(what string) { current.Reached[what] = true }

// Failf ends the schedule and the search.
func Failf(format string, args ...any) {
	r := current
	if r.Failure == "" {
		r.Failure = fmt.Sprintf(format, args...)
		r.trace.add(r.running, "fails", nil, Value{})
	}
	if t := r.running; t != &r.main {
		r.workers[t.id-1].suspend(struct{}{}) // for ever
	}
	panic(r.Failure)
}
