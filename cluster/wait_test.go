package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

// waiter starts a section that waits once on "k", and returns when it does.
func (w world) waiter(ctx context.Context, p *process) <-chan error {
	n := len(w.stored("v1/wait/"))
	done := p.start(bg, "k", func(_ context.Context, h *cluster.Hold) error { return h.Wait(ctx) })
	w.awaitStored("v1/wait/", n+1)
	return done
}

func notify(ctx context.Context, h *cluster.Hold) error    { return h.Notify(ctx) }
func notifyAll(ctx context.Context, h *cluster.Hold) error { return h.NotifyAll(ctx) }

func TestNotifyWakesTheLongestWaiter(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	w.must(p.Do(bg, "k", notify)) // forgotten
	waiters := []<-chan error{w.waiter(bg, other), w.waiter(bg, p), w.waiter(bg, other), w.waiter(bg, p)}
	for i := range 2 {
		w.must(p.Do(bg, "k", notify))
		w.must(receive(w, waiters[i]))
		w.expectStored("", 3-i)
	}
	w.must(p.Do(bg, "k/", notifyAll))
	w.expectStored("", 2)
	w.must(p.DoAll(bg, []string{"j", "k"}, notifyAll))
	w.must(errors.Join(receive(w, waiters[2]), receive(w, waiters[3])))
	w.expectStored("", 0)
}

func TestWaitGivesUpEveryHoldOnItsKeyOnly(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	var theirs int64
	outer := w.hold(p, "k")
	done := make(chan error)
	go func() {
		done <- p.DoAll(outer.ctx, []string{"j", "k"}, func(ctx context.Context, all *cluster.Hold) error {
			err := p.Do(ctx, "k", func(ctx context.Context, h *cluster.Hold) error { return h.Wait(ctx) })
			if all.Token() <= theirs {
				t.Errorf("token %d after another's %d", all.Token(), theirs)
			}
			return err
		})
	}()
	w.awaitStored("v1/wait/", 1)
	w.expect(other.TryDo(bg, "j", w.never), cluster.ErrBusy)
	w.expect(outer.hold.Notify(bg), synchronized.ErrNotOwner)
	w.expect(outer.hold.Wait(bg), synchronized.ErrNotOwner)

	h := w.hold(other, "k")
	theirs = h.hold.Token()
	w.expect(p.TryDo(outer.ctx, "k", w.never), cluster.ErrBusy)
	w.must(h.hold.Notify(bg))
	w.awaitStored("v1/queue/k/", 2) // awake, and behind the notifier
	w.must(errors.Join(h.finish(), receive(w, done)))
	w.expect(other.TryDo(bg, "k", w.never), cluster.ErrBusy)
	w.must(outer.finish())
	w.expectStored("", 0)
}

func TestCancelledWaitTakesTheKeyBackAndNoNotification(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	ctx, cancel := context.WithCancel(bg)
	first := p.start(ctx, "k", func(_ context.Context, h *cluster.Hold) error {
		err := h.Wait(bg) // the section's context ends it too
		w.expect(w.process(calm).TryDo(bg, "k", w.never), cluster.ErrBusy)
		return err
	})
	w.awaitStored("v1/wait/", 1)
	second := w.waiter(bg, p)
	h := w.hold(w.process(calm), "k")
	cancel()
	w.awaitStored("v1/queue/", 2)
	w.must(errors.Join(h.hold.Notify(bg), h.finish()))
	w.expect(receive(w, first), context.Canceled)
	w.must(receive(w, second))
	w.expectStored("", 0)
}

func TestNotificationThatBeatsCancellationWins(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	ctx, cancel := context.WithCancel(bg)
	done := w.waiter(ctx, p)
	p.once(isPut, func(_ *pb.TxnRequest, withdraw func() error) error {
		return errors.Join(other.Do(bg, "k", notify), withdraw())
	})
	cancel()
	w.must(receive(w, done))
}

func TestNotifyPassesOverAWaiterThatGoesMeanwhile(t *testing.T) {
	for _, want := range []error{context.Canceled, cluster.ErrLost} {
		t.Run(want.Error(), func(t *testing.T) {
			w := newWorld(t)
			ctx, cancel := context.WithCancel(bg)
			defer cancel()
			first, second := w.waiter(ctx, w.process(calm)), w.waiter(bg, w.process(calm))
			p := w.process(calm)
			p.once(isNotify, func(_ *pb.TxnRequest, send func() error) error {
				if want == cluster.ErrLost {
					w.revoke(w.stored("v1/wait/")[0])
				} else {
					cancel()
					w.awaitStored("v1/queue/", 2)
				}
				return send()
			})
			w.must(p.Do(bg, "k", notify))
			w.expect(receive(w, first), want)
			w.must(receive(w, second))
		})
	}
}

// Each item is announced once, and consumers keep timing out. Patient ones would
// sleep for ever on a lost notification.
func TestNoNotificationIsLost(t *testing.T) {
	w := newWorld(t)
	const consumers, each = 6, 15
	processes := []*process{w.process(calm), w.process(calm), w.process(calm)}
	var mu sync.Mutex // only for the race detector, which knows nothing of etcd
	items := 0
	add := func(n int) bool {
		mu.Lock()
		defer mu.Unlock()
		ok := items+n >= 0
		if ok {
			items += n
		}
		return ok
	}
	done := make(chan error)
	for i := range consumers {
		r := rand.New(rand.NewPCG(1, uint64(i)))
		consume := func(ctx context.Context, h *cluster.Hold) error {
			for !add(-1) {
				ctx, cancel := ctx, func() {}
				if r.IntN(2) == 0 {
					ctx, cancel = context.WithTimeout(ctx, time.Duration(r.IntN(4e6)))
				}
				err := h.Wait(ctx)
				cancel()
				if err != nil && err != context.DeadlineExceeded {
					return fmt.Errorf("Wait: %w", err)
				}
			}
			return nil
		}
		go func() {
			var err error
			for n := 0; n < each && err == nil; n++ {
				err = processes[i%3].Do(bg, "k", consume)
			}
			done <- err
		}()
	}
	for i := range consumers * each {
		w.must(processes[i%3].Do(bg, "k", func(ctx context.Context, h *cluster.Hold) error {
			add(1)
			return h.Notify(ctx)
		}))
	}
	for range consumers {
		w.must(receive(w, done))
	}
	w.expectStored("", 0)
}

// The events that would wake them are compacted while they are disconnected.
func TestWaitersSurviveCompaction(t *testing.T) {
	w := aloneWorld(t) // it compacts everybody's history
	p, other := w.process(calm), w.process(calm)
	waiter, h := w.waiter(bg, p), w.hold(other, "j")
	queued := p.start(bg, "j", nothing)
	w.awaitStored("v1/queue/j/", 2)
	p.cable.Cut()
	p.cable.Reset()
	w.must(errors.Join(h.finish(), other.Do(bg, "k", notify)))
	now, err := admin.Put(bg, "/unrelated", "")
	w.must(err)
	_, err = admin.Compact(bg, now.Header.Revision)
	w.must(err)
	p.cable.Mend()
	w.must(errors.Join(receive(w, queued), receive(w, waiter)))
}

func TestWaitDoesNotTakeTheKeyFromAnotherGoroutinesSection(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	outer := w.hold(p, "k")
	refused := func() {
		w.Helper()
		ctx, cancel := context.WithCancel(outer.ctx)
		defer cancel()
		// A Wait that goes ahead then returns, so that the test fails at once.
		p.once(isPut, func(t *pb.TxnRequest, send func() error) error {
			if len(t.Success) == 3 {
				cancel()
			}
			return send()
		})
		w.says(outer.hold.Wait(ctx), "another goroutine")
		w.expect(other.TryDo(bg, "k", w.never), cluster.ErrBusy)
	}

	inside, leave := make(chan bool), make(chan bool)
	sibling := p.start(outer.ctx, "k", func(context.Context, *cluster.Hold) error { close(inside); <-leave; return nil })
	receive(w, inside)
	refused()
	close(leave)
	w.must(receive(w, sibling))

	// One that has re-entered "k" and is queued for "z" would start without "k".
	z := w.hold(other, "z")
	all := make(chan error)
	go func() { all <- p.DoAll(outer.ctx, []string{"k", "z"}, nothing) }()
	w.awaitStored("v1/queue/z/", 2)
	refused()
	w.must(errors.Join(z.finish(), receive(w, all)))

	// The sections around the caller are no obstacle, whichever Hold it waits on.
	own := p.start(outer.ctx, "k", func(ctx context.Context, _ *cluster.Hold) error {
		return p.Do(ctx, "k", func(ctx context.Context, _ *cluster.Hold) error { return outer.hold.Wait(ctx) })
	})
	w.awaitStored("v1/wait/", 1)
	w.must(errors.Join(other.Do(bg, "k", notify), receive(w, own), outer.finish()))
}

// The section around a Wait goes on, and takes another key beside "j".
func TestTokenDoesNotOvertakeTheHolderDuringAWait(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	w.must(p.DoAll(bg, []string{"j", "k"}, func(ctx context.Context, all *cluster.Hold) error {
		waiting := p.start(ctx, "k", func(ctx context.Context, h *cluster.Hold) error { return h.Wait(ctx) })
		w.awaitStored("v1/wait/", 1)
		theirs := w.hold(other, "k")
		w.must(p.DoAll(ctx, []string{"j", "z"}, nothing))
		if all.Token() >= theirs.hold.Token() {
			t.Errorf("token %d without the key, whose holder has %d", all.Token(), theirs.hold.Token())
		}
		w.must(errors.Join(theirs.hold.Notify(bg), theirs.finish(), receive(w, waiting)))
		if all.Token() <= theirs.hold.Token() {
			t.Errorf("token %d after another's %d", all.Token(), theirs.hold.Token())
		}
		return nil
	}))
}
