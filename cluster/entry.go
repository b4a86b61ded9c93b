package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// guardAfter is how long a key is held before we watch for its entry's removal.
// Most holds are over by then, and save the cost of a watch.
const guardAfter = 100 * time.Millisecond

// An entry is the process's place in a key's queue in etcd. The entry that was
// created first holds the key. One goroutine uses an entry at a time.
type entry struct {
	member
	queue string

	// The rest is set once it holds the key.
	token     int64 // a revision at which it did
	since     time.Time
	confirmed time.Time // when etcd last said so
	sections  int       // how many it has served
	unguard   func()
}

func (e *entry) holds() bool { return e.token != 0 }

// enqueue puts a new entry at the back of key's queue, or when trying, into an
// empty one only. If it returns an entry beside an error, that entry may exist
// and must be removed.
func (s *lease) enqueue(ctx context.Context, key string, mode mode) (*entry, error) {
	dir := s.layout.queue(key)
	e := &entry{member: s.newMember(dir), queue: dir}
	list := clientv3.OpGet(dir, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	// Putting a key that exists leaves its create revision, and so its place.
	t := txn{when: []clientv3.Cmp{absent(s.layout.gate())}, then: []clientv3.Op{e.put(s.label), list}}
	if mode == trying {
		t.when = append(t.when, absent(dir).WithPrefix())
		t.otherwise = []clientv3.Op{clientv3.OpGet(s.layout.gate(), clientv3.WithCountOnly()), list}
	}
	resp, _, err := s.commit(ctx, t)
	if err != nil {
		return e, err
	}
	if !resp.Succeeded && (mode == blocking || resp.Responses[0].GetResponseRange().Count > 0) {
		s.names.disclaim(e.name)
		return nil, fmt.Errorf("cluster: the etcd key %q exists, so these locks have moved to a layout that this release doesn't know; upgrade it", s.layout.gate())
	}
	queue := resp.Responses[1].GetResponseRange().Kvs
	i := slices.IndexFunc(queue, func(kv *mvccpb.KeyValue) bool { return string(kv.Key) == e.name })
	if i < 0 {
		s.names.disclaim(e.name)
		return nil, ErrBusy
	}
	// An earlier attempt's entry, even an earlier call's, is as good as a new one.
	e.created = queue[i].CreateRevision
	_, err = e.locate(queue, resp.Header.Revision)
	return e, err
}

func absent(name string) clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(name), "=", 0)
}

// locate finds e in the queue as it was at revision. It returns the entry just
// ahead, or else notes that e holds the key.
func (e *entry) locate(queue []*mvccpb.KeyValue, revision int64) (ahead *mvccpb.KeyValue, err error) {
	found := false
	for _, kv := range queue {
		switch {
		case kv.CreateRevision == e.created && string(kv.Key) == e.name:
			found = true
		case kv.CreateRevision < e.created && kv.CreateRevision > ahead.GetCreateRevision():
			ahead = kv
		}
	}
	if !found {
		return nil, e.lease.lose(errDeleted)
	}
	if ahead == nil {
		e.token, e.since = revision, time.Now()
		e.confirmed = e.since
		e.guard()
	}
	return ahead, nil
}

// look reads the queue. Unless e now holds the key, it returns the names whose
// deletion would be news.
func (e *entry) look(ctx context.Context) ([]string, error) {
	resp, err := e.lease.get(ctx, e.queue, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	if err != nil {
		return nil, err
	}
	ahead, err := e.locate(resp.Kvs, resp.Header.Revision)
	if ahead == nil {
		return nil, err
	}
	return []string{string(ahead.Key), e.name}, nil
}

// await waits until e holds the key, or ctx ends. Its reads are made with
// lagging, so that however briefly each caller waits, one of them learns that e
// holds the key, and the process's turn begins and so ends.
func (e *entry) await(ctx, lagging context.Context) error {
	return e.lease.watch(ctx, e.queue, func() ([]string, error) { return e.look(lagging) })
}

// guard ends the lease if e vanishes before unguard. Only a revocation or a
// deletion by hand does that while our own clock says that all is well.
func (e *entry) guard() {
	s, name := e.lease, e.name
	ctx, cancel := context.WithCancel(s.ctx)
	timer := time.AfterFunc(guardAfter, func() {
		if s.awaitDeletion(ctx, name) == nil && ctx.Err() == nil {
			s.end(errDeleted)
		}
	})
	e.unguard = func() {
		timer.Stop()
		cancel()
	}
}

// confirm asks etcd whether e still exists, and ends the lease if not.
func (e *entry) confirm(ctx context.Context) error {
	resp, err := e.lease.get(ctx, e.name, clientv3.WithCountOnly())
	if err != nil {
		return err
	}
	if resp.Count == 0 {
		return e.lease.lose(errDeleted)
	}
	e.confirmed = time.Now()
	return nil
}

// remove takes e out of the queue, and ends the lease if it had gone already. If
// ctx ends first, the removal goes on in the background.
func (e *entry) remove(ctx context.Context) {
	s := e.lease
	if e.holds() {
		e.unguard()
	}
	if s.err() != nil {
		return // e goes with the lease
	}
	deleted, repeated, err := e.discard(ctx)
	switch {
	case err != nil || deleted:
	case !repeated:
		s.end(errDeleted)
	default:
		// If the lease stands, it was an earlier attempt that deleted e.
		if exists, err := s.exists(ctx, s.id); err == nil && !exists {
			s.end(errRevoked)
		}
	}
}
