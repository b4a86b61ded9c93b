package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
)

func TestIdleHoldsCostNothingEach(t *testing.T) {
	w := aloneWorld(t) // it counts the process's goroutines
	const n = 500
	p := w.process(calm)
	w.must(p.Do(bg, "connect", nothing))
	before := runtime.NumGoroutine()
	var holds []*cluster.Hold
	for i := range n {
		holds = append(holds, w.acquire(bg, p, fmt.Sprint(i)))
	}
	w.until("all are guarded", func() bool { return p.Listeners() == n && p.Watching() })
	w.until("few goroutines are left", func() bool { return runtime.NumGoroutine()-before < n/5 })

	// The last is guarded by the watch on the whole prefix.
	w.step(admin.Delete(bg, string(w.stored("")[n-1].Key)))
	for _, h := range holds {
		receive(w, h.Context().Done())
		w.expect(h.Release(), cluster.ErrLost)
	}
}

// The stream's checks are the clock: they come twice in a TTL.
func TestIdleHoldsMakeNoRequests(t *testing.T) {
	w := newWorld(t)
	const n = 40
	p := w.process(brief)
	for i := range n {
		defer w.acquire(bg, p, fmt.Sprint(i)).Release()
	}
	w.until("all are guarded", func() bool { return p.Listeners() == n && p.Watching() })
	count := func() int { return p.calls("Range") + p.calls("Txn") + p.calls("create") }
	before, checks := count(), p.calls("create")
	w.until("a check has passed", func() bool { return p.calls("create") > checks })
	if made := count() - before; made >= n/2 {
		t.Errorf("%d holds made %d requests", n, made)
	}
}

func TestManyWaitersShareAWatch(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	var holds []*cluster.Hold
	var queued []<-chan error
	for i := range 2 * cluster.MaxScopes {
		holds, queued = append(holds, w.acquire(bg, other, fmt.Sprint(i))), append(queued, p.start(bg, fmt.Sprint(i), nothing))
	}
	w.until("all listen", func() bool { return p.Listeners() == len(holds) && p.Watching() })
	if n := p.calls("create"); n > cluster.MaxScopes+2 {
		t.Errorf("%d watches", n)
	}
	for i, h := range holds {
		w.must(errors.Join(h.Release(), receive(w, queued[i])))
	}
}

func TestSilentWatchStreamIsReplaced(t *testing.T) {
	w := newWorld(t)
	p, h := w.process(2*brief), w.hold(w.process(calm), "k")
	queued := p.start(bg, "k", nothing)
	w.until("the watch is live", func() bool { return p.Listeners() == 1 && p.Watching() && p.calls("Txn") > 1 })
	defer p.stall()()
	w.must(errors.Join(h.finish(), receive(w, queued)))
}

func TestWaitersPollWithoutAWatch(t *testing.T) {
	w := newWorld(t)
	p, h := w.process(calm), w.hold(w.process(calm), "k")
	p.refuseWatches.Store(true)
	queued := p.start(bg, "k", nothing)
	w.until("it has looked", func() bool { return p.calls("Txn") > 1 })
	w.must(errors.Join(h.finish(), receive(w, queued)))
}

// The etcd client loses track of a stream whose watch is cancelled as it is being
// created, or resumed.
func TestNoStreamOutlivesClose(t *testing.T) {
	w := newWorld(t)
	h := w.hold(w.process(calm), "k")
	for _, name := range []string{"opening", "resuming"} {
		p := w.process(calm)
		gate := make(chan struct{})
		if name == "opening" {
			p.holdCreates.Store(&gate)
		}
		ctx, cancel := context.WithCancel(bg)
		queued := p.start(ctx, "k", w.never)
		if name == "resuming" {
			w.until("the watch is live", p.Watching)
			p.holdCreates.Store(&gate)
			p.cable.Reset()
		}
		w.until("a watch is being created", func() bool { return p.calls("held") > 0 })
		cancel()
		w.expect(receive(w, queued), context.Canceled)
		closed := make(chan error)
		go func() { closed <- p.Close() }()
		w.until("the lease is revoked", func() bool { return p.calls("LeaseRevoke") > 0 })
		close(gate)
		w.must(receive(w, closed))
		w.until("no stream is left from "+name, func() bool { return p.streams.Load() == 0 })
	}
	w.must(h.finish())
}

// The stream's own watch resumes first, and ends for want of history. That cancels
// the next one as it is being resumed.
func TestNoStreamOutlivesACompaction(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p, h := w.process(calm), w.hold(w.process(calm), "k")
	queued := p.start(bg, "k", nothing)
	w.until("the watch is live", p.Watching)

	withheld := make(chan create, 2)
	p.withhold.Store(&withheld)
	p.cable.Reset()
	own := receive(w, withheld)
	if own.key != w.prefix+"/layout" {
		// The order is random, except that a watch still being resumed goes first.
		w.must(own.send())
		receive(w, withheld)
		p.cable.Reset()
		own = receive(w, withheld)
	}
	old := p.newest.Load()
	w.step(w.admin.Put(bg, "/unrelated", ""))
	w.step(w.admin.Compact(bg, w.revision()))
	p.withhold.Store(nil)
	old.withhold.Store(&withheld)
	w.must(own.send())
	next := receive(w, withheld)
	old.withhold.Store(nil)
	w.until("another stream has taken over", func() bool { return p.newest.Load() != old && p.Watching() })
	w.must(next.send())
	receive(w, old.Context().Done())
	w.must(errors.Join(h.finish(), receive(w, queued)))
}
