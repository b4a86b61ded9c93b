//go:build unix

package faulttest

import (
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestFaults(t *testing.T) {
	s := &store{t: t, counters: make(map[string]*counter)}
	for _, key := range keys {
		s.counters[key] = new(counter)
	}
	etcd, err := localetcd.Start(localetcd.Options{Members: 3, NoFsync: true})
	s.must(err)
	t.Cleanup(etcd.Close)
	admin, err := localetcd.Dial(etcd.Endpoints())
	s.must(err)
	defer admin.Close()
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
		clients[i] = s.spawn(i, etcd.Endpoints())
	}
	a, b, c, d := clients[0], clients[1], clients[2], clients[3]
	s.progress(a, b, c, d)

	// resume lets a section go on that others have overtaken.
	resume := func(p *process, inc *increment) {
		t.Helper()
		s.locked(func() { p.answer(inc) })
		s.until("the overtaken call returns", func() bool { return inc.result != unknown })
		if inc.context != lost || !inc.refused || inc.result != lost {
			t.Errorf("an overtaken section should be cancelled, refused and lost: %+v", *inc)
		}
	}

	t.Log("kill a holder")
	s.catch(d)
	s.must(d.cmd.Process.Kill())
	s.progress(a, b, c)

	t.Log("pause a holder past its lease, and compact behind its back")
	inc := s.catch(a)
	s.must(a.cmd.Process.Signal(syscall.SIGSTOP))
	s.progress(b, c)
	compact()
	s.must(a.cmd.Process.Signal(syscall.SIGCONT))
	resume(a, inc)
	s.progress(a, b, c)

	t.Log("cut a holder off")
	inc = s.catch(b)
	s.locked(func() { s.must(b.in.Encode(message{Kind: cut})) })
	s.progress(a, c)
	resume(b, inc)
	s.locked(func() { s.must(b.in.Encode(message{Kind: mend})) })
	s.progress(a, b, c)

	t.Log("restart the leader, and compact while it is away")
	var leader int
	s.poll("there is a leader", func() (found bool) { leader, found = etcd.Leader(); return found })
	etcd.StopMember(leader)
	s.progress(a, b, c)
	compact()
	s.must(etcd.StartMember(leader))
	s.progress(a, b, c)

	history := s.operations()
	results := make(map[result]int)
	for _, op := range history {
		results[op.Input.(increment).result]++
	}
	t.Logf("%d calls: %v", len(history), results)
	if verdict := porcupine.CheckOperationsTimeout(model, history, time.Minute); verdict != porcupine.Ok {
		t.Errorf("linearizability check: %v", verdict)
	}
}
