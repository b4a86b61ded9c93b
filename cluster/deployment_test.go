package cluster_test

import (
	"context"
	"errors"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/client/v3/namespace"
)

func TestRoleLimitedToThePrefix(t *testing.T) {
	w, _ := ownWorld(t, nil)
	w.step(w.admin.AuthEnable(bg))
	client, err := localetcd.DialAs("app", w.endpoints)
	w.must(err)
	defer client.Close()
	open := func(prefix string) *cluster.Locks {
		l, err := cluster.New(client, cluster.Options{Prefix: prefix, TTL: calm})
		w.must(err)
		return l
	}
	a, b, outside := open(w.prefix), open(w.prefix), open("/other")
	notified := make(chan error, 1)
	w.must(a.Do(bg, "k", func(ctx context.Context, h *cluster.Hold) error {
		go func() { notified <- b.Do(bg, "k", notify) }()
		return errors.Join(a.Renew(), h.Wait(ctx))
	}))
	w.must(a.RDo(bg, "k", nothing))
	w.expect(outside.Do(bg, "k", w.never), rpctypes.ErrPermissionDenied)
	w.must(errors.Join(receive(w, notified), a.Close(), b.Close(), outside.Close()))
}

func TestNamespacedClient(t *testing.T) {
	w := newWorld(t)
	plain, p := w.process(calm), w.process(calm)
	c := p.client
	c.KV, c.Watcher, c.Lease = namespace.NewKV(c.KV, w.prefix), namespace.NewWatcher(c.Watcher, w.prefix), namespace.NewLease(c.Lease, w.prefix)
	var err error
	p.Locks, err = cluster.New(c, cluster.Options{Prefix: "/", TTL: calm})
	w.must(err)

	h := w.hold(plain, "k")
	w.expect(p.TryDo(bg, "k", w.never), cluster.ErrBusy)
	w.must(h.finish())
	waiter := w.waiter(bg, p)
	p.Sweep()
	w.expectStored("v1/wait/", 1)
	w.must(errors.Join(plain.Do(bg, "k", notify), receive(w, waiter)))
}
