package cluster_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

func TestRepeatedReleaseFreesNoLaterHold(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	var later holder
	lost := p.loseReply(isDelete, func() { later = w.hold(other, "k") })
	w.must(p.Do(bg, "k", nothing))
	w.expectStored("", 1)
	w.must(later.finish())

	// Nor a later one of the same process, under the same name.
	later = w.hold(p, "k")
	w.replay(receive(w, lost))
	w.expect(other.TryDo(bg, "k", w.never), cluster.ErrBusy)
	w.must(later.finish())
}

func TestRepeatedEnqueue(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	for _, do := range []func(context.Context, string, body) error{p.Do, p.TryDo} {
		lost := p.loseReply(isPut, func() {})
		w.must(do(bg, "k", func(context.Context, *cluster.Hold) error { w.expectStored("", 1); return nil }))
		put := receive(w, lost)

		// Arriving after the release, it makes a stray entry.
		w.replay(put)
		w.expectStored("", 1)
		w.must(do(bg, "k", nothing))
		w.expectStored("", 0)

		w.replay(put)
		h := w.hold(p, "j")
		p.Sweep()
		w.expectStored("v1/queue/k/", 0)
		w.must(h.finish())
	}
}

func TestStrayEntryIsSweptWithoutBeingAsked(t *testing.T) {
	w := newWorld(t)
	p := w.process(brief)
	lost := p.loseReply(isPut, func() {})
	w.must(p.Do(bg, "k", nothing))
	h := w.hold(p, "j") // shows that the lease lives
	w.replay(receive(w, lost))
	w.must(errors.Join(w.process(calm).Do(bg, "k", nothing), h.finish()))
}

// With the entry's revision unknown, its delete can't be conditional.
func TestBlindDeleteFreesNoLaterHold(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	var lost <-chan *pb.TxnRequest
	p.once(isPut, func(_ *pb.TxnRequest, send func() error) error {
		lost = p.loseReply(isDelete, func() {})
		_ = send()
		return rpctypes.ErrGRPCNoSpace
	})
	w.expect(p.Do(bg, "k", w.never), rpctypes.ErrNoSpace)
	later := w.hold(p, "k")
	w.replay(receive(w, lost))
	w.expectStored("", 1)
	w.must(later.finish())
}

func TestReleaseGoesOnAfterTheCallerGivesUp(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	p.SetGrace(time.Millisecond)
	ctx, cancel := context.WithCancel(bg)
	w.must(p.Do(ctx, "k", func(context.Context, *cluster.Hold) error {
		p.cable.Cut()
		cancel()
		return nil
	}))
	w.expectStored("", 1)
	p.cable.Mend()
	w.awaitStored("", 0)
}

func TestRepeatedNotifyWakesOne(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	first, second := w.waiter(bg, other), w.waiter(bg, other)
	lost := p.loseReply(isNotify, func() {})
	w.must(errors.Join(p.Do(bg, "k", notify), receive(w, first)))
	w.expectStored("", 1)

	third := w.waiter(bg, other) // under the first one's name
	w.replay(receive(w, lost))
	w.expectStored("", 2)
	lost = p.loseReply(isDelete, func() {})
	w.must(errors.Join(p.Do(bg, "k", notifyAll), receive(w, second), receive(w, third)))

	fourth := w.waiter(bg, other)
	w.replay(receive(w, lost))
	w.expectStored("", 1)
	w.must(errors.Join(p.Do(bg, "k", notify), receive(w, fourth)))
}

func TestNotifiedBeforeARepeatedWait(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	h := w.hold(p, "k")
	lost := p.loseReply(isPut, func() { w.must(other.Do(bg, "k", notify)) })
	w.must(h.hold.Wait(bg))
	w.replay(receive(w, lost))
	w.expectStored("v1/wait/", 0)
	w.must(h.finish())
}
