package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

// A referee checks the sections of one key.
type referee struct {
	inside atomic.Bool
	token  int64
	last   *cluster.Hold
}

func (r *referee) section(h *cluster.Hold) error {
	if r.inside.Swap(true) {
		return errors.New("two sections overlap")
	}
	defer r.inside.Store(false)
	runtime.Gosched()
	token := h.Token()
	if token < r.token || token == r.token && h != r.last {
		return fmt.Errorf("token %d follows %d", token, r.token)
	}
	r.token, r.last = token, h
	return nil
}

// Every way in at once, with deadlines that strike at every stage.
func TestExclusionAndTokens(t *testing.T) {
	w := newWorld(t)
	keys := []string{"a", "b", "c"}
	referees := map[string]*referee{"a": {}, "b": {}, "c": {}}
	var running sync.WaitGroup
	var ran, cancelled, busy atomic.Int64
	for i := range 3 {
		p := w.process(calm)
		for j := range 5 {
			r := rand.New(rand.NewPCG(uint64(i), uint64(j)))
			running.Go(func() {
				for n := 0; n < 60 || ran.Load() == 0 || cancelled.Load() == 0 || busy.Load() == 0; n++ {
					ctx, cancel := context.WithTimeout(bg, []time.Duration{hang, time.Duration(r.IntN(5e6))}[r.IntN(2)])
					set := []string{keys[r.IntN(3)], keys[r.IntN(3)]}
					f := func(_ context.Context, h *cluster.Hold) (err error) {
						for _, key := range set {
							err = errors.Join(err, referees[key].section(h))
						}
						return err
					}
					var err error
					switch r.IntN(3) {
					case 0:
						err = p.DoAll(ctx, set, f)
					case 1:
						set = set[:1]
						err = p.Do(ctx, set[0], f)
					default:
						set = set[:1]
						err = p.TryDo(ctx, set[0], f)
					}
					cancel()
					switch {
					case err == nil:
						ran.Add(1)
					case errors.Is(err, context.DeadlineExceeded):
						cancelled.Add(1)
					case err == cluster.ErrBusy:
						busy.Add(1)
					default:
						t.Error(err)
						return
					}
				}
			})
		}
	}
	running.Wait()
	w.expectStored("", 0)
}

func TestOneEntryPerProcessAndBoundedTurn(t *testing.T) {
	w := newWorld(t)
	busy, other := w.process(calm), w.process(calm)
	first := w.hold(other, "k")
	var sections atomic.Int64
	var stop atomic.Bool
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() {
			for !stop.Load() {
				if err := busy.Do(bg, "k", func(context.Context, *cluster.Hold) error { sections.Add(1); return nil }); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	w.until("all are in line", func() bool { return busy.Callers("k") == 8 })
	w.awaitStored("v1/queue/k/", 2)
	var before int64
	third := w.process(calm).start(bg, "k", func(context.Context, *cluster.Hold) error {
		before = sections.Load()
		return nil
	})
	w.awaitStored("v1/queue/k/", 3)
	w.must(first.finish())
	w.must(receive(w, third))
	stop.Store(true)
	running.Wait()
	if before < 1 || before > cluster.TurnSections {
		t.Errorf("the busy process ran %d sections in its turn", before)
	}
}

func TestProcessesEnterInArrivalOrder(t *testing.T) {
	w := newWorld(t)
	first := w.hold(w.process(calm), "k")
	order := make(chan int, 4)
	for i := range 4 {
		w.process(calm).start(bg, "k", func(context.Context, *cluster.Hold) error { order <- i; return nil })
		w.awaitStored("v1/queue/", i+2)
	}
	w.must(first.finish())
	for i := range 4 {
		if got := receive(w, order); got != i {
			t.Errorf("process %d entered in place %d", got, i)
		}
	}
}

func TestReentry(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	w.must(p.Do(bg, "a", func(ctx context.Context, outer *cluster.Hold) error {
		err := p.Do(ctx, "b", func(ctx context.Context, _ *cluster.Hold) error {
			return p.TryDo(ctx, "a", func(_ context.Context, inner *cluster.Hold) error {
				if inner.Token() != outer.Token() {
					t.Errorf("tokens %d and %d", outer.Token(), inner.Token())
				}
				return nil
			})
		})
		w.expect(p.TryDo(bg, "a", w.never), cluster.ErrBusy)
		w.expect(other.TryDo(ctx, "a", w.never), cluster.ErrBusy)
		w.expectStored("", 1)
		return errors.Join(err, ctx.Err())
	}))
	w.expectStored("", 0)
}

func TestKeptContextAndHoldGiveNothing(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	old := w.hold(p, "k")
	token := old.hold.Token()
	w.must(old.finish())
	next := w.hold(p, "k")
	w.expect(p.Do(old.ctx, "k", w.never), context.Canceled)
	w.expect(p.TryDo(context.WithoutCancel(old.ctx), "k", w.never), cluster.ErrBusy)
	for _, call := range []func(context.Context) error{old.hold.Wait, old.hold.Notify, old.hold.NotifyAll} {
		w.expect(call(bg), synchronized.ErrNotOwner)
	}
	if got := old.hold.Token(); got != token {
		t.Errorf("an ended section's token went from %d to %d", token, got)
	}
	w.must(next.finish())
}

func TestInnerSectionThatOutlivesTheOuterKeepsTheKey(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	inside, leave := make(chan bool), make(chan bool)
	inner := p.start(outer.ctx, "k", func(context.Context, *cluster.Hold) error { close(inside); <-leave; return nil })
	receive(w, inside)
	w.must(outer.finish())
	w.expect(w.process(calm).TryDo(bg, "k", w.never), cluster.ErrBusy)
	w.expect(p.TryDo(context.WithoutCancel(outer.ctx), "k", w.never), cluster.ErrBusy)
	close(leave)
	w.must(receive(w, inner))
	w.expectStored("", 0)
}

func TestReleasesHoweverTheSectionEnds(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	boom := errors.New("boom")
	if err := p.Do(bg, "k", func(context.Context, *cluster.Hold) error { return boom }); err != boom {
		t.Errorf("Do returned %v", err)
	}
	for want, end := range map[error]func(){boom: func() { panic(boom) }, nil: runtime.Goexit} {
		recovered := make(chan any)
		go func() {
			defer func() { recovered <- recover() }()
			_ = p.DoAll(bg, []string{"k", "j"}, func(context.Context, *cluster.Hold) error { end(); return nil })
		}()
		if got := receive(w, recovered); got != any(want) {
			t.Errorf("recovered %v, want %v", got, want)
		}
		w.expectStored("", 0)
	}
	ctx, cancel := context.WithCancel(bg)
	w.must(p.Do(ctx, "k", func(ctx context.Context, _ *cluster.Hold) error { cancel(); <-ctx.Done(); return nil }))
	w.expectStored("", 0)
}

func TestDoneContextFailsTheCall(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "held")
	ctx, cancel := context.WithCancel(h.ctx)
	cancel()
	w.expect(p.Do(ctx, "held", w.never), context.Canceled)
	w.expect(p.TryDo(ctx, "free", w.never), context.Canceled)
	w.expect(p.DoAll(ctx, nil, w.never), context.Canceled)
	w.expect(h.hold.Wait(ctx), context.Canceled)
	w.expect(h.hold.Notify(ctx), context.Canceled)
	w.expectStored("", 1)
	w.must(h.finish())
}

func TestCancelledCallLeavesNoKey(t *testing.T) {
	w := newWorld(t)
	h, p := w.hold(w.process(calm), "b"), w.process(calm)
	ctx, cancel := context.WithCancel(bg)
	done := make(chan error)
	go func() { done <- p.DoAll(ctx, []string{"b", "a"}, w.never) }()
	w.awaitStored("", 3)
	cancel()
	w.expect(receive(w, done), context.Canceled)
	w.expectStored("", 1)

	// The same with the request on its way.
	ctx, cancel = context.WithCancel(bg)
	p.once(isPut, func(_ *pb.TxnRequest, send func() error) error { cancel(); return send() })
	w.expect(p.Do(ctx, "a", w.never), context.Canceled)
	w.expectStored("", 1)
	w.must(h.finish())
}

func TestCancelledCallLeavesItsPlaceToTheNext(t *testing.T) {
	w := newWorld(t)
	h, p := w.hold(w.process(calm), "k"), w.process(calm)
	ctx, cancel := context.WithCancel(bg)
	first := p.start(ctx, "k", w.never)
	place := w.awaitStored("", 2)[1].CreateRevision
	second := p.start(bg, "k", func(context.Context, *cluster.Hold) error {
		if got := w.stored("")[0].CreateRevision; got != place {
			t.Errorf("entered with an entry of revision %d, not %d", got, place)
		}
		return nil
	})
	w.until("both are in line", func() bool { return p.Callers("k") == 2 })
	cancel()
	w.expect(receive(w, first), context.Canceled)
	w.must(h.finish())
	w.must(receive(w, second))
}

func TestDoAll(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	keys := []string{"b", "a", "b"}
	w.must(p.DoAll(bg, keys, func(ctx context.Context, h *cluster.Hold) error {
		w.expect(other.TryDo(bg, "a", w.never), cluster.ErrBusy)
		w.expect(other.TryDo(bg, "b", w.never), cluster.ErrBusy)
		w.says(h.Wait(ctx), "re-enter one of them")
		return p.DoAll(ctx, []string{"c", "a"}, nothing)
	}))
	if !slices.Equal(keys, []string{"b", "a", "b"}) {
		t.Errorf("keys became %q", keys)
	}
	ran := errors.New("ran")
	w.expect(p.DoAll(bg, nil, func(context.Context, *cluster.Hold) error { return ran }), ran)
	w.expectStored("", 0)
}

// The next holder of "a" joined its queue before "b" was taken.
func TestTokenOfDoAllIsGoodForEachKey(t *testing.T) {
	w := newWorld(t)
	b := w.hold(w.process(calm), "b")
	var all, next int64
	done := make(chan error)
	p := w.process(calm)
	go func() {
		done <- p.DoAll(bg, []string{"a", "b"}, func(_ context.Context, h *cluster.Hold) error { all = h.Token(); return nil })
	}()
	w.awaitStored("", 3)
	after := w.process(calm).start(bg, "a", func(_ context.Context, h *cluster.Hold) error { next = h.Token(); return nil })
	w.awaitStored("", 4)
	w.must(errors.Join(b.finish(), receive(w, done), receive(w, after)))
	if all <= b.hold.Token() || next <= all {
		t.Errorf("tokens %d, %d, %d", b.hold.Token(), all, next)
	}
}

func TestClose(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	mine, theirs := w.hold(p, "mine"), w.hold(other, "theirs")
	local, remote := p.start(bg, "mine", w.never), p.start(bg, "theirs", w.never)
	w.awaitStored("", 3)
	closed := make(chan error)
	go func() { closed <- p.Close() }()

	receive(w, mine.ctx.Done())
	w.says(receive(w, local), "closed")
	w.says(receive(w, remote), "closed")
	w.expect(other.TryDo(bg, "mine", w.never), cluster.ErrBusy) // its section still runs
	w.expect(mine.finish(), cluster.ErrLost)
	w.must(receive(w, closed))
	w.expectStored("", 1)
	w.says(p.Do(bg, "k", w.never), "closed")
	w.must(errors.Join(p.Close(), theirs.finish()))
}

func TestClosingTheClientEndsSections(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "k")
	w.must(p.client.Close())
	receive(w, h.ctx.Done())
	w.expect(h.finish(), cluster.ErrLost)
	w.says(p.Do(bg, "k", w.never), "closed")
	w.says(p.Close(), "left to expire")
}

func TestKeptInnerContextDoesNotReenterTheOuterHold(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	for _, key := range []string{"k", "j"} {
		var kept context.Context
		w.must(p.Do(outer.ctx, key, func(ctx context.Context, _ *cluster.Hold) error {
			kept = context.WithoutCancel(ctx)
			return p.TryDo(kept, "k", nothing)
		}))
		w.expect(p.TryDo(kept, "k", w.never), cluster.ErrBusy)
		w.expect(p.Do(kept, "other", func(ctx context.Context, _ *cluster.Hold) error {
			return p.TryDo(ctx, "k", w.never)
		}), cluster.ErrBusy)
	}
	w.must(outer.finish())
}
