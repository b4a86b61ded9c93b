package cluster_test

import (
	"context"
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
)

func dumpSays(text string) bool {
	var b strings.Builder
	_ = synchronized.Dump(&b)
	return strings.Contains(b.String(), text)
}

func TestStallReportNamesTheTrueHolder(t *testing.T) {
	w := aloneWorld(t) // the settings are the process's
	reports := make(chan synchronized.Report, 100)
	defer synchronized.OnReport(func(r synchronized.Report) { reports <- r })()
	defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: 50 * time.Millisecond})()
	remote, err := cluster.New(admin, cluster.Options{Prefix: w.prefix, TTL: calm, Label: "web-2"})
	w.must(err)
	defer remote.Close()
	p := w.process(calm)

	theirs := w.enter(remote.Do, "k")()
	first := w.enter(p.Do, "k")
	w.awaitStored("", 2)
	second := p.start(bg, "k", nothing)
	const elsewhere = "cluster key k, held by another process: web-2"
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
	w := aloneWorld(t) // the settings are the process's
	reports := make(chan synchronized.Report, 100)
	defer synchronized.OnReport(func(r synchronized.Report) { reports <- r })()
	defer synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true, StallAfter: 50 * time.Millisecond})()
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
