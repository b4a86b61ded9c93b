package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestReadersShareAndWritersExclude(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	readers := []holder{w.enter(p.RDo, "k")(), w.enter(other.RDo, "k")(), w.enter(p.RDo, "k")()}
	w.expectStored("v1/queue/", 2) // one for each process
	for _, r := range readers {
		w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)
		w.expect(other.TryDo(bg, "k", w.never), cluster.ErrBusy)
		w.must(r.finish())
	}
	w.expectStored("", 0)
}

// Each letter is a process, and a capital is a writer. Each group must be inside
// together.
func TestOrderOfArrival(t *testing.T) {
	for _, groups := range [][]string{{"a", "B", "a", "C"}, {"a", "A", "b"}, {"A", "bbc", "D", "bc"}, {"ab", "C", "D", "ab", "A"}} {
		t.Run(fmt.Sprint(groups), func(t *testing.T) {
			w := newWorld(t)
			processes := []*process{w.process(calm), w.process(calm), w.process(calm), w.process(calm)}
			var entering [][]func() holder
			for _, group := range groups {
				var these []func() holder
				for _, letter := range group {
					p := processes[(letter|0x20)-'a']
					do, placed := p.RDo, p.Placed("k")
					if letter < 'a' {
						do = p.Do
					}
					entries := len(w.stored("v1/queue/"))
					these = append(these, w.enter(do, "k"))
					w.until("it has its place", func() bool { return p.Placed("k") > placed || letter < 'a' && len(w.stored("v1/queue/")) > entries })
				}
				entering = append(entering, these)
			}
			var before int64 // a revision at which the last group was still inside
			for _, group := range entering {
				var inside []holder
				for _, await := range group {
					inside = append(inside, await())
				}
				next := before
				for _, h := range inside {
					w.rising(before, h.hold.Token())
					next = w.revision()
					w.must(h.finish())
				}
				before = next
			}
			w.expectStored("", 0)
		})
	}
}

func TestReadersBehindACancelledWriterGoOn(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	for _, writer := range []*process{p, other} {
		first := w.enter(p.RDo, "k")()
		ctx, cancel := context.WithCancel(bg)
		cancelled := writer.start(ctx, "k", w.never)
		w.awaitStored("v1/queue/", 2)
		callers := p.Callers("k")
		second := w.enter(p.RDo, "k")
		w.until("the reader is in line", func() bool { return p.Callers("k") > callers })
		cancel()
		w.expect(receive(w, cancelled), context.Canceled)
		h := second()
		if holders, err := other.Holders(bg, "k"); len(holders) != 1 || err != nil {
			t.Errorf("holders: %v, %v", holders, err)
		}
		w.must(errors.Join(h.finish(), first.finish()))
	}
}

func TestCancelledReaderStrandsNoSharer(t *testing.T) {
	w := newWorld(t)
	p, writer := w.process(calm), w.hold(w.process(calm), "k")
	ctx, cancel := context.WithCancel(bg)
	cancelled := make(chan error)
	go func() { cancelled <- p.RDo(ctx, "k", w.never) }()
	w.until("the first has its place", func() bool { return p.Placed("k") == 1 })
	second := w.enter(p.RDo, "k")
	w.until("the second has its place", func() bool { return p.Placed("k") == 2 })
	cancel()
	w.expect(receive(w, cancelled), context.Canceled)
	w.expectStored("v1/queue/", 2)
	w.must(writer.finish())
	w.must(second().finish())
	w.expectStored("", 0)
}

func TestReentryAndUpgrade(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	r, a := w.enter(p.RDo, "k")(), w.hold(other, "a")
	queued := other.start(bg, "k", nothing)
	w.awaitStored("v1/queue/k/", 2)
	w.must(p.RDo(r.ctx, "k", func(ctx context.Context, h *cluster.Hold) error {
		w.expect(p.Do(ctx, "k", w.never), synchronized.ErrUpgrade)
		w.expect(p.TryDo(ctx, "k", w.never), synchronized.ErrUpgrade)
		w.expect(p.DoAll(ctx, []string{"a", "k"}, w.never), synchronized.ErrUpgrade) // without waiting for "a"
		_, err := p.Acquire(ctx, "k")
		w.expect(err, synchronized.ErrUpgrade)
		for _, call := range []func(context.Context) error{h.Wait, h.Notify, h.NotifyAll} {
			w.expect(call(ctx), synchronized.ErrNotOwner)
		}
		return p.Do(ctx, "j", nothing)
	}))
	w.must(errors.Join(r.finish(), a.finish(), receive(w, queued)))

	// A writer may read, and is still a writer inside.
	w.must(p.Do(bg, "k", func(ctx context.Context, _ *cluster.Hold) error {
		return p.RDo(ctx, "k", func(ctx context.Context, _ *cluster.Hold) error { return p.Do(ctx, "k", notify) })
	}))
	w.must(p.Do(context.WithoutCancel(r.ctx), "k", nothing)) // the read hold is over
}

func TestDoSet(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	waiting := w.waiter(bg, other)
	write, read := []string{"w", "k", "w"}, []string{"r", "k", "r"}
	w.must(p.DoSet(bg, write, read, func(ctx context.Context, h *cluster.Hold) error {
		for key, reading := range map[string]bool{"w": false, "k": false, "r": true} {
			if holders, err := other.Holders(bg, key); err != nil || len(holders) != 1 || holders[0].Reading != reading {
				t.Errorf("holders of %q: %+v, %v", key, holders, err)
			}
		}
		return errors.Join(other.RDo(bg, "r", nothing), h.Notify(ctx))
	}))
	w.must(receive(w, waiting))
	if !slices.Equal(slices.Concat(write, read), []string{"w", "k", "w", "r", "k", "r"}) {
		t.Errorf("the keys became %q and %q", write, read)
	}
	w.says(p.DoSet(bg, write, []string{""}, w.never), "empty key")
	w.expectStored("", 0)
}

// Sets in every order and mix, with deadlines that strike at every stage.
func TestSetsExcludeAndTokensRise(t *testing.T) {
	w := newWorld(t)
	type state struct {
		readers, writers int
		written, read    int64 // the highest tokens
	}
	var mu sync.Mutex
	states := map[string]*state{"a": {}, "b": {}, "c": {}}
	var shared, cancelled bool
	step := func(write, read []string, token int64, n int) {
		mu.Lock()
		defer mu.Unlock()
		for key, s := range states {
			if slices.Contains(write, key) {
				s.writers += n
				if token < s.written || token == s.written && n > 0 || token <= s.read {
					t.Errorf("a writer has token %d after %+v", token, *s)
				}
				s.written = token
			} else if slices.Contains(read, key) {
				s.readers += n
				if token <= s.written {
					t.Errorf("a reader has token %d after %+v", token, *s)
				}
				s.read = max(s.read, token)
			}
			shared = shared || s.readers > 1
			if s.writers > 1 || s.writers > 0 && s.readers > 0 {
				t.Errorf("inside %q: %+v", key, *s)
			}
		}
	}
	enough := func(err error) bool {
		mu.Lock()
		defer mu.Unlock()
		cancelled = cancelled || err != nil
		return shared && cancelled
	}
	var running sync.WaitGroup
	for i := range 3 {
		p := w.process(calm)
		for j := range 5 {
			r := rand.New(rand.NewPCG(uint64(i), uint64(j)))
			some := func(n int) (keys []string) {
				for range n {
					keys = append(keys, string(rune('a'+r.IntN(3))))
				}
				return keys
			}
			running.Go(func() {
				for n := 0; ; n++ {
					ctx, cancel := context.WithTimeout(bg, []time.Duration{hang, time.Duration(r.IntN(1e7))}[r.IntN(2)])
					write, read := some(r.IntN(2)), some(r.IntN(3))
					err := p.DoSet(ctx, write, read, func(_ context.Context, h *cluster.Hold) error {
						step(write, read, h.Token(), 1)
						time.Sleep(200 * time.Microsecond) // room for an overlap to show
						step(write, read, h.Token(), -1)
						return nil
					})
					cancel()
					if err != nil && !errors.Is(err, context.DeadlineExceeded) {
						t.Error(err)
						return
					}
					if enough(err) && n >= 40 {
						return
					}
				}
			})
		}
	}
	running.Wait()
	w.expectStored("", 0)
}

func TestEveryReaderHearsOfALoss(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	first, second := w.enter(p.RDo, "k")(), w.enter(p.RDo, "k")()
	w.revoke(w.stored("")[0])
	w.expect(first.finish(), cluster.ErrLost)

	// The process's next writer has the key in etcd, and still waits for the reader.
	data := 0
	next := p.start(bg, "k", func(context.Context, *cluster.Hold) error { data++; return nil })
	w.awaitStored("v1/queue/", 1)
	w.until("a dump shows who is in the way", func() bool { return dumpSays("held by readers in this process") })
	if data != 0 {
		t.Error("the writer ran beside the reader")
	}
	w.expect(second.finish(), cluster.ErrLost)
	w.must(receive(w, next))
}

// A reader's put arrives late, and leaves a marked entry that nobody claims.
func TestStrayReaderNeverBecomesAWriter(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	lost := p.loseReply(isPut, func() {})
	w.must(p.RDo(bg, "k", nothing))
	put := receive(w, lost)

	h := w.hold(p, "k")
	w.replay(put)
	if holders, err := p.Holders(bg, "k"); err != nil || len(holders) != 1 || holders[0].Reading {
		t.Errorf("holders: %+v, %v", holders, err)
	}
	w.must(h.finish())

	writer := w.enter(p.Do, "k")
	w.awaitStored("v1/queue/", 2)
	reader := w.enter(p.RDo, "j")()
	p.Sweep()
	w.must(writer().finish())
	w.expectStored("v1/read/k/", 0)
	w.expectStored("v1/read/j/", 1)
	w.must(reader.finish())
}

func TestReadersThatArriveTogetherShareAnEntry(t *testing.T) {
	w := newWorld(t)
	const n = 50
	p := w.process(calm)
	h := w.hold(p, "k")
	tokens := make(chan int64)
	for range n {
		go func() {
			var token int64
			w.expect(p.RDo(bg, "k", func(_ context.Context, h *cluster.Hold) error { token = h.Token(); return nil }))
			tokens <- token
		}()
	}
	w.until("all are in line", func() bool { return p.Callers("k") == n+1 })
	before := p.calls("Txn")
	w.must(h.finish())
	first := receive(w, tokens)
	for range n - 1 {
		if token := receive(w, tokens); token != first || token == 0 {
			t.Errorf("tokens %d and %d", first, token)
		}
	}
	if made := p.calls("Txn") - before; made > n/5 { // two releases, a put, and the guards' looks
		t.Errorf("%d readers made %d transactions", n, made)
	}
}

// Another implementation, written from the specification alone.
func TestForeignReaders(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	lease, err := admin.Grant(bg, 3600)
	w.must(err)
	put := func(name string) clientv3.Op {
		return clientv3.OpPut(w.prefix+"/v1/"+name, "anything", clientv3.WithLease(lease.ID))
	}
	_, err = admin.Txn(bg).Then(put("queue/k/reader"), put("read/k/reader")).Commit()
	w.must(err)
	first := w.enter(p.RDo, "k")()
	w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)

	// One that knows nothing of readers finds ours in the queue, and has no mark.
	entry, mark := w.stored("v1/queue/k/")[1], w.stored("v1/read/k/")[1]
	if want := fmt.Sprintf("%016x-8000000000000000", entry.Lease); string(entry.Key) != w.prefix+"/v1/queue/k/"+want ||
		string(mark.Key) != w.prefix+"/v1/read/k/"+want || mark.Lease != entry.Lease || mark.CreateRevision != entry.CreateRevision {
		t.Errorf("stored %v and %v", entry, mark)
	}
	_, err = admin.Do(bg, put("queue/k/writer"))
	w.must(err)
	second := w.enter(p.RDo, "k")
	w.awaitStored("v1/queue/", 4)
	w.must(first.finish())
	writerIn := w.revision()
	_, err = admin.Revoke(bg, lease.ID)
	w.must(err)
	h := second()
	w.rising(writerIn, h.hold.Token())
	w.must(h.finish())
}
