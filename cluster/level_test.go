package cluster_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
)

// lineUp starts a call that re-enters "k" through ctx, and returns once it waits for its turn.
func (w world) lineUp(ctx context.Context, p *process, f body) <-chan error {
	w.Helper()
	n := p.Turns(ctx, "k")
	done := p.start(ctx, "k", f)
	w.until("the call waits for its turn", func() bool { return p.Turns(ctx, "k") > n })
	return done
}

func TestFanOutTakesTurnsAtEveryDepth(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	const width, depth = 4, 4
	var leaves referee
	total := 0 // The race detector checks that the turns order these.
	var fan func(depth int) body
	fan = func(depth int) body {
		return func(ctx context.Context, h *cluster.Hold) error {
			if depth == 0 {
				total++
				return leaves.section(h)
			}
			errs := make([]error, width)
			var running sync.WaitGroup
			for i, do := range [width]way{p.Do, p.RDo, p.Do, func(ctx context.Context, key string, f body) error {
				return p.Do(ctx, "z"+string(rune('a'+depth)), func(ctx context.Context, _ *cluster.Hold) error { return p.Do(ctx, key, f) })
			}} {
				running.Go(func() { errs[i] = do(ctx, "k", fan(depth-1)) })
			}
			running.Wait()
			return errors.Join(errs...)
		}
	}
	w.must(p.Do(bg, "k", fan(depth)))
	if total != 256 {
		t.Errorf("the total is %d", total)
	}
	w.expectStored("", 0)
}

func TestWideAndDeepReentry(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	const n = 5000
	total := 0
	var nest body
	nest = func(ctx context.Context, _ *cluster.Hold) error {
		total++
		if total >= n/10 {
			return nil
		}
		return p.Do(ctx, "k", nest)
	}
	h := w.hold(p, "k")
	var running sync.WaitGroup
	for range n {
		running.Go(func() { w.expect(p.Do(h.ctx, "k", nest)) })
	}
	running.Wait()
	if want := n/10 + n - 1; total != want {
		t.Errorf("%d sections ran, want %d", total, want)
	}
	w.must(h.finish())
}

func TestTurnsComeInOrderOfArrival(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	first := w.enterWith(outer.ctx, p.Do, "k")()
	w.expect(p.TryDo(outer.ctx, "k", w.never), cluster.ErrBusy)
	ctx, cancel := context.WithCancel(outer.ctx)
	cancelled := w.lineUp(ctx, p, w.never)
	order := make(chan int, 3)
	for i := range 3 {
		w.lineUp(outer.ctx, p, func(context.Context, *cluster.Hold) error { order <- i; return nil })
	}
	cancel()
	w.expect(receive(w, cancelled), context.Canceled, cluster.ErrNotAcquired)
	w.must(first.finish())
	for i := range 3 {
		if got := receive(w, order); got != i {
			t.Errorf("call %d had turn %d", got, i)
		}
	}
	w.must(outer.finish())
}

func TestTurnsAreForOneKeyAndForWriters(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	w.must(p.DoSet(bg, []string{"j", "k"}, []string{"r"}, func(ctx context.Context, _ *cluster.Hold) (err error) {
		for _, h := range []holder{w.enterWith(ctx, p.Do, "j")(), w.enterWith(ctx, p.Do, "k")(), w.enterWith(ctx, p.RDo, "r")(), w.enterWith(ctx, p.RDo, "r")()} {
			err = errors.Join(err, h.finish())
		}
		return err
	}))
}

func TestTurnLastsUntilTheSectionsInsideItEnd(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	middle := w.enterWith(outer.ctx, p.Do, "k")()
	inner := w.enterWith(middle.ctx, p.Do, "k")()
	cancelled, detached := w.lineUp(middle.ctx, p, w.never), w.lineUp(context.WithoutCancel(middle.ctx), p, nothing)
	next := w.lineUp(outer.ctx, p, nothing)
	w.must(middle.finish())
	w.expect(receive(w, cancelled), context.Canceled)
	w.until("the detached call is in the key's line", func() bool { return p.Callers("k") == 2 })
	if p.Turns(outer.ctx, "k") != 1 {
		t.Error("the next call got in beside the inner section")
	}
	w.must(errors.Join(inner.finish(), receive(w, next), outer.finish(), receive(w, detached)))
}

func TestLossEndsTheWaitForATurn(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	first := w.enterWith(outer.ctx, p.Do, "k")()
	next := w.lineUp(context.WithoutCancel(outer.ctx), p, w.never)
	w.revoke(w.stored("")[0])
	w.expect(receive(w, next), cluster.ErrLost, cluster.ErrNotAcquired)
	w.expect(errors.Join(first.finish(), outer.finish()), cluster.ErrLost)
}

func TestWaitLetsTheNextTurnNotify(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	consumer := w.enterWith(outer.ctx, p.Do, "k")()
	producer := w.lineUp(outer.ctx, p, func(ctx context.Context, h *cluster.Hold) error {
		w.says(h.Wait(ctx), "a Do of its own")
		return h.Notify(ctx)
	})
	w.must(errors.Join(consumer.hold.Wait(bg), receive(w, producer), consumer.finish(), outer.finish()))
}

func TestCallsBesideAWaitAreWritersWithTokensOfTheirOwn(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	tokens := []int64{outer.hold.Token()}
	waiting := p.start(outer.ctx, "k", func(ctx context.Context, h *cluster.Hold) error { return h.Wait(ctx) })
	w.awaitStored("v1/wait/", 1)
	w.must(p.RDo(outer.ctx, "k", func(ctx context.Context, h *cluster.Hold) error {
		if token := outer.hold.Token(); token != 0 {
			t.Errorf("a Hold that is without its key gave token %d", token)
		}
		return errors.Join(p.Do(ctx, "k", noting(&tokens)), h.Notify(ctx))
	}))
	w.must(receive(w, waiting))
	w.rising(append(tokens, outer.hold.Token())...)
	w.must(outer.finish())
}

// The call finds the key given up, and lines up behind the Wait that is taking it back.
func TestCallThatMeetsAWaitGetsItsTurnAfterwards(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	outer := w.hold(p, "k")
	waiting := p.start(outer.ctx, "k", func(ctx context.Context, h *cluster.Hold) error { return h.Wait(ctx) })
	w.awaitStored("v1/wait/", 1)
	notifier := w.hold(w.process(calm), "k")
	w.must(notifier.hold.Notify(bg))
	w.awaitStored("v1/queue/", 2)
	next := p.start(outer.ctx, "k", nothing)
	w.until("both are in line", func() bool { return p.Callers("k") == 2 })
	w.must(errors.Join(notifier.finish(), receive(w, waiting), receive(w, next), outer.finish()))
}
