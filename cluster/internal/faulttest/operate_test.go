//go:build unix

package faulttest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// bystanderTTL is long enough that no load on the machine costs a hold, as it may
// the clients. With a password, a lease is renewed as it starts, whatever its TTL.
const bystanderTTL = 16 * time.Second

// operate does what operators do to a healthy cluster, while the clients work. At
// each step a new process takes a key, and none of these holds may be lost.
func operate(s *store, etcd *localetcd.Cluster, admin *clientv3.Client, clients ...*process) {
	ctx, endpoints := s.t.Context(), etcd.Endpoints()
	var holds []*cluster.Hold
	done := func(step string) {
		s.t.Helper()
		s.t.Log(step)
		client, err := localetcd.DialAs("app", endpoints)
		s.must(err)
		locks, err := cluster.New(client, cluster.Options{TTL: bystanderTTL})
		s.must(err)
		h, err := locks.Acquire(ctx, step)
		s.must(err)
		s.t.Cleanup(func() { _, _ = locks.Close(), client.Close() })
		holds = append(holds, h)
		s.progress(clients...)
	}
	// An election may get in the way of any step, or hide that it has been done.
	do := func(what string, f func() error, already error) {
		s.t.Helper()
		s.poll(what, func() bool { err := f(); return err == nil || errors.Is(err, already) })
	}
	done("before")

	learner, err := etcd.AddLearner(admin)
	s.must(err)
	endpoints = etcd.Endpoints()
	s.send(message{Kind: move, Endpoints: endpoints}, clients...)
	done("add a learner")

	do("authentication is on", func() error { _, err := admin.AuthEnable(ctx); return err }, nil)
	done("turn authentication on")

	do("the learner is promoted", func() error { _, err := admin.MemberPromote(ctx, etcd.ID(learner)); return err }, rpctypes.ErrMemberNotLearner)
	done("promote the learner")

	var leader int
	s.poll("there is a leader", func() (found bool) { leader, found = etcd.Leader(); return found })
	id := etcd.ID(leader)
	endpoints = slices.Delete(slices.Clone(endpoints), leader, leader+1)
	admin.SetEndpoints(endpoints...) // the others aren't told
	do("the leader is removed", func() error { _, err := admin.MemberRemove(ctx, id); return err }, rpctypes.ErrMemberNotFound)
	etcd.StopMember(leader)
	done("remove the leader")

	for i := range 5 {
		do("a role is added", func() error { _, err := admin.RoleAdd(ctx, fmt.Sprint("unrelated", i)); return err }, rpctypes.ErrRoleAlreadyExist)
	}
	do("the password is set", func() error { _, err := admin.UserChangePassword(ctx, "app", localetcd.Password); return err }, nil)
	done("add roles, and void the clients' logins")

	for _, alarm := range []pb.AlarmType{pb.AlarmType_NOSPACE, pb.AlarmType_CORRUPT} {
		v := s.catch(clients[0], writer)
		do("the alarm is raised", func() error { return localetcd.Alarm(admin, pb.AlarmRequest_ACTIVATE, alarm) }, nil)
		s.locked(func() { clients[0].answer(v) })
		s.until("a section ends under the alarm", func() bool { return v.result != unknown })
		if alarm == pb.AlarmType_NOSPACE { // under the other, all may be queued behind an entry that can't go
			s.refusal()
		}
		if err := holds[0].Wait(ctx); resultOf(err) != alarmed {
			s.t.Errorf("under %v, Wait returned %v", alarm, err)
		}
		do("the alarm is cleared", func() error { return localetcd.Alarm(admin, pb.AlarmRequest_DEACTIVATE, alarm) }, nil)
		done(fmt.Sprint("raise and clear ", alarm))
	}

	do("authentication is off", func() error { _, err := admin.AuthDisable(ctx); return err }, nil)
	done("turn authentication off")

	for i, h := range holds {
		if err := h.Release(); err != nil {
			s.t.Errorf("the hold from step %d: %v", i, err)
		}
	}
}
