//go:build unix

package faulttest

import (
	"syscall"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	etcd, err := localetcd.Start(localetcd.Options{Members: 3, NoFsync: true})
	s.must(err)
	t.Cleanup(etcd.Close)
	admin, err := localetcd.DialAs("root", etcd.Endpoints())
	s.must(err)
	defer admin.Close()
	s.must(localetcd.AddUsers(admin, "synchronized/"))
	compact := func() {
		s.poll("history is compacted", func() bool { // an election may get in the way
			now, err := admin.Get(t.Context(), "any")
			if err == nil {
				_, err = admin.Compact(t.Context(), now.Header.Revision, clientv3.WithCompactPhysical())
			}
			return err == nil
		})
	}
	var clients [4]*process
	for i := range clients {
		clients[i] = s.spawn(i, clientConfig{etcd.Endpoints(), "app", 2 * time.Second})
	}
	a, b, c, d := clients[0], clients[1], clients[2], clients[3]
	s.share(a, b, c, d)
	s.progress(a, b, c, d)

	// resume lets a section go on that others have overtaken.
	resume := func(p *process, v *visit) {
		t.Helper()
		s.locked(func() { p.answer(v) })
		s.until("the overtaken call returns", func() bool { return v.result != unknown })
		if v.context != lost || !v.refused || v.result != lost {
			t.Errorf("an overtaken section should be cancelled, refused and lost: %+v", *v)
		}
	}

	t.Log("kill a holder")
	s.catch(d, writer)
	s.must(d.cmd.Process.Kill())
	s.progress(a, b, c)

	t.Log("pause a holder past its lease, and compact behind its back")
	v := s.catch(a, writer)
	s.must(a.cmd.Process.Signal(syscall.SIGSTOP))
	s.progress(b, c)
	compact()
	s.must(a.cmd.Process.Signal(syscall.SIGCONT))
	resume(a, v)
	s.progress(a, b, c)

	t.Log("cut a holder off")
	v = s.catch(b, writer)
	s.send(message{Kind: cut}, b)
	s.progress(a, c)
	resume(b, v)
	s.send(message{Kind: mend}, b)
	s.progress(a, b, c)

	for _, r := range []role{reader, branch} {
		t.Log("pause past its lease:", map[role]string{reader: "a reader", branch: "a fan-out"}[r])
		v = s.catch(c, r)
		s.must(c.cmd.Process.Signal(syscall.SIGSTOP))
		s.progress(a, b)
		s.must(c.cmd.Process.Signal(syscall.SIGCONT))
		resume(c, v)
		s.progress(a, b, c)
	}

	t.Log("restart the leader, and compact while it is away")
	var leader int
	s.poll("there is a leader", func() (found bool) { leader, found = etcd.Leader(); return found })
	etcd.StopMember(leader)
	s.progress(a, b, c)
	compact()
	s.must(etcd.StartMember(leader))
	s.progress(a, b, c)

	operate(s, etcd, admin, a, b, c)

	s.check(model)
}
