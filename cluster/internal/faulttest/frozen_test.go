//go:build unix

package faulttest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	"github.com/go-synchronized/synchronized/cluster/internal/cable"
	"github.com/go-synchronized/synchronized/cluster/internal/localetcd"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// One follower stops, and its connections stay open and silent. Everything has its default
// options. The bystanders are many, since each loses its hold only with bad luck.
func TestFrozenMember(t *testing.T) {
	t.Parallel()
	const bystanders = 24
	s := newStore(t)
	etcd, err := localetcd.Start(localetcd.Options{Members: 3, NoFsync: true})
	s.must(err)
	t.Cleanup(etcd.Close)
	endpoints := etcd.Endpoints()
	clients := []*process{s.spawn(0, clientConfig{Endpoints: endpoints}), s.spawn(1, clientConfig{Endpoints: endpoints})}

	var network cable.Cable
	defer network.Mend()
	var holds []*cluster.Hold
	bystand := func() {
		client, err := localetcd.Dial(endpoints, network.Dialer())
		s.must(err)
		locks, err := cluster.New(client, cluster.Options{})
		s.must(err)
		key := fmt.Sprint("bystander", len(holds))
		h, err := locks.Acquire(t.Context(), key)
		s.must(err)
		holds = append(holds, h)
		var busy sync.WaitGroup
		busy.Go(func() { chatter(t.Context(), client) })
		t.Cleanup(func() { busy.Wait(); _, _, _ = h.Release(), locks.Close(), client.Close() })
	}
	for range bystanders {
		bystand()
	}
	s.progress(clients...)

	var leader int
	s.poll("there is a leader", func() (found bool) { leader, found = etcd.Leader(); return found })
	frozen := (leader + 1) % len(endpoints)
	s.send(message{Kind: cut, Member: endpoints[frozen]}, clients...)
	network.CutOff(endpoints[frozen])
	etcd.StopMember(frozen)
	bystand() // A new process gets a lease too.

	// A lease that nobody renews shows when a whole TTL has passed, by etcd's clock.
	admin, err := localetcd.Dial(endpoints[leader : leader+1])
	s.must(err)
	defer admin.Close()
	witness, err := admin.Grant(t.Context(), 10)
	s.must(err)
	s.progressAs([]role{reader}, clients...) // Readers queue behind writers, so those get on too.
	s.poll("a TTL has passed", func() bool {
		left, err := admin.TimeToLive(t.Context(), witness.ID)
		return err == nil && left.TTL <= 0
	})
	for i, h := range holds {
		if h.Context().Err() != nil {
			t.Errorf("bystander %d: %v", i, context.Cause(h.Context()))
		}
	}
	s.check(lossless)
}

// chatter makes other requests with client until ctx ends, so that a renewal's next attempt
// may go to any member, and not just to the next in turn.
func chatter(ctx context.Context, client *clientv3.Client) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for ctx.Err() == nil {
		asking.Go(func() { _, _ = client.Get(ctx, "other", clientv3.WithSerializable()) })
		time.Sleep(rand.N(400 * time.Millisecond))
	}
}
