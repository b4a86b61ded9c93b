package conformance_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A seed makes a program of calls on a Mutex, an RWMutex and their conditions.
// Each step starts one call, lets every goroutine come to rest, and writes down
// which calls have returned. Package sync and ours must write the same.
//
// From rest, sync has one outcome for every call but Broadcast, whose waiters
// race for the lock. So the waiters that one Broadcast wakes share a name.

type tryLocker interface {
	sync.Locker
	TryLock() bool
}

type tryRWLocker interface {
	tryLocker
	RLocker() sync.Locker
	TryRLock() bool
}

type anyCond interface {
	Wait()
	Signal()
	Broadcast()
}

// A kit is one implementation's locks.
type kit struct {
	mu      tryLocker
	rw      tryRWLocker
	newCond func(sync.Locker) anyCond
}

func standardKit() kit {
	return kit{new(sync.Mutex), new(sync.RWMutex), func(l sync.Locker) anyCond { return sync.NewCond(l) }}
}

func ourKit(c *synchronized.Class) kit {
	mu, rw := new(synchronized.Mutex), new(synchronized.RWMutex)
	if c != nil {
		mu.SetClass(c)
		rw.SetClass(c)
	}
	return kit{mu, rw, func(l sync.Locker) anyCond { return synchronized.NewCond(l) }}
}

// A side is one way to hold a lock, with a condition of its own.
type side struct {
	name    string
	lock    sync.Locker
	try     func() bool
	cond    anyCond
	holds   int     // by the calls that have returned
	waiters []*step // in cond.Wait, and not yet signalled
}

// A step is a call that has been started.
type step struct {
	name  string
	side  *side
	actor *locktest.Actor
	took  bool // whether it returned with a new hold
	ended atomic.Bool
}

// A stepper runs one program.
type stepper struct {
	t       *testing.T
	rng     *rand.Rand
	sides   []*side
	idle    []*locktest.Actor // the one that returned last is at the end
	pending []*step
	log     []string
}

// runProgram returns the log of seed's program on k.
func runProgram(t *testing.T, seed uint64, k kit, actors []*locktest.Actor) []string {
	p := &stepper{t: t, rng: rand.New(rand.NewPCG(seed, 12)), idle: slices.Clone(actors)}
	mu := &side{name: "mu", lock: k.mu, try: k.mu.TryLock}
	write := &side{name: "rw", lock: k.rw, try: k.rw.TryLock}
	read := &side{name: "rw.RLocker", lock: k.rw.RLocker(), try: k.rw.TryRLock}
	p.sides = [][]*side{{mu}, {write, read}, {write, read}, {mu, write, read}}[seed%4]
	for _, s := range p.sides {
		s.cond = k.newCond(s.lock)
	}
	for len(p.log) < 30 {
		p.randomStep()
	}
	for p.windDown() {
	}
	if len(p.pending) > 0 {
		t.Fatalf("seed %d: %s is blocked, though nothing is held:\n%s", seed, p.pending[0].name, strings.Join(p.log, "\n"))
	}
	return p.log
}

// randomStep takes a step, unless the one that it draws isn't legal now.
func (p *stepper) randomStep() {
	s := p.sides[p.rng.IntN(len(p.sides))]
	mayBlock := len(p.idle) > 1
	switch n := p.rng.IntN(16); {
	case n < 5 && mayBlock:
		p.call(s, "Lock", func() bool { s.lock.Lock(); return true })
	case n >= 5 && n < 7:
		p.call(s, "TryLock", s.try)
	case n >= 7 && n < 11 && s.holds > 0:
		p.unlock(s)
	case n >= 11 && n < 14 && s.holds > 0 && mayBlock:
		s.holds--
		s.waiters = append(s.waiters, p.call(s, "Wait", func() bool { s.cond.Wait(); return true }))
	case n == 14:
		s.waiters = s.waiters[min(1, len(s.waiters)):]
		p.call(s, "Signal", func() bool { s.cond.Signal(); return false })
	case n == 15:
		p.broadcast(s)
	}
}

// windDown takes a step towards an end with nothing held, if there is one.
func (p *stepper) windDown() bool {
	for _, s := range p.sides {
		if s.holds > 0 {
			p.unlock(s)
			return true
		} else if len(s.waiters) > 0 {
			p.broadcast(s)
			return true
		}
	}
	return false
}

func (p *stepper) unlock(s *side) {
	s.holds--
	p.call(s, "Unlock", func() bool { s.lock.Unlock(); return false })
}

func (p *stepper) broadcast(s *side) {
	for _, w := range s.waiters {
		w.name = fmt.Sprintf("a Wait woken by #%d", len(p.log))
	}
	s.waiters = nil
	p.call(s, "Broadcast", func() bool { s.cond.Broadcast(); return false })
}

// call has an idle actor call f, which reports whether it took a hold.
func (p *stepper) call(s *side, method string, f func() bool) *step {
	// Half of the time, one goroutine makes two calls in a row, as a holder does.
	i := min(p.rng.IntN(2*len(p.idle)), len(p.idle)-1)
	started := &step{name: fmt.Sprintf("#%d %s.%s", len(p.log), s.name, method), side: s, actor: p.idle[i]}
	p.idle, p.pending = slices.Delete(p.idle, i, i+1), append(p.pending, started)
	started.actor.Start(func() {
		started.took = f()
		started.ended.Store(true)
	})
	runtime.Gosched()
	if slices.ContainsFunc(p.pending, func(c *step) bool { return !c.ended.Load() }) {
		untilStill(p.t)
	}

	var returned []string
	p.pending = slices.DeleteFunc(p.pending, func(c *step) bool {
		if !c.ended.Load() {
			return false
		}
		if c.took {
			c.side.holds++
			returned = append(returned, c.name+" got in")
		} else {
			returned = append(returned, c.name+" returned")
		}
		p.idle = append(p.idle, c.actor)
		return true
	})
	slices.Sort(returned)
	p.log = append(p.log, fmt.Sprintf("%s: %q", started.name, returned))
	return started
}

func TestD1_RandomProgramsRunAsWithSync(t *testing.T) {
	seeds := uint64(48)
	if testing.Short() {
		seeds = 12
	}
	leavesNothing(t)
	var actors []*locktest.Actor
	for range 7 {
		actors = append(actors, locktest.NewActor(t))
	}
	// The last actor is the likeliest to make the first call.
	warm := func(k kit, use func(sync.Locker)) kit {
		actors[len(actors)-1].Do(func() {
			use(k.mu)
			use(k.rw)
			use(k.rw.RLocker())
		})
		return k
	}
	rivals := []struct {
		name string
		make func() kit
	}{
		{"sync itself", standardKit},
		{"ours, cold", func() kit { return ourKit(nil) }},
		{"ours, warm", func() kit { return warm(ourKit(nil), func(l sync.Locker) { useAlone(l, 5000) }) }},
		{"ours, biased", func() kit { return warm(ourKit(eagerClass()), func(l sync.Locker) { useAlone(l, 1) }) }},
	}
	var all strings.Builder
	for seed := range seeds {
		want := runProgram(t, seed, standardKit(), actors)
		all.WriteString(strings.Join(want, "\n"))
		for _, rival := range rivals {
			// Equal logs so far mean equal states, so neither ends before they differ.
			got := runProgram(t, seed, rival.make(), actors)
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("seed %d:\n%s\nwith sync, but with %s:\n%s", seed, strings.Join(want[:i+1], "\n"), rival.name, got[i])
				}
			}
		}
	}
	for _, event := range []string{"mu.Lock: []", "rw.Lock: []", "RLocker.Lock: []", "TryLock got in", "TryLock returned", ".Wait got in", "a Wait woken by"} {
		if !strings.Contains(all.String(), event) {
			t.Errorf("no program has %q", event)
		}
	}
}
