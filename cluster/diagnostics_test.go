package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/internal/clusterstats"
	"github.com/go-synchronized/synchronized/internal/diag/names"
)

func dumpSays(text string) bool {
	var b strings.Builder
	_ = synchronized.Dump(&b)
	return strings.Contains(b.String(), text)
}

// reporting returns a world that runs alone, since the settings are the process's, and its reports.
func reporting(t *testing.T, d synchronized.Diagnostics) (world, <-chan synchronized.Report) {
	reports := make(chan synchronized.Report, 100)
	d.StallAfter = 50 * time.Millisecond
	t.Cleanup(synchronized.OnReport(func(r synchronized.Report) { reports <- r }))
	t.Cleanup(synchronized.SetDiagnostics(d))
	return aloneWorld(t), reports
}

func TestStallReportNamesTheTrueHolder(t *testing.T) {
	w, reports := reporting(t, synchronized.Diagnostics{Check: true})
	w.showKeys = true
	remote, err := cluster.New(admin, cluster.Options{Prefix: w.prefix, TTL: calm, Label: "web-2"})
	w.must(err)
	defer remote.Close()
	p := w.process(calm)

	theirs := w.enter(remote.Do, "k")()
	first := w.enter(p.Do, "k")
	w.awaitStored("", 2)
	second := p.start(bg, "k", nothing)
	const elsewhere = `cluster key \"k\", held by another process: web-2`
	r := receive(w, reports)
	if r.Kind != synchronized.Stall || !strings.Contains(r.Parties[0].Name, elsewhere) || r.Parties[0].Holds == "" {
		t.Errorf("the report blames somebody else:\n%v", r)
	}
	for _, party := range r.Parties[1:] {
		if party.Holds != "" || party.Wants != r.Parties[0].Holds {
			t.Errorf("%s only waits:\n%v", party.Name, r)
		}
	}
	w.until("a dump says so too", func() bool { return dumpSays(elsewhere) })

	w.must(theirs.finish())
	ours := first()
	for strings.Contains(r.Parties[0].Name, elsewhere) {
		r = receive(w, reports)
	}
	if holder := r.Parties[0]; !strings.Contains(holder.Holds, `"k"`) || len(holder.Goroutines) != 1 || dumpSays(elsewhere) {
		t.Errorf("now a section of this process holds the key:\n%v", r)
	}
	w.must(errors.Join(ours.finish(), receive(w, second)))
}

func TestReportsShowOnlyTheUsersFrames(t *testing.T) {
	w, reports := reporting(t, synchronized.Diagnostics{Check: true})
	w.showKeys = true
	p := w.process(calm)
	for holder, key := range map[*process]string{w.process(calm): "key-of-theirs", p: "key-of-ours"} {
		h := w.hold(holder, key)
		ctx, cancel := context.WithCancel(bg)
		queued := p.start(ctx, key, w.never)
		r := receive(w, reports)
		for !strings.Contains(r.String(), key) {
			r = receive(w, reports)
		}
		cancel()
		w.expect(receive(w, queued), context.Canceled)
		w.must(h.finish())

		shown := [][]runtime.Frame{r.Parties[len(r.Parties)-1].Stack}
		if holder == p {
			shown = append(shown, r.Parties[0].HeldAt)
		}
		for _, frames := range shown {
			if len(frames) == 0 || path.Base(frames[0].File) != "helpers_test.go" {
				t.Errorf("a stack doesn't start at the call of Do:\n%v", r)
			}
		}
		for _, party := range r.Parties {
			for _, f := range slices.Concat(party.Stack, party.HeldAt) {
				if !strings.HasSuffix(f.File, "_test.go") {
					t.Errorf("%s is not the user's:\n%v", f.Function, r)
				}
			}
		}
	}
}

func TestReportsAndDumpsHideKeys(t *testing.T) {
	w, reports := reporting(t, synchronized.Diagnostics{Stalls: true})
	p := w.process(calm)
	for i, holder := range []*process{w.process(calm), p} {
		key := fmt.Sprint(secret, i)
		h := w.hold(holder, key)
		queued := p.start(bg, key, nothing)
		r := receive(w, reports)
		for !strings.Contains(r.String(), names.Digest(key)) {
			r = receive(w, reports)
		}
		w.until("a dump has the digest", func() bool { return dumpSays(names.Digest(key)) })
		if strings.Contains(r.String(), secret) || dumpSays(secret) {
			t.Errorf("a report or a dump has the key:\n%v", r)
		}
		w.must(errors.Join(h.finish(), receive(w, queued)))
	}
}

// The standby waits longest, so it would be the first to be reported.
func TestStandbyIsNoStall(t *testing.T) {
	w, reports := reporting(t, synchronized.Diagnostics{})
	p, active := w.process(calm), w.hold(w.process(calm), "leader")
	standby := p.start(bg, "leader", nothing)
	w.until("a dump shows the standby", func() bool { return dumpSays("held by another process") })

	// A nested function that passes on the context from further out waits for itself.
	outer := w.hold(p, "k")
	inner := w.enterWith(outer.ctx, p.Do, "k")()
	mistaken := p.start(outer.ctx, "k", nothing)
	if r := receive(w, reports).String(); !strings.Contains(r, "re-entered with this context") || strings.Contains(r, "another process") {
		t.Errorf("the first report is:\n%v", r)
	}
	w.must(errors.Join(inner.finish(), receive(w, mistaken), outer.finish(), active.finish(), receive(w, standby)))
}

func TestUnrelatedKeysHaveNoLockOrder(t *testing.T) {
	w, reports := reporting(t, synchronized.Diagnostics{Check: true})
	p := w.process(calm)
	var mu synchronized.Mutex
	mu.Do(func() { w.must(p.Do(bg, "a", nothing)) })
	w.must(p.Do(bg, "b", func(context.Context, *cluster.Hold) error { mu.Do(func() {}); return nil }))

	// A true inversion is reported after any false one.
	var x, y synchronized.Mutex
	x.Do(func() { y.Do(func() {}) })
	y.Do(func() { x.Do(func() {}) })
	if r := receive(w, reports); strings.Contains(r.String(), `class "cluster"`) {
		t.Errorf("the first report is:\n%v", r)
	}
}

func TestCounters(t *testing.T) {
	w := aloneWorld(t) // It reads the counters of the process's other locks.
	p, stats, local := w.process(calm), clusterstats.For(w.prefix), synchronized.Classes()[0]
	before := local.Stats()
	h := w.hold(w.process(calm), "k")
	ctx, cancel := context.WithCancel(bg)
	cancelled := p.start(ctx, "k", w.never)
	w.awaitStored("", 2)
	patient := p.start(bg, "k", func(ctx context.Context, _ *cluster.Hold) error { return p.Do(ctx, "k", nothing) })
	w.until("both wait in sight", func() bool { return stats.Totals().Waiting == 2 && dumpSays("held by another process") })
	w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)
	if got := stats.Totals(); got.Held != 1 || got.Waits != 0 {
		t.Errorf("while two wait: %+v", got)
	}
	cancel()
	w.expect(receive(w, cancelled), context.Canceled)
	w.must(errors.Join(h.finish(), receive(w, patient)))
	w.expect(p.Do(bg, "k", func(context.Context, *cluster.Hold) error { w.revoke(w.stored("")[0]); return nil }), cluster.ErrLost)
	w.must(errors.Join(p.RDo(bg, "k", nothing), p.Close()))

	got := stats.Totals()
	if want := (clusterstats.Totals{Holds: 4, Waits: 2, GaveUp: 1, LeasesLost: 1, Seconds: got.Seconds, WaitTimes: got.WaitTimes}); got != want || got.Seconds <= 0 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if slices.ContainsFunc(synchronized.Classes(), func(c *synchronized.Class) bool { return c.Name() == "cluster" }) {
		t.Error("the cluster's class is among the user's")
	}
	if after := local.Stats(); after != before {
		t.Errorf("the counters of the local locks went from %+v to %+v", before, after)
	}
}
