package cluster_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestUnansweredRequestIsSentAgain(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	p.SetHedgeAfter(10 * time.Millisecond)
	w.must(p.Do(bg, "j", nothing))
	p.swallow.Store(3)
	w.must(p.Do(bg, "k", func(context.Context, *cluster.Hold) error { p.swallow.Store(3); return nil }))
	w.until("the silent attempts are cancelled", func() bool { return p.swallowed.Load() == 0 })
}

func TestSlowAttemptIsNotCancelled(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	p.SetHedgeAfter(10 * time.Millisecond)
	w.must(p.Do(bg, "j", nothing))
	later := make(chan bool, 1000)
	p.once(isPut, func(_ *pb.TxnRequest, send func() error) error {
		p.mu.Lock()
		p.tamper = func(t *pb.TxnRequest, _ func() error) (bool, error) {
			if isPut(t) {
				later <- true
			}
			return isPut(t), errNoReply
		}
		p.mu.Unlock()
		receive(w, later)
		receive(w, later)
		return send()
	})
	w.must(p.Do(bg, "k", nothing))
}

// A quarter of this TTL is far longer than the test waits.
func TestEntryOfALateAttemptIsSweptSoon(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	p.SetHedgeAfter(10 * time.Millisecond)
	lost := p.loseReply(isPut, func() {})
	w.must(p.Do(bg, "k", nothing))
	w.replay(receive(w, lost))
	w.awaitStored("", 0)
}

// The second attempt is answered first, and finds that the first has deleted the entry.
func TestReleaseThatIsSentTwiceIsNoLoss(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	p.SetHedgeAfter(10 * time.Millisecond)
	h, bystander := w.hold(p, "k"), w.hold(p, "j")
	p.once(isDelete, func(_ *pb.TxnRequest, send func() error) error {
		_ = send()
		w.until("the request is settled", func() bool { return status.Code(send()) == codes.Canceled })
		return errNoReply
	})
	w.must(errors.Join(h.finish(), bystander.finish()))
}

// The process is unlucky: its attempts meet a frozen member eight times in a row.
func TestRenewalOutlastsSilentAttempts(t *testing.T) {
	w := newWorld(t)
	p := w.process(10 * time.Second)
	h := w.hold(p, "k")
	p.swallow.Store(8)
	w.must(errors.Join(p.Renew(), h.finish()))
	if left := p.swallow.Load(); left > 0 {
		t.Errorf("%d attempts were still to be silent", left)
	}
}
