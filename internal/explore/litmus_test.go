//go:build explore

package explore_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized/internal/explore"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A litmus is two shared words, and registers for what tasks load from them.
type litmus struct {
	x, y sys.Uint64
	r    [4]uint64
}

// storeThenLoad is the store-buffering test, with a step between each task's two.
func (l *litmus) storeThenLoad(first, second func()) {
	explore.Run(
		func() { l.x.StoreLight(1); first(); l.r[0] = l.y.Load() },
		func() { l.y.StoreLight(1); second(); l.r[1] = l.x.Load() })
}

func nothing() {}

func TestLitmus(t *testing.T) {
	const ordered, relaxed = "01 10 11", "00 01 10 11"
	for _, c := range []struct {
		name          string
		registers     int
		portable, x86 string // every outcome
		body          func(l *litmus)
	}{
		{"store buffering", 2, ordered, relaxed, func(l *litmus) { l.storeThenLoad(nothing, nothing) }},
		{"an atomic drains its own buffer", 2, ordered, ordered, func(l *litmus) {
			var z sys.Uint64
			l.storeThenLoad(func() { z.Add(1) }, func() { z.CompareAndSwap(7, 8) })
		}},
		{"an atomic drains no other buffer", 2, ordered, relaxed, func(l *litmus) {
			l.storeThenLoad(func() { new(sys.Uint64).Add(1) }, nothing)
		}},
		{"so does a barrier", 2, ordered, ordered, func(l *litmus) { l.storeThenLoad(sys.Barrier, sys.Barrier) }},
		{"one barrier is not enough", 2, ordered, relaxed, func(l *litmus) { l.storeThenLoad(sys.Barrier, nothing) }},
		{"a hint drains nothing", 2, ordered, relaxed, func(l *litmus) {
			var h sys.Hint
			count := func() { h.Set(h.Get() + 1) }
			l.storeThenLoad(count, count)
		}},
		{"either store to a hint may come last", 1, "1 2", "1 2", func(l *litmus) {
			var h sys.Hint
			explore.Run(
				func() { l.x.Load(); h.Set(1); l.x.Load() },
				func() { l.x.Load(); h.Set(2); l.x.Load() })
			l.r[0] = uint64(h.Get())
		}},
		{"a ticket may be served by another's fence", 2, ordered, ordered, func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1); l.r[0] = l.y.Load() },
				func() { l.y.Store(1); sys.Fence(sys.NewTicket()); l.r[1] = l.x.Load() },
				func() { sys.Fence(sys.NewTicket()) })
		}},
		{"one heavy fence is enough", 2, ordered, ordered, func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1); l.r[0] = l.y.Load() },
				func() { l.y.Store(1); sys.Fence(sys.NewTicket()); l.r[1] = l.x.Load() })
		}},
		{"a fence before the store is no use", 2, ordered, relaxed, func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1); l.r[0] = l.y.Load() },
				func() { sys.Fence(sys.NewTicket()); l.y.Store(1); l.r[1] = l.x.Load() })
		}},
		{"unlocking a spin latch drains nothing", 2, ordered, relaxed, func(l *litmus) {
			var latch sys.SpinLatch
			explore.Run(
				func() { latch.Lock(); l.x.StoreLight(1); latch.Unlock(); l.r[0] = l.y.Load() },
				func() { l.y.Store(1); l.r[1] = l.x.Load() })
		}},
		{"stores drain in order", 2, "00 01 11", "00 01 11", func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1); l.y.StoreLight(1) },
				func() { l.r[0] = l.y.Load(); l.r[1] = l.x.Load() })
		}},
		{"loads don't wait", 2, "00 01 10", "00 01 10", func(l *litmus) {
			explore.Run(
				func() { l.r[0] = l.y.Load(); l.x.StoreLight(1) },
				func() { l.r[1] = l.x.Load(); l.y.StoreLight(1) })
		}},
		{"a task sees its own store early", 4, "0111 1011 1111", "0011 0111 1011 1111", func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1); l.r[2] = l.x.Load(); l.r[0] = l.y.Load() },
				func() { l.y.StoreLight(1); l.r[3] = l.y.Load(); l.r[1] = l.x.Load() })
		}},
		{"a buffered store lands late", 2, "01 11 12", "01 02 11 12", func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(2); l.y.Load(); l.r[0] = l.y.Load() },
				func() { l.y.Store(1); l.x.Store(1) })
			l.r[1] = l.x.Load()
		}},
		{"two buffers race to two words", 2, "12 21 22", "12 21 22", func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1); l.y.StoreLight(2) },
				func() { l.y.StoreLight(1); l.x.StoreLight(2) })
			l.r[0], l.r[1] = l.x.Load(), l.y.Load()
		}},
		{"readers agree on the order of stores", 4, allBut1010, allBut1010, func(l *litmus) {
			explore.Run(
				func() { l.x.StoreLight(1) },
				func() { l.y.StoreLight(1) },
				func() { l.r[0] = l.x.Load(); l.r[1] = l.y.Load() },
				func() { l.r[2] = l.y.Load(); l.r[3] = l.x.Load() })
		}},
	} {
		for machine, want := range []string{c.portable, c.x86} {
			o := explore.Options{Machine: explore.Machine(machine), Preemptions: 8, Limit: 1e6, Random: 200}
			result := explore.Search(o, func() {
				l := new(litmus)
				c.body(l)
				explore.Reach(strings.NewReplacer("[", "", " ", "", "]", "").Replace(fmt.Sprint(l.r[:c.registers])))
			})
			got := strings.Join(slices.Sorted(maps.Keys(result.Reached)), " ")
			if got != want || !result.Complete {
				t.Errorf("%s, on %v: outcomes %s, want %s; %+v", c.name, o.Machine, got, want, result)
			}
		}
	}
}

const allBut1010 = "0000 0001 0010 0011 0100 0101 0110 0111 1000 1001 1011 1100 1101 1110 1111"

func TestFailuresAreFoundAndReplayed(t *testing.T) {
	for want, body := range map[string]func(){
		"data race": func() {
			var data sys.Cell[int]
			var ready sys.Uint64
			explore.Run(
				func() { ready.StoreLight(1); data.Set(1) },
				func() { ready.Load(); data.Get() })
		},
		"left parked": func() {
			var a, b sys.Latch
			explore.Run(
				func() { a.Lock(); b.Lock(); explore.Switch(); b.Unlock(); a.Unlock() },
				func() { b.Lock(); a.Lock(); explore.Switch(); a.Unlock(); b.Unlock() })
		},
		"task 1 is left parked": func() { // although its context could end
			ctx, _ := explore.WithCancel()
			explore.Run(func() { new(explore.Word).Await(explore.Value{N: 1}, explore.Value{}, ctx.Done()) }, explore.Switch)
		},
		"livelock": func() {
			explore.Run(func() {
				for never := new(sys.Uint64); never.Load() == 0; {
					sys.Yield()
				}
			}, nothing)
		},
		"task 2 panicked": func() {
			var p sys.Pointer[int]
			explore.Run(func() { p.Store(new(int)) }, func() { *p.Load() = 1 })
		},
		"time passed": func() {
			explore.Run(explore.Switch, func() {
				if explore.Switch(); sys.Now() != explore.Start {
					explore.Failf("time passed")
				}
			})
		},
	} {
		o := explore.Options{Machine: explore.X86, Preemptions: 1, Ticks: 1, Limit: 1000}
		found := explore.Search(o, body)
		if !strings.Contains(found.Failure, want) || !strings.Contains(found.Trace, "litmus_test.go:") {
			t.Errorf("want a failure that says %q, and source lines; got %+v", want, found)
			continue
		}
		if again, err := explore.Replay(o, found.Schedule, body); err != nil || !strings.Contains(again.Failure, want) {
			t.Errorf("%s: the replay of %q gave %+v, %v", want, found.Schedule, again, err)
		}
	}
}

func TestBounds(t *testing.T) {
	twoPreemptions := func() {
		var x sys.Uint64
		explore.Run(func() { x.Store(1); x.Store(2) }, func() {
			if x.Load() == 1 && x.Load() == 2 {
				explore.Failf("saw both")
			}
		})
	}
	for _, c := range []struct {
		explore.Options
		fails, complete bool
	}{
		{explore.Options{Preemptions: 1, Limit: 100}, false, true},
		{explore.Options{Preemptions: 2, Limit: 100}, true, false},
		{explore.Options{Preemptions: 2, Limit: 1}, false, false},
		{explore.Options{Preemptions: 1, Limit: 100, Random: 1000}, true, true},
	} {
		if r := explore.Search(c.Options, twoPreemptions); (r.Failure != "") != c.fails || r.Complete != c.complete {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
	if _, err := explore.Replay(explore.Options{}, "3:1,x", twoPreemptions); err == nil {
		t.Error("Replay took a malformed schedule")
	}
}

var (
	globalWord sys.Uint64
	globalCell sys.Cell[int]
	globalHint sys.Hint
	globalPool sys.Pool[int]
)

func init() { globalCell.Set(7) }

func TestEachScheduleStartsAfresh(t *testing.T) {
	r := explore.Search(explore.Options{Preemptions: 1, Limit: 100}, func() {
		v := globalPool.Get()
		if globalWord.Load() != 0 || globalCell.Get() != 7 || globalHint.Get() != 0 || *v != 0 {
			explore.Failf("a global kept its value")
		}
		*v = 1
		if globalPool.Put(v); globalPool.Get() != v {
			explore.Failf("the pool reused nothing")
		}
		globalPool.Put(v)
		globalCell.Set(8)
		globalHint.Set(8)
		explore.Run(func() { globalWord.Add(1) }, func() { globalWord.Add(1) })
	})
	if r.Failure != "" || r.Bounded < 2 {
		t.Errorf("%+v", r)
	}
}
