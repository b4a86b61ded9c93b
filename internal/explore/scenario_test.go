//go:build explore

package explore_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

var (
	only   = flag.String("scenario", "", "run the scenarios whose names match this regular expression")
	deeper = flag.Int("deeper", 0, "add this many preemptions to each scenario's bound")
	limit  = flag.Int("limit", 2_000_000, "give up a bounded search after this many schedules")
	random = flag.Int("random", 500, "run this many random schedules after each bounded search")
	seed   = flag.Uint64("seed", 1, "seed of the random schedules")
	replay = flag.String("replay", "", "trace one schedule, given as scenario/machine/choices")
)

type scenario struct {
	name    string
	bound   int      // on preemptions; 0 for random schedules alone, and more of them
	ticks   int      // jumps of the clock
	collide bool     // it is about sharing a stripe or a gate
	reach   []string // what some schedule must get to, lest it test nothing
	body    func()
}

var scenarios = slices.Concat(biasScenarios, budgetScenarios, ownerScenarios, gateScenarios, tryScenarios, queueScenarios,
	waitScenarios, guardedScenarios, tableScenarios, rwScenarios, rwKeyedScenarios, condScenarios, queuedScenarios, deadlockScenarios, mixedScenarios)

func TestScenarios(t *testing.T) {
	selected, err := regexp.Compile(*only)
	if err != nil {
		t.Fatal("-scenario:", err)
	}
	if *only == "" && *replay == "" {
		runApart(t)
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	ran := false
	for _, s := range scenarios {
		for _, machine := range []explore.Machine{explore.X86, explore.Portable} {
			o := explore.Options{Machine: machine, Preemptions: s.bound + *deeper, Ticks: s.ticks, Collide: s.collide,
				Limit: *limit, Random: *random, Seed: *seed}
			if machine == explore.Portable {
				// Only the fast paths differ from those of X86, so this search is shorter,
				// and is also the one that has unrelated locks share their latches.
				o.Preemptions, o.Collide = max(o.Preemptions-1, 1), true
			}
			if s.bound == 0 {
				o.Limit, o.Random = 0, 5*o.Random
			}
			if schedule, ok := strings.CutPrefix(*replay, fmt.Sprint(s.name, "/", machine, "/")); ok {
				s.replay(t, o, schedule)
				return
			}
			if *replay != "" || !selected.MatchString(s.name) {
				continue
			}
			if ran = true; !s.search(t, o) {
				break
			}
		}
	}
	if !ran {
		t.Fatalf("no scenario matches -scenario %q -replay %q", *only, *replay)
	}
}

// runApart gives each scenario a process, since one can hold only one search at a time.
func runApart(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(os.Args[0], "-test.run=^TestScenarios$", "-test.v", "-scenario=^"+s.name+"$",
				fmt.Sprint("-deeper=", *deeper), fmt.Sprint("-limit=", *limit), fmt.Sprint("-random=", *random), fmt.Sprint("-seed=", *seed))
			cmd.Env = append(cmd.Environ(), "GOMAXPROCS=1")
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			for line := range strings.Lines(string(out)) {
				if strings.HasPrefix(line, " ") {
					fmt.Fprintln(t.Output(), strings.TrimSpace(line))
				}
			}
		})
	}
}

func (s scenario) search(t *testing.T, o explore.Options) (passed bool) {
	r := explore.Search(o, s.body)
	if r.Failure != "" {
		t.Errorf("%s on %v: schedule %d failed: %s\n%s\nreplay: go test -tags explore ./internal/explore -run Scenarios -replay %[1]s/%[2]v/%[6]s",
			s.name, o.Machine, r.Bounded+r.Random, r.Failure, r.Trace, r.Schedule)
		return false
	}
	bounded := fmt.Sprintf("bound %d %8d schedules, complete;", o.Preemptions, r.Bounded)
	if s.bound == 0 {
		bounded = "no bounded search;"
	} else if !r.Complete {
		bounded = strings.Replace(bounded, "complete", "INCOMPLETE", 1)
	}
	fmt.Fprintf(t.Output(), "%-40s %-9v %s %d random\n", s.name, o.Machine, bounded, r.Random)
	for _, what := range s.reach {
		if (r.Complete || s.bound == 0) && o.Machine != explore.Portable && !r.Reached[what] {
			t.Errorf("%s on %v: no schedule reached %q", s.name, o.Machine, what)
		}
	}
	return true
}

func (s scenario) replay(t *testing.T, o explore.Options, schedule string) {
	r, err := explore.Replay(o, schedule, s.body)
	if err != nil {
		t.Fatal(err)
	}
	if fmt.Fprintln(t.Output(), r.Trace); r.Failure != "" {
		t.Error(r.Failure)
	}
}

func must(ok bool, what string) {
	if !ok {
		explore.Failf("want %s", what)
	}
}

// A room is what a lock guards.
type room struct {
	inside, readers explore.Ghost
	data            explore.Plain[int] // the explorer checks that each visitor sees the last one's write
}

// enter and leave come straight after taking the lock and before giving it up.
func (r *room) enter() {
	must(r.inside.Add(1) == 1 && r.readers.Get() == 0, "mutual exclusion")
	r.data.Set(r.data.Get() + 1)
}

func (r *room) leave() {
	r.data.Set(r.data.Get() + 1)
	r.inside.Add(-1)
}

func (r *room) visit() {
	r.enter()
	explore.Switch()
	r.leave()
}

// look is a reader's visit.
func (r *room) look() {
	if r.readers.Add(1) > 1 {
		explore.Reach("shared")
	}
	must(r.inside.Get() == 0, "mutual exclusion")
	explore.Switch()
	r.data.Get()
	r.readers.Add(-1)
}

// pass returns a task that goes through the room once.
func (r *room) pass(l sync.Locker) func() {
	return func() {
		l.Lock()
		r.visit()
		l.Unlock()
	}
}

func steps(fs ...func()) func() {
	return func() {
		for _, f := range fs {
			f()
		}
	}
}

// outcome notes how a call with a context ended, and reports whether it succeeded.
func outcome(err error) bool {
	if err != nil {
		explore.Reach("cancelled")
	} else {
		explore.Reach("succeeded")
	}
	return err == nil
}

// recovered returns the error that f panics with, which must be expected, or nil.
func recovered(f func(), expected error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			if err, _ = p.(error); !errors.Is(err, expected) {
				panic(p)
			}
		}
	}()
	f()
	return nil
}

var bothOutcomes = []string{"cancelled", "succeeded"}

func mustBeBiased(l *lock.Lock) {
	if w := l.Inspect().Word; !w.Biased() {
		explore.Failf("the scenario needs a bias, and has the word %v", w)
	}
}

var counters = []struct {
	what string
	lock.Counter
}{
	{"bias", lock.Biases}, {"revocation", lock.Revocations}, {"bulk rebias", lock.BulkRebiases},
	{"bulk revoke", lock.BulkRevocations}, {"deflation", lock.Deflations},
}

// idle checks that nothing is left of the schedule, and that the lock still works.
func idle(l *lock.Lock) {
	if err := l.Residue(); err != nil {
		explore.Failf("%v", err)
	}
	must(sys.PendingUnparks == 0, "every Unpark to have ended a sleep")
	for task := range sys.ID(4) {
		waiting, blocked := waits.StateOf(task + 1)
		must(!waiting && !blocked, "no wait left in the registry")
	}
	if c := l.Class(); c.Watched().Users.Get() {
		for _, counter := range counters {
			if c.Count(counter.Counter) > 0 {
				explore.Reach(counter.what)
			}
		}
	}
	if sys.Fences() > 0 {
		explore.Reach("fence")
	}
	must(l.Try(99, lock.Mutex) && l.Release(99, lock.Mutex), "a lock that a newcomer can take")
}

type monitor struct {
	synchronized.Monitor
	room
}

func newMonitor(c *synchronized.Class) *monitor {
	m := place[monitor]()
	if c != nil {
		m.SetClass(c)
	}
	return m
}

// adaptive returns a class that differs from the default only in that it counts,
// and lets a Mutex earn a bias.
func adaptive() *synchronized.Class { return class(synchronized.ClassOptions{}) }

func class(o synchronized.ClassOptions) *synchronized.Class { return synchronized.NewClass("", o) }

func (m *monitor) engine() *lock.Lock { return engine(m) }
func (m *monitor) idle()              { idle(m.engine()) }
func (m *monitor) once()              { m.pass(m)() }
func (m *monitor) in()                { m.Lock(); m.enter() }
func (m *monitor) out()               { m.leave(); m.Unlock() }

func (m *monitor) holds(want int) {
	if got := m.HoldCount(); got != want {
		explore.Failf("HoldCount is %d, want %d", got, want)
	}
}

func (m *monitor) tryOnce() {
	if m.TryLock() {
		m.visit()
		m.Unlock()
	}
}

func (m *monitor) onceOrCancel() {
	if ctx, _ := explore.WithCancel(); outcome(m.LockContext(ctx)) {
		m.visit()
		m.Unlock()
	} else {
		m.holds(0)
	}
}

// nest returns a task that enters n times more, and one that leaves n times.
func (m *monitor) nest(n int) (in, out func()) {
	return steps(slices.Repeat([]func(){m.Lock}, n)...), steps(slices.Repeat([]func(){m.Unlock}, n)...)
}

type mutex struct {
	synchronized.Mutex
	room
}

func newMutex(c *synchronized.Class) *mutex {
	m := place[mutex]()
	if c != nil {
		m.SetClass(c)
	}
	return m
}

func (m *mutex) engine() *lock.Lock { return engine(m) }
func (m *mutex) idle()              { idle(m.engine()) }
func (m *mutex) once()              { m.pass(m)() }
func (m *mutex) in()                { m.Lock(); m.enter() }
func (m *mutex) out()               { m.leave(); m.Unlock() }

func (m *mutex) tryOnce() {
	if m.TryLock() {
		m.visit()
		m.Unlock()
	}
}

func (m *mutex) onceOrCancel() {
	if ctx, _ := explore.WithCancel(); outcome(m.LockContext(ctx)) {
		m.visit()
		m.Unlock()
	}
}

// A signal is a one-time event that one task waits for, as on a channel.
type signal struct{ w explore.Word }

func (s *signal) send()    { s.w.Store(explore.Value{N: 1}) }
func (s *signal) receive() { s.w.Await(explore.Value{N: 1}, explore.Value{N: 1}, nil) }
