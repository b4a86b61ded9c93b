package park

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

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
			lists[to].Push(w)
			model[to] = append(model[to], w)
		}
		for i := range lists {
			var got []*Waiter
			for w := lists[i].Front(); w != nil && w.In(&lists[i]); w = w.Next() {
				got = append(got, w)
			}
			if !slices.Equal(got, model[i]) || lists[i].Len() != len(got) {
				t.Fatalf("step %d: the list is %v with Len %d, want %v", step, got, lists[i].Len(), model[i])
			}
		}
	}
}

func TestEachAddressHasItsOwnQueueWhileAnyoneIsInIt(t *testing.T) {
	waiters := make([]Waiter, 10*len(buckets))
	for i := range waiters {
		q := Lock(unsafe.Pointer(&waiters[i]))
		locktest.Equal(t, "Empty", q.Empty(), true)
		q.Lists[i%len(q.Lists)].Push(&waiters[i])
		q.Unlock()
	}
	locktest.Equal(t, "Queues", Queues(), len(waiters))
	for i := range waiters {
		q := Lock(unsafe.Pointer(&waiters[i]))
		locktest.Equal(t, "the waiter", q.Lists[i%len(q.Lists)].Front(), &waiters[i])
		waiters[i].Leave()
		q.Unlock()
	}
	locktest.Equal(t, "Queues", Queues(), 0)
}

type hook func()

func (h hook) BeforeSleep() { h() }

func latched(addr *int, f func(*Queue)) {
	q := Lock(unsafe.Pointer(addr))
	f(q)
	q.Unlock()
}

func TestWakeJustBeforeSleepIsNotLost(t *testing.T) {
	for _, kind := range []sys.ParkKind{sys.Shared, sys.Durable, sys.Cancellable} {
		locktest.Elsewhere(t, func() {
			addr, w := new(int), NewWaiter(1, kind)
			for range 2 {
				q := Lock(unsafe.Pointer(addr))
				w.Rearm()
				q.Lists[0].Push(w)
				woken := q.Park(w, nil, hook(func() { latched(addr, func(q *Queue) { q.Wake(w); q.Wake(w) }) }))
				locktest.Equal(t, "Park", woken, true)
			}
			latched(addr, func(*Queue) { w.Leave() })
			w.Free()
		})
	}
}

func TestWakeAfterCancellationDoesNotReachTheNextSleep(t *testing.T) {
	addr, w := new(int), new(Waiter)
	for range 50 { // With both ready, a select would choose at random.
		w.Reset(1, sys.Cancellable)
		q := Lock(unsafe.Pointer(addr))
		q.Lists[0].Push(w)
		locktest.Equal(t, "Park", q.Park(w, locktest.Cancelled().Done(), nil), false)
		latched(addr, func(q *Queue) { q.Wake(w); w.Leave() })
		w.Finish()
	}
}

func TestTicketStarvesByTimeOrByCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		since := sys.Now()
		for name, note := range map[string]func(*Ticket){
			"NoteDefeat":    func(ticket *Ticket) { ticket.NoteDefeat(since) },
			"NoteOvertaken": (*Ticket).NoteOvertaken,
		} {
			var byTime, byCount Ticket
			since = sys.Now()
			note(&byTime)
			locktest.Equal(t, "Starving after one "+name, byTime.Starving.Get(), false)
			for range 1000 {
				note(&byCount)
			}
			locktest.Equal(t, "Starving after many a "+name, byCount.Starving.Get(), true)
			time.Sleep(time.Millisecond)
			note(&byTime)
			locktest.Equal(t, "Starving after a late "+name, byTime.Starving.Get(), true)
		}
	})
}
