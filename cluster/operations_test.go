package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/server/v3/embed"
)

// ownWorld has an etcd to itself, and logs its processes in as "app" once
// authentication is on.
func ownWorld(t *testing.T, configure func(*embed.Config)) (world, *localetcd.Cluster) {
	w := newWorld(t)
	etcd, err := localetcd.Start(localetcd.Options{Members: 1, NoFsync: true, Configure: configure})
	w.must(err)
	t.Cleanup(etcd.Close)
	w.endpoints, w.user = etcd.Endpoints(), "app"
	w.admin, err = localetcd.DialAs("root", w.endpoints)
	w.must(err)
	t.Cleanup(func() { w.admin.Close() })
	w.must(localetcd.AddUsers(w.admin, w.prefix+"/"))
	return w, etcd
}

func (w world) step(_ any, err error) {
	w.Helper()
	w.must(err)
}

// handOver passes a key from one process to the other, whose watch must tell it.
func (w world) handOver(from, to *process) {
	w.Helper()
	h := w.hold(from, "passed")
	next := to.start(bg, "passed", nothing)
	w.awaitStored("v1/queue/passed/", 2)
	w.until("the watch is live", to.Watching)
	w.must(errors.Join(h.finish(), receive(w, next)))
}

func TestLearnerAmongTheEndpoints(t *testing.T) {
	for _, auth := range []bool{false, true} {
		t.Run(fmt.Sprint("auth=", auth), func(t *testing.T) {
			w, etcd := ownWorld(t, nil)
			w.step(etcd.AddLearner(w.admin))
			w.endpoints = etcd.Endpoints()
			if auth {
				w.step(w.admin.AuthEnable(bg))
			} else {
				w.user = ""
			}
			p, other := w.process(calm), w.process(calm)
			h := w.hold(p, "k")
			for range 3 {
				w.must(p.Renew())
				w.handOver(other, p)
				p.cable.Reset() // so that every stream finds its member anew
			}
			w.must(h.finish())
		})
	}
}

func TestLoginsDoNotGrow(t *testing.T) {
	w, _ := ownWorld(t, nil)
	w.step(w.admin.AuthEnable(bg))
	p, other := w.process(calm), w.process(calm)
	h := w.hold(p, "k")
	for i := range 10 {
		w.must(p.Renew())
		w.handOver(other, p)
		w.step(w.admin.RoleAdd(bg, fmt.Sprint("unrelated", i)))
	}
	w.must(h.finish())
	// A read that meets a change of roles makes the client log in again.
	if n := p.calls("Authenticate") - p.calls("stale"); n != 3 {
		t.Errorf("%d logins; want the client's own, one for renewals and one for watches", n)
	}
}

func TestChangesOfAuthentication(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("only for this test"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Any change outdates a JWT, and so the streams that were opened with it.
	for _, tokens := range []string{"simple", "jwt,sign-method=HS256,priv-key=" + secret} {
		t.Run(tokens[:3], func(t *testing.T) {
			w, _ := ownWorld(t, func(c *embed.Config) { c.AuthToken = tokens })
			p, other := w.process(calm), w.process(calm)
			h := w.hold(p, "k")
			for _, change := range []func(){
				func() {},
				func() { w.step(w.admin.AuthEnable(bg)) },
				func() { w.step(w.admin.RoleAdd(bg, "unrelated")) },
				func() { w.step(w.admin.UserChangePassword(bg, "app", localetcd.Password)) },
				func() {
					w.step(w.admin.UserRevokeRole(bg, "app", "app"))
					w.expect(p.Do(bg, "j", w.never), rpctypes.ErrPermissionDenied)
					renewed := make(chan error)
					go func() { renewed <- p.Renew() }()
					w.until("a renewal is refused", func() bool { return errors.Is(p.Refusal(), rpctypes.ErrPermissionDenied) })
					w.step(w.admin.UserGrantRole(bg, "app", "app"))
					w.must(receive(w, renewed))
				},
				func() { w.step(w.admin.AuthDisable(bg)) },
			} {
				change()
				w.must(p.Renew())
				w.handOver(other, p)
			}
			w.must(h.finish())
		})
	}
}

func TestLossSaysWhyRenewalsWereRefused(t *testing.T) {
	w, _ := ownWorld(t, nil)
	w.step(w.admin.AuthEnable(bg))
	p := w.process(brief)
	h := w.hold(p, "k")
	w.step(w.admin.UserRevokeRole(bg, "app", "app"))
	receive(w, h.ctx.Done())
	w.expect(h.finish(), cluster.ErrLost, rpctypes.ErrPermissionDenied)
}

var alarms = map[pb.AlarmType]error{pb.AlarmType_NOSPACE: rpctypes.ErrNoSpace, pb.AlarmType_CORRUPT: rpctypes.ErrCorrupt}

func (w world) raise(alarm pb.AlarmType) (clear func()) {
	w.must(localetcd.Alarm(w.admin, pb.AlarmRequest_ACTIVATE, alarm))
	return func() { w.must(localetcd.Alarm(w.admin, pb.AlarmRequest_DEACTIVATE, alarm)) }
}

func TestAlarmCostsNoHold(t *testing.T) {
	for alarm, refusal := range alarms {
		t.Run(alarm.String(), func(t *testing.T) {
			w, _ := ownWorld(t, nil)
			p := w.process(calm)
			h, released := w.hold(p, "k"), w.enter(p.RDo, "j")()
			clear := w.raise(alarm)
			w.expect(p.Do(bg, "new", w.never), refusal)
			w.expect(w.process(calm).Do(bg, "new", w.never), refusal)
			w.expect(h.hold.Wait(bg), refusal)
			w.must(errors.Join(released.finish(), p.Renew(), p.Do(h.ctx, "k", nothing)))
			if holders, err := w.process(calm).Holders(bg, "k"); len(holders) != 1 || err != nil {
				t.Errorf("holders: %v, %v", holders, err)
			}
			clear()
			w.awaitStored("", 1)
			notified := p.start(bg, "k", notify)
			w.must(errors.Join(h.hold.Wait(bg), receive(w, notified), h.finish()))
		})
	}
}

func TestAlarmDuringAWait(t *testing.T) {
	w, _ := ownWorld(t, nil)
	p, other := w.process(calm), w.process(calm)
	bystander := w.hold(p, "j")
	patient := w.waiter(bg, p)
	ctx, cancel := context.WithCancel(bg)
	hasty := w.process(calm)
	hastyBystander := w.hold(hasty, "i")
	gaveUp := hasty.start(bg, "k", func(section context.Context, h *cluster.Hold) error {
		w.expect(h.Wait(ctx), cluster.ErrLost, rpctypes.ErrNoSpace)
		w.expect(context.Cause(section), cluster.ErrLost)
		w.expect(h.Notify(bg), cluster.ErrLost)
		w.expect(hasty.Do(context.WithoutCancel(section), "k", w.never), cluster.ErrLost)
		return nil
	})
	w.awaitStored("v1/wait/", 2)
	notifier := w.hold(other, "k")
	clear := w.raise(pb.AlarmType_NOSPACE)

	// One whose context ends can't have the key back, and loses nothing else.
	cancel()
	w.expect(receive(w, gaveUp), cluster.ErrLost, rpctypes.ErrNoSpace)
	w.expectStored("v1/wait/", 1)

	// The other keeps its notification until the alarm is over.
	w.must(errors.Join(notifier.hold.Notify(bg), notifier.finish()))
	w.until("it has been refused twice", func() bool { return p.calls("full") >= 2 })
	clear()
	w.must(errors.Join(receive(w, patient), bystander.finish(), hastyBystander.finish()))
	w.expectStored("", 0)
}

// The write that fills the database is carried out, and then refused.
func TestWaitThatIsRefusedAfterTheFact(t *testing.T) {
	w := newWorld(t)
	p, other := w.process(calm), w.process(calm)
	h := w.hold(p, "k")
	p.once(isPut, func(_ *pb.TxnRequest, send func() error) error { _ = send(); return rpctypes.ErrGRPCNoSpace })
	notified := other.start(bg, "k", notify)
	w.must(errors.Join(h.hold.Wait(bg), receive(w, notified), h.finish()))
	w.expectStored("", 0)
}

// The first attempt could still take the key away, so Wait can't say that it is held.
func TestWaitThatIsRefusedWithAnAttemptOutstanding(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	h, bystander := w.hold(p, "k"), w.hold(p, "j")
	var late *pb.TxnRequest
	p.once(isPut, func(t *pb.TxnRequest, _ func() error) error {
		late = t
		p.once(isPut, func(*pb.TxnRequest, func() error) error { return rpctypes.ErrGRPCNoSpace })
		return errNoReply
	})
	w.expect(h.hold.Wait(bg), cluster.ErrLost, rpctypes.ErrNoSpace)
	w.replay(late)
	w.expectStored("", 1)
	w.expect(h.finish(), cluster.ErrLost)
	w.must(bystander.finish())
}

func TestAnswersOfOneMemberAreNotFinal(t *testing.T) {
	w := newWorld(t)
	p := w.process(calm)
	for _, answer := range []error{rpctypes.ErrGRPCNotSupportedForLearner, rpctypes.ErrGRPCNotLeader, rpctypes.ErrGRPCNotCapable,
		rpctypes.ErrGRPCAuthOldRevision, rpctypes.ErrGRPCRequestTooManyRequests, rpctypes.ErrGRPCStopped} {
		p.once(isPut, func(*pb.TxnRequest, func() error) error { return answer })
		w.must(p.Do(bg, "k", nothing))
	}
}

func TestClientOfAnEmbeddedServer(t *testing.T) {
	w, etcd := ownWorld(t, nil)
	client := etcd.DirectClient(0)
	defer client.Close()
	p, other := new(process), w.process(calm)
	var err error
	p.Locks, err = cluster.New(client, cluster.Options{Prefix: w.prefix, TTL: calm})
	w.must(err)
	w.handOver(other, p)
	w.must(errors.Join(p.Renew(), p.Close()))
}
