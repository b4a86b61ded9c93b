package cluster_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

// noting returns a section that appends its token to tokens.
func noting(tokens *[]int64) body {
	return func(_ context.Context, h *cluster.Hold) error {
		*tokens = append(*tokens, h.Token())
		return nil
	}
}

// pass runs first and second one after the other on "k", with the same entry. A turn has
// a time limit, so on a busy machine that takes several tries.
func (w world) pass(p *process, first, second body) {
	w.Helper()
	w.until("the key is passed on", func() bool {
		blocker := w.hold(w.process(calm), "k")
		ended := make(chan bool)
		go func() {
			defer close(ended)
			defer func() { _ = recover() }()
			_ = p.Do(bg, "k", first)
		}()
		entry := w.awaitStored("v1/queue/k/", 2)[1]
		var passed bool
		next := p.start(bg, "k", func(ctx context.Context, h *cluster.Hold) error {
			passed = w.stored("v1/queue/k/")[0].CreateRevision == entry.CreateRevision
			return second(ctx, h)
		})
		w.until("both are in line", func() bool { return p.Callers("k") == 2 })
		w.must(errors.Join(blocker.finish(), receive(w, next)))
		receive(w, ended)
		return passed
	})
}

// The etcd is the test's own, so that no other writes raise its revision.
func TestPassedKeyHasAHigherTokenHoweverTheSectionEnded(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p := w.process(calm)
	for _, end := range []func() error{
		func() error { return nil },
		func() error { return context.Canceled },
		func() error { panic("boom") },
		func() error { runtime.Goexit(); return nil },
	} {
		var tokens []int64
		w.pass(p, func(ctx context.Context, h *cluster.Hold) error {
			return errors.Join(noting(&tokens)(ctx, h), end())
		}, noting(&tokens))
		w.must(w.process(calm).Do(bg, "k", noting(&tokens)))
		w.rising(tokens...)
	}
}

func TestSectionThatAsksForNoTokenPassesTheKeyWithoutAWrite(t *testing.T) {
	w, _ := ownWorld(t, nil)
	var first *cluster.Hold
	var late, token, version int64
	w.pass(w.process(calm),
		func(_ context.Context, h *cluster.Hold) error { first = h; return nil },
		func(_ context.Context, h *cluster.Hold) error {
			late, token, version = first.Token(), h.Token(), w.stored("v1/queue/k/")[0].Version
			return nil
		})
	if version != 1 {
		t.Errorf("the entry was written %d times", version)
	}
	w.rising(late, token) // A goroutine that outlives the first section can't have it either.
}

func TestNestedSectionsHaveTokensOfTheirOwn(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p := w.process(calm)
	var tokens []int64
	note := noting(&tokens)
	w.must(p.DoAll(bg, []string{"j", "k"}, func(ctx context.Context, outer *cluster.Hold) error {
		viaOuter := func(ctx context.Context, _ *cluster.Hold) error { return note(ctx, outer) }
		return errors.Join(
			note(ctx, outer),
			p.Do(ctx, "k", note), p.Do(ctx, "k", note), p.RDo(ctx, "k", note),
			p.Do(ctx, "k", viaOuter), p.Do(ctx, "k", viaOuter),
			p.DoAll(ctx, []string{"j", "k"}, note), p.DoAll(ctx, []string{"k", "z"}, note),
			note(ctx, outer))
	}))
	w.must(w.process(calm).Do(bg, "k", note))
	w.rising(tokens...)
}

func TestNestedCallThatAsksForNoTokenCostsNothing(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "k")
	before := h.hold.Token()
	p.cable.Cut()
	w.must(p.Do(h.ctx, "k", nothing))
	if after := h.hold.Token(); after != before {
		t.Errorf("the token went from %d to %d", before, after)
	}
	p.cable.Mend()
	w.must(h.finish())
}

func TestSectionThatCanHaveNoTokenIsLost(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p := w.process(calm)
	p.SetGrace(0)
	outer := w.hold(p, "k")
	token := outer.hold.Token()
	without := func(ctx context.Context, h *cluster.Hold) error {
		if got := h.Token(); got != 0 || ctx.Err() == nil {
			t.Errorf("token %d after %d, and the context says %v", got, token, ctx.Err())
		}
		return nil
	}

	clear := w.raise(pb.AlarmType_NOSPACE)
	w.expect(p.Do(outer.ctx, "k", func(ctx context.Context, h *cluster.Hold) error {
		_ = without(ctx, h)
		clear()
		return without(ctx, h) // It has none for good.
	}), cluster.ErrLost, rpctypes.ErrNoSpace)

	p.cable.Cut()
	ctx, cancel := context.WithCancel(outer.ctx)
	w.expect(p.Do(ctx, "k", func(ctx context.Context, h *cluster.Hold) error { cancel(); return without(ctx, h) }), cluster.ErrLost)
	p.cable.Mend()
	w.must(outer.finish())
}
