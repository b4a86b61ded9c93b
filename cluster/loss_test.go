package cluster_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
)

// brief is the TTL of tests that wait for a lease to run out.
const brief = 4 * time.Second

func TestCutOffHolderIsCancelledBeforeTheNextEnters(t *testing.T) {
	w := newWorld(t)
	p := w.process(brief)
	h, unpolled := w.hold(p, "k"), w.hold(p, "j")
	p.cable.Cut()
	var next int64
	w.must(w.process(calm).Do(bg, "k", func(_ context.Context, theirs *cluster.Hold) error {
		next = theirs.Token()
		w.expect(context.Cause(h.ctx), cluster.ErrLost)
		return nil
	}))
	receive(w, unpolled.ctx.Done())
	w.expect(p.Do(h.ctx, "k", w.never), cluster.ErrLost)
	w.expect(p.Do(context.WithoutCancel(h.ctx), "k", w.never), cluster.ErrLost)
	w.expect(h.hold.Notify(h.ctx), cluster.ErrLost)
	w.expect(h.hold.Wait(bg), cluster.ErrLost)
	w.expect(h.finish(), cluster.ErrLost)
	w.expect(unpolled.finish(), cluster.ErrLost)

	p.cable.Mend()
	again := w.hold(p, "k")
	if h.hold.Token() >= next || next >= again.hold.Token() {
		t.Errorf("tokens %d, %d, %d", h.hold.Token(), next, again.hold.Token())
	}
	w.must(again.finish())
}

// Only etcd's clock is trusted here, so nothing depends on our own timers.
func TestLeaseIsRenewed(t *testing.T) {
	w := newWorld(t)
	h := w.hold(w.process(brief), "k")
	witness, err := admin.Grant(bg, int64(brief/time.Second))
	w.must(err)
	put, err := admin.Put(bg, w.prefix+"/witness", "", clientv3.WithLease(witness.ID))
	w.must(err)
	receive(w, admin.Watch(t.Context(), w.prefix+"/witness", clientv3.WithRev(put.Header.Revision+1)))
	w.must(errors.Join(h.ctx.Err(), h.finish()))
}

// A member that is behind the times confirms each renewal in an earlier term.
func TestRenewalByADeposedLeaderDoesNotCount(t *testing.T) {
	w := newWorld(t)
	client, err := localetcd.Dial(endpoints, grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			err := invoke(ctx, method, req, reply, cc, opts...)
			if read, ok := reply.(*pb.RangeResponse); ok && err == nil {
				read.Header.RaftTerm++
			}
			return err
		}))
	w.must(err)
	defer client.Close()
	l, err := cluster.New(client, cluster.Options{Prefix: w.prefix, TTL: brief})
	w.must(err)
	defer l.Close()
	w.expect(l.Do(bg, "k", func(ctx context.Context, _ *cluster.Hold) error {
		receive(w, ctx.Done())
		return ctx.Err()
	}), cluster.ErrLost)
}

// A follower that is slow to apply its log passes renewals on to the new leader,
// and answers in the old term.
func TestRenewalsLeaveAMemberThatIsATermBehind(t *testing.T) {
	w := newWorld(t)
	// Two connections play two members.
	w.endpoints = []string{endpoints[0], strings.Replace(endpoints[0], "127.0.0.1", "[::ffff:127.0.0.1]", 1)}
	p := w.process(calm)
	w.must(errors.Join(p.Do(bg, "k", nothing), p.Renew()))
	for range 2 {
		p.lagRenewals.Store(true)
		renewed := make(chan error, 1)
		go func() { renewed <- p.Renew() }()
		w.must(receive(w, renewed))
		w.step(p.Holders(bg, "k")) // now the client's turns lead back to the same member
	}
}

func TestRemovalByHand(t *testing.T) {
	for name, remove := range map[string]func(world){
		"revoke": func(w world) { w.revoke(w.stored("")[0]) },
		"delete": func(w world) {
			_, err := admin.Delete(bg, string(w.stored("")[0].Key))
			w.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.process(calm)
			own := errors.New("the section's own error")
			for _, then := range []body{
				nothing,
				notify,
				func(ctx context.Context, h *cluster.Hold) error { return h.Wait(ctx) },
				func(ctx context.Context, _ *cluster.Hold) error { receive(w, ctx.Done()); return ctx.Err() },
			} {
				w.expect(p.Do(bg, "k", func(ctx context.Context, h *cluster.Hold) error {
					remove(w)
					return then(ctx, h)
				}), cluster.ErrLost)
			}
			w.expect(p.Do(bg, "k", func(context.Context, *cluster.Hold) error { remove(w); return own }), cluster.ErrLost, own)
		})
	}
}

func TestRevokedHoldIsNotPassedOn(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "k")
	next := p.start(bg, "k", func(_ context.Context, next *cluster.Hold) error {
		if next.Token() <= h.hold.Token() {
			t.Error("entered on the revoked lease")
		}
		return nil
	})
	w.until("both are in line", func() bool { return p.Callers("k") == 2 })
	w.revoke(w.stored("")[0])
	time.Sleep(time.Millisecond) // at least as long as a confirmation is good for
	w.expect(h.finish(), cluster.ErrLost)
	w.must(receive(w, next))
}

func TestWaitersFailOnADeadLease(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	waiting := w.waiter(bg, p)
	h := w.hold(w.process(calm), "k")
	queued := p.start(bg, "k", w.never)
	w.revoke(w.awaitStored("v1/queue/", 2)[1])
	w.expect(receive(w, queued), cluster.ErrLost)
	w.expect(receive(w, waiting), cluster.ErrLost)
	w.must(errors.Join(h.finish(), p.Do(bg, "k", nothing)))
}

func TestLeaseLostWhileIdleCostsNothing(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "k")
	entry := w.stored("")[0]
	w.must(h.finish())
	w.revoke(entry)
	w.must(p.Do(bg, "k", nothing))
}

func TestUnreachable(t *testing.T) {
	for name, leased := range map[string]bool{"from the start": false, "with a lease": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.process(brief)
			p.SetGrace(time.Millisecond)
			if leased {
				w.must(p.Do(bg, "k", nothing))
			}
			p.cable.Cut()
			ctx, cancel := context.WithCancel(bg)
			time.AfterFunc(100*time.Millisecond, cancel)
			w.expect(p.Do(ctx, "k", w.never), cluster.ErrUnreachable, context.Canceled)
			second := p.start(bg, "k", w.never)
			w.expect(p.TryDo(bg, "j", w.never), cluster.ErrUnreachable)
			w.expect(receive(w, second), cluster.ErrUnreachable)
			p.cable.Mend()
			w.must(p.Do(bg, "k", nothing))
			w.awaitStored("", 0)
		})
	}
}

func TestRefusal(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	// A full etcd carries out the write and then reports this.
	p.once(isPut, func(_ *pb.TxnRequest, send func() error) error { _ = send(); return rpctypes.ErrGRPCNoSpace })
	w.expect(p.Do(bg, "k", w.never), rpctypes.ErrNoSpace)
	w.expectStored("", 0)

	p.once(isDelete, func(*pb.TxnRequest, func() error) error { return rpctypes.ErrGRPCPermissionDenied })
	w.must(p.Do(bg, "k", nothing))
	w.awaitStored("", 0) // with the lease
}

// hooked calls a function whenever it is asked for its error.
type hooked struct {
	context.Context
	hook func()
}

func (c hooked) Err() error { c.hook(); return c.Context.Err() }

// The lease dies as a nested DoAll starts, so that call takes "a" on a new one.
func TestLostHoldGetsNoNewToken(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h := w.hold(p, "k")
	token := h.hold.Token()
	ctx := hooked{context.WithoutCancel(h.ctx), sync.OnceFunc(func() {
		w.revoke(w.stored("")[0])
		receive(w, h.ctx.Done())
	})}
	w.expect(p.DoAll(ctx, []string{"a", "k"}, w.never), cluster.ErrLost)
	if got := h.hold.Token(); got != token {
		t.Errorf("the lost hold's token went from %d to %d", token, got)
	}
	w.expect(h.finish(), cluster.ErrLost)
}
