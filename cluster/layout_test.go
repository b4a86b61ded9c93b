package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// The names here are what other releases look for. They never change.
func TestStoredNames(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	var everyByte, escaped strings.Builder
	for c := range 256 {
		everyByte.WriteByte(byte(c))
		if strings.ContainsRune("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~", rune(c)) {
			escaped.WriteByte(byte(c))
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	check := func(dir string) {
		t.Helper()
		kv := w.awaitStored(dir, 1)[0]
		if want := fmt.Sprintf("%s/%s%016x-0000000000000000", w.prefix, dir, kv.Lease); string(kv.Key) != want {
			t.Errorf("stored %q, want %q", kv.Key, want)
		}
		w.expectStored("", 1)
	}
	// The second round finds the same names, so etcd's index doesn't grow.
	for range 2 {
		for key, dir := range map[string]string{"a/b c": "a%2Fb%20c/", everyByte.String(): escaped.String() + "/"} {
			h := w.hold(p, key)
			check("v1/queue/" + dir)
			ctx, cancel := context.WithCancel(bg)
			waited := make(chan error)
			go func() { waited <- h.hold.Wait(ctx) }()
			check("v1/wait/" + dir)
			cancel()
			w.expect(receive(w, waited), context.Canceled)
			w.must(h.finish())
		}
	}
}

// Another implementation, written from the specification alone.
func TestForeignProcess(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	lease, err := admin.Grant(bg, 3600)
	w.must(err)
	put := func(name string) {
		_, err := admin.Put(bg, w.prefix+"/v1/"+name, "anything", clientv3.WithLease(lease.ID))
		w.must(err)
	}
	put("wait/k/withdrawn")
	put("wait/k/withdrawn")
	put("wait/k/older")
	put("wait/k/newer")
	put("queue/k/zzz")
	w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)
	var token int64
	done := p.start(bg, "k", func(ctx context.Context, h *cluster.Hold) error { token = h.Token(); return h.Notify(ctx) })
	w.awaitStored("v1/queue/", 2)
	released, err := admin.Delete(bg, w.prefix+"/v1/queue/k/zzz")
	w.must(errors.Join(err, receive(w, done)))
	if token < released.Header.Revision {
		t.Errorf("token %d, after a release at %d", token, released.Header.Revision)
	}
	w.expectStored("", 2)
	w.expectStored("v1/wait/k/older", 0)
}

func TestLaterLayoutShutsUsOut(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	_, err := admin.Put(bg, w.prefix+"/layout", "2")
	w.must(err)
	w.says(p.Do(bg, "k", w.never), "upgrade")
	w.says(p.TryDo(bg, "k", w.never), "upgrade")
	w.expectStored("", 1)
}

func TestKeysAreUnrelated(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	for _, pair := range [][2]string{{"a", "a/b"}, {"a/b", "a"}, {"a", "a/"}, {"a/b", "a%2Fb"}, {"a", "A"}, {"a", "a\x00"}, {"a b", "a+b"}} {
		w.must(p.Do(bg, pair[0], func(context.Context, *cluster.Hold) error { return other.TryDo(bg, pair[1], nothing) }))
	}
}

// A later layout deletes the waiters, whom nobody is left to notify.
func TestSentinelEndsAWait(t *testing.T) {
	w := newWorld(t)
	waiting := w.waiter(bg, w.process(calm))
	_, err := admin.Put(bg, w.prefix+"/layout", "2")
	w.must(err)
	_, err = admin.Delete(bg, w.prefix+"/v1/wait/", clientv3.WithPrefix())
	w.must(err)
	err = receive(w, waiting)
	w.expect(err, cluster.ErrLost)
	w.says(err, "upgrade")
	w.expectStored("v1/", 0)
}

func TestPrefixes(t *testing.T) {
	w := newWorld(t)
	h := w.hold(w.process(calm), "k")
	for suffix, want := range map[string]error{"/": cluster.ErrBusy, "//": cluster.ErrBusy, "x": nil, "/sub": nil} {
		l, err := cluster.New(admin, cluster.Options{Prefix: w.prefix + suffix})
		w.must(err)
		if err := l.TryDo(bg, "k", nothing); err != want {
			t.Errorf("prefix with %q: got %v, want %v", suffix, err, want)
		}
		w.must(l.Close())
	}
	w.must(h.finish())
}

func TestDefaults(t *testing.T) {
	w := newWorld(t)
	for ttl, want := range map[time.Duration]int64{0: 10, 59*time.Second + 1: 60} {
		l, err := cluster.New(admin, cluster.Options{TTL: ttl})
		w.must(err)
		w.must(l.Do(bg, w.prefix[1:], func(context.Context, *cluster.Hold) error {
			resp, err := admin.Get(bg, "synchronized/v1/queue"+w.prefix+"/", clientv3.WithPrefix())
			w.must(err)
			lease, err := admin.TimeToLive(bg, clientv3.LeaseID(resp.Kvs[0].Lease))
			w.must(err)
			if lease.GrantedTTL != want {
				t.Errorf("TTL %v became %d s", ttl, lease.GrantedTTL)
			}
			return nil
		}))
		w.must(l.Close())
	}
}

func TestBadInput(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("/", 1025)
	for text, opts := range map[string]cluster.Options{
		"TTL is 10ns": {TTL: 10}, "TTL is -1s": {TTL: -time.Second}, "TTL is 25h": {TTL: 25 * time.Hour},
		"white space": {Prefix: "/app\n"}, `"/app /" starts or ends`: {Prefix: "/app /"}, "limit is 1024": {Prefix: long},
	} {
		_, err := cluster.New(admin, opts)
		w.says(err, text)
	}
	_, err := cluster.New(nil, cluster.Options{})
	w.says(err, "nil etcd client")

	p := w.process(calm)
	var noContext context.Context
	w.says(p.Do(bg, "", w.never), "empty key")
	w.says(p.TryDo(bg, long, w.never), "limit is 1024")
	w.says(p.DoAll(bg, []string{"a", long}, w.never), "too long")
	w.says(p.Do(bg, "k", nil), "nil function")
	w.says(p.Do(noContext, "k", w.never), "nil Context")
	w.says(p.Do(bg, long[1:], func(_ context.Context, h *cluster.Hold) error { return h.Wait(noContext) }), "nil Context")
	w.expectStored("", 0)
}
