package park

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestListsMatchSlices(t *testing.T) {
	var lists [2]List
	var model [2][]*Waiter
	waiters, rng := make([]Waiter, 6), rand.New(rand.NewPCG(1, 2))
	for step := range 5000 {
		w, to := &waiters[rng.IntN(len(waiters))], rng.IntN(2)
		for i := range model {
			model[i] = slices.DeleteFunc(model[i], func(other *Waiter) bool { return other == w })
		}
		if rng.IntN(3) == 0 {
			w.Leave()
		} else {
			lists[to].Push(new(Latch), w)
			model[to] = append(model[to], w)
		}
		for i := range lists {
			var got []*Waiter
			for w := lists[i].Front(); w != nil && w.list.Get() == &lists[i]; w = w.next.Get() {
				got = append(got, w)
			}
			if !slices.Equal(got, model[i]) || lists[i].Len() != len(got) {
				t.Fatalf("step %d: the list is %v with Len %d, want %v", step, got, lists[i].Len(), model[i])
			}
		}
	}
}

// A line is a list with a latch.
type line struct {
	Latch
	List
}

func (l *line) join(w *Waiter) {
	l.Lock()
	l.Push(&l.Latch, w)
}

// afterUnlock is a hook.
type afterUnlock func()

func (f afterUnlock) Depart(l *Latch, _ *Waiter) {
	l.Unlock()
	f()
}

func TestWakeJustBeforeSleepIsNotLost(t *testing.T) {
	var plain context.Context
	for _, ctx := range []context.Context{plain, context.Background(), t.Context()} {
		locktest.Elsewhere(t, func() {
			l, w := new(line), new(Waiter)
			done := w.Prepare(ctx, sys.NonDurable)
			for range 2 {
				l.join(w)
				locktest.Equal(t, "Sleep", w.Sleep(done, afterUnlock(func() { l.Lock(); l.Wake(w); l.Wake(w); l.Unlock() })), true)
			}
		})
	}
}

func TestWakeBesideCancellationDoesNotReachTheNextSleep(t *testing.T) {
	l, w := new(line), new(Waiter)
	for range 50 { // With both ready, a select chooses at random.
		done := w.Prepare(locktest.Cancelled(), sys.NonDurable)
		l.join(w)
		locktest.Equal(t, "a Sleep that is woken", w.Sleep(done, afterUnlock(func() { l.Lock(); l.Dismiss(w); l.Unlock() })), true)
		l.join(w)
		locktest.Equal(t, "the next Sleep", w.Sleep(done, nil), false)
		locktest.Equal(t, "its latch", w.Latch(), &l.Latch)
		l.Dismiss(w)
		l.Unlock()
	}
}
