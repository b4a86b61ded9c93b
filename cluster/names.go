package cluster

import (
	"context"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// names hands out the names of a lease's keys in etcd.
//
// It uses them again and again, because etcd keeps every deleted name in its
// index until the next compaction, and each read of a queue walks past them all.
// But a name is retired for good once a delete that may yet arrive could hit what
// it stands for next.
type names struct {
	mu      sync.Mutex
	claimed map[string]bool // the names that are in use
	floor   uint64          // lower serials are retired
	ceiling uint64          // this one and higher have never been used
}

// readerSerials is added to the serial of a reader's entry. Readers and writers
// never use the same name, so a late put can't mark a writer's entry, and a writer
// can't adopt a marked one.
const readerSerials = 1 << 63

// claim returns a name in dir, which is the caller's until disclaim.
func (n *names) claim(dir string, id clientv3.LeaseID, reading bool) string {
	var base uint64
	if reading {
		base = readerSerials
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for serial := n.floor; ; serial++ {
		if name := nameIn(dir, id, base+serial); !n.claimed[name] {
			n.claimed[name] = true
			n.ceiling = max(n.ceiling, serial+1)
			return name
		}
	}
}

// claimStray claims name, and reports false if somebody had claimed it already.
func (n *names) claimStray(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	stray := !n.claimed[name]
	n.claimed[name] = true
	return stray
}

func (n *names) disclaim(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.claimed, name)
}

// retireAll keeps claim from returning any name that it has returned before.
func (n *names) retireAll() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.floor = n.ceiling
}

// keepSweeping sweeps until the lease ends. It has a goroutine to itself, so that a
// member which leaves it waiting holds up no renewal.
//
// After a put that may yet arrive, it sweeps soon, and then less and less often.
func (s *lease) keepSweeping() {
	for pause := s.ttl / 4; ; pause = min(2*pause, s.ttl/4) {
		select {
		case <-time.After(pause):
		case <-s.latePut.rung:
			pause = min(s.hedgeAfter, pause)
			sleep(s.ctx, pause)
		case <-s.ctx.Done():
			return
		}
		s.sweep()
	}
}

// sweep deletes the lease's keys that nobody claims, which would otherwise block
// their queues for as long as the lease lives. What it misses, the next one gets.
func (s *lease) sweep() {
	ctx, cancel := context.WithTimeout(s.ctx, s.patience())
	defer cancel()
	attached, err := request(ctx, &s.config, func(ctx context.Context) (*clientv3.LeaseTimeToLiveResponse, error) {
		return s.client.TimeToLive(ctx, s.id, clientv3.WithAttachedKeys())
	})
	if err != nil {
		return
	}
	for _, key := range attached.Keys {
		name := string(key)
		// A mark goes with its entry.
		if strings.HasPrefix(name, s.layout.marks()) {
			continue
		}
		if !s.names.claimStray(name) {
			continue
		}
		// Most unclaimed keys have just been released and are gone, so their names are still good.
		if resp, err := s.get(ctx, name, clientv3.WithCountOnly()); err == nil && resp.Count > 0 {
			s.names.retireAll()
			stray := leasedKey{name: name}
			if strings.HasPrefix(name, s.layout.queues()) {
				stray.mark = s.layout.markOf(name)
			}
			_, _, _ = s.commit(ctx, txn{then: stray.deletion()})
		}
		s.names.disclaim(name)
	}
}
