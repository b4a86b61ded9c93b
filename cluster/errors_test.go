package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/cluster"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

const secret = "s3cret"

// outcome checks that err tells whether the section ran, on one line and with no key.
func (w world) outcome(err error, ran bool, want ...error) {
	w.Helper()
	w.expect(err, want...)
	if err == nil || errors.Is(err, cluster.ErrNotAcquired) == ran {
		w.Errorf("got error %v, though the section ran: %v", err, ran)
	} else if strings.Contains(err.Error(), secret) || strings.Contains(err.Error(), "\n") {
		w.Errorf("error %q has a key or a second line", err)
	}
}

func refusing(err error) func(*pb.TxnRequest, func() error) error {
	return func(*pb.TxnRequest, func() error) error { return err }
}

func TestErrorsOfCallsWhoseSectionsDidNotRun(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	done, cancel := context.WithCancel(bg)
	cancel()
	var noContext context.Context
	w.outcome(p.Do(done, secret, w.never), false, context.Canceled)
	w.outcome(p.Do(noContext, secret, w.never), false)
	w.outcome(p.Do(bg, secret, nil), false)
	w.outcome(p.DoAll(bg, []string{strings.Repeat(secret, 200)}, w.never), false)
	_, err := p.Acquire(done, secret)
	w.outcome(err, false, context.Canceled)
	p.once(isPut, refusing(rpctypes.ErrGRPCNoSpace))
	w.outcome(p.RDo(bg, secret, w.never), false, rpctypes.ErrNoSpace)

	reader := w.enter(p.RDo, secret)()
	w.outcome(p.TryDo(bg, secret, w.never), false, cluster.ErrBusy)
	w.outcome(p.Do(reader.ctx, secret, w.never), false, synchronized.ErrUpgrade)
	queued := p.start(bg, secret, w.never)
	w.awaitStored("v1/queue/", 2)
	w.until("the call knows its place", func() bool { return p.Listeners() == 2 })
	w.revoke(w.stored("")[0])
	w.outcome(receive(w, queued), false, cluster.ErrLost)
	w.outcome(reader.finish(), true, cluster.ErrLost)

	w.must(p.Close())
	w.outcome(p.Do(bg, secret, w.never), false)
}

func TestErrorsOfCallsWhoseSectionsRan(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	ctx, cancel := context.WithCancel(bg)
	w.outcome(p.Do(ctx, secret, func(ctx context.Context, _ *cluster.Hold) error { cancel(); return ctx.Err() }), true, context.Canceled)

	// The nested call's error keeps all else that it matches, however it is wrapped.
	var nested error
	passOn := func(ctx context.Context, _ *cluster.Hold) error {
		nested = other.TryDo(ctx, secret, w.never)
		return fmt.Errorf("billing: %w", errors.Join(&fs.PathError{Op: "debit", Err: nested}))
	}
	for _, f := range []body{passOn, func(ctx context.Context, _ *cluster.Hold) error { return p.Do(ctx, secret, passOn) }} {
		err := p.Do(bg, secret, f)
		w.outcome(nested, false, cluster.ErrBusy)
		w.outcome(err, true, cluster.ErrBusy)
		if path, ok := errors.AsType[*fs.PathError](err); !ok || path.Op != "debit" {
			t.Errorf("the section's own error is gone from %v", err)
		}
	}
	w.outcome(p.Do(bg, secret, func(ctx context.Context, _ *cluster.Hold) error {
		w.revoke(w.stored("")[0])
		receive(w, ctx.Done())
		return p.Do(ctx, secret, w.never)
	}), true, cluster.ErrLost)

	// A wait that fails loses its key, and a release that is refused loses the lease.
	w.outcome(p.Do(bg, secret, func(ctx context.Context, h *cluster.Hold) error {
		p.once(isPut, func(*pb.TxnRequest, func() error) error {
			p.once(isPut, refusing(rpctypes.ErrGRPCNoSpace))
			return errNoReply
		})
		return h.Wait(ctx)
	}), true, cluster.ErrLost, rpctypes.ErrNoSpace)
	bystander := w.hold(p, "k")
	p.once(isDelete, refusing(rpctypes.ErrGRPCPermissionDenied))
	w.must(p.Do(bg, secret, nothing))
	w.outcome(bystander.finish(), true, cluster.ErrLost)
}
