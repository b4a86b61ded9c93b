package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func (w world) acquire(ctx context.Context, p *process, key string) *cluster.Hold {
	w.Helper()
	h, err := p.Acquire(ctx, key)
	w.must(err)
	return h
}

func TestAcquireBoundsOnlyTheWait(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	type name struct{}
	ctx, cancel := context.WithTimeout(context.WithValue(bg, name{}, "value"), hang)
	h := w.acquire(ctx, p, "k")
	cancel()
	if _, bounded := h.Context().Deadline(); bounded || h.Context().Err() != nil || h.Context().Value(name{}) != "value" {
		t.Errorf("the hold's context is %v", h.Context())
	}
	w.must(p.Do(h.Context(), "k", nothing))

	for _, q := range []*process{p, other} {
		ctx, cancel := context.WithTimeout(bg, 10*time.Millisecond)
		none, err := q.Acquire(ctx, "k")
		cancel()
		w.expect(err, context.DeadlineExceeded)
		if none != nil {
			t.Error("a failed Acquire returned a Hold")
		}
	}
	w.expectStored("", 1)

	released := make(chan error)
	go func() { released <- h.Release() }()
	w.must(receive(w, released))
	w.expect(h.Context().Err(), context.Canceled)
	w.expect(h.Notify(bg), synchronized.ErrNotOwner)

	next := w.acquire(bg, p, "k")
	w.must(h.Release())
	w.expect(other.TryDo(bg, "k", w.never), cluster.ErrBusy)
	w.must(next.Release())
	w.expectStored("", 0)
}

func TestAcquireInsideASection(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	var kept *cluster.Hold
	w.must(p.Do(bg, "k", func(ctx context.Context, h *cluster.Hold) error {
		w.expect(h.Release(), synchronized.ErrNotOwner)
		if h.Context() != ctx {
			t.Error("the Hold's context isn't the section's")
		}
		kept = w.acquire(ctx, p, "k")
		w.says(h.Wait(ctx), "another goroutine")
		return nil
	}))
	w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)
	notified := p.start(bg, "k", notify)
	w.must(errors.Join(kept.Wait(bg), receive(w, notified), kept.Release()))
	w.expectStored("", 0)
}

func TestAcquiredHoldEndsWithTheLease(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.acquire(bg, p, "k")
	w.revoke(w.stored("")[0])
	receive(w, h.Context().Done())
	w.expect(context.Cause(h.Context()), cluster.ErrLost)

	forgotten := w.acquire(bg, p, "k") // though h was never released
	w.expect(h.Release(), cluster.ErrLost)
	w.must(errors.Join(h.Release(), p.Close()))
	w.expect(forgotten.Release(), cluster.ErrLost)
	w.expectStored("", 0)
}

func TestHolders(t *testing.T) {
	w := newWorld(t)
	open := func(label string) *cluster.Locks {
		l, err := cluster.New(admin, cluster.Options{Prefix: w.prefix, TTL: calm, Label: label})
		w.must(err)
		w.Cleanup(func() { w.must(l.Close()) })
		return l
	}
	const odd = "wéb \"2\"\n\xff"
	a, b, c := open("web-1"), open(odd), open("")
	expect := func(want ...cluster.Holder) {
		t.Helper()
		for i := range want {
			want[i].Lease = clientv3.LeaseID(w.stored("v1/queue/")[i].Lease)
		}
		if got, err := c.Holders(bg, "k"); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	expect()
	first, second := w.enter(a.RDo, "k")(), w.enter(b.RDo, "k")()
	writer := w.enter(c.Do, "k")
	w.awaitStored("v1/queue/", 3)
	reader := w.enter(a.RDo, "k")
	w.awaitStored("v1/queue/", 4)
	expect(cluster.Holder{Label: "web-1", Reading: true}, cluster.Holder{Label: odd, Reading: true})
	w.must(errors.Join(first.finish(), second.finish()))
	host, _ := os.Hostname()
	expect(cluster.Holder{Label: fmt.Sprintf("pid %d on %s", os.Getpid(), host)})
	w.must(writer().finish())
	w.must(reader().finish())

	_, err := cluster.New(admin, cluster.Options{Label: strings.Repeat("x", 1025)})
	w.says(err, "Label is 1025 bytes")
	done, cancel := context.WithCancel(bg)
	cancel()
	cut := w.process(time.Second)
	cut.cable.Cut()
	w.must(a.Close())
	for text, call := range map[string]func() ([]cluster.Holder, error){
		"empty key":        func() ([]cluster.Holder, error) { return c.Holders(bg, "") },
		"context canceled": func() ([]cluster.Holder, error) { return c.Holders(done, "k") },
		"closed":           func() ([]cluster.Holder, error) { return a.Holders(bg, "k") },
		"unreachable":      func() ([]cluster.Holder, error) { return cut.Holders(bg, "k") },
	} {
		_, err := call()
		w.says(err, text)
	}
}
