package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// An entry is a place of the process's in a key's queue in etcd. A writer's holds
// the key once it is the oldest, and a reader's once no writer's is older.
//
// One goroutine at a time uses a writer's entry. Readers share theirs: the one at
// the front of the line uses the field open, and the one that holds the share's looker
// sets the other fields.
type entry struct {
	leasedKey
	demand
	dir  string
	open time.Time // for a reader's entry: at some time after this, no writer was behind it

	// These fields are set once the entry holds the key.
	token     int64     // a revision at which it held the key
	spent     bool      // a writing section has seen that token
	since     time.Time // when it came to hold the key
	confirmed time.Time // when etcd last said that it exists
	sections  int       // the number of sections that it has served
	unguard   func()
}

func (e *entry) holds() bool { return e.token != 0 }

// enqueue puts a new entry at the back of a key's queue, or when trying, into an
// empty one only. If it returns an entry beside an error, that entry may exist
// and must be removed.
func (s *lease) enqueue(ctx context.Context, c demand, mode mode) (*entry, error) {
	dir := s.layout.queue(c.key)
	e := &entry{leasedKey: s.newLeasedKey(dir, c.reading), demand: c, dir: dir}
	list := s.layout.listQueue(c.key, c.reading, clientv3.WithKeysOnly())
	// Putting a key that exists leaves its create revision, and so its place.
	t := txn{when: []clientv3.Cmp{absent(s.layout.sentinel())}, then: []clientv3.Op{e.put(s.label)}}
	if c.reading {
		t.then = append(t.then, clientv3.OpPut(e.mark, "", clientv3.WithLease(s.id)))
	}
	t.then = append(t.then, list...)
	if mode == trying {
		t.when = append(t.when, absent(dir).WithPrefix())
		t.otherwise = append([]clientv3.Op{clientv3.OpGet(s.layout.sentinel(), clientv3.WithCountOnly())}, list...)
	}
	sent := time.Now()
	resp, repeated, err := s.commit(ctx, t)
	if repeated || err != nil && !isRefusal(err) {
		s.latePut.ring()
	}
	switch {
	case hadNoEffect(err, repeated):
		s.names.disclaim(e.name)
		return nil, err
	case err != nil:
		return e, err
	case !resp.Succeeded && (mode == blocking || resp.Responses[0].GetResponseRange().Count > 0):
		s.names.disclaim(e.name)
		return nil, fmt.Errorf("cluster: the etcd key %q exists, so these locks have moved to a layout that this release doesn't know; upgrade it", s.layout.sentinel())
	}
	q := s.layout.newQueue(resp.Header.Revision, resp.Responses[len(resp.Responses)-len(list):])
	i := q.index(e.name)
	if i < 0 {
		s.names.disclaim(e.name)
		return nil, ErrBusy
	}
	// An earlier attempt's entry, even an earlier call's, is as good as a new one.
	e.created = q.entries[i].CreateRevision
	if c.reading && !q.writerBehind(i) {
		e.open = sent
	}
	_, err = e.locate(q)
	return e, err
}

func absent(name string) clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(name), "=", 0)
}

// find returns e's index in q, and ends the lease if it has none.
func (e *entry) find(q queue) (int, error) {
	i := q.index(e.name)
	if i < 0 || q.entries[i].CreateRevision != e.created {
		return 0, e.lease.lose(errDeleted)
	}
	return i, nil
}

// locate returns the nearest entry that is in e's way, or else notes that e holds
// the key.
func (e *entry) locate(q queue) (ahead *mvccpb.KeyValue, err error) {
	i, err := e.find(q)
	if err != nil {
		return nil, err
	}
	for _, kv := range slices.Backward(q.entries[:i]) {
		if !e.reading || q.writes(kv) {
			return kv, nil
		}
	}
	e.token, e.since = q.revision, time.Now()
	e.confirmed = e.since
	e.guard()
	return nil, nil
}

// reopen asks etcd whether e, a reader's, still has no writer behind it.
func (e *entry) reopen(ctx context.Context) (bool, error) {
	sent := time.Now()
	q, err := e.lease.readQueue(ctx, e.key, true)
	if err != nil {
		return false, err
	}
	i, err := e.find(q)
	if err != nil || q.writerBehind(i) {
		return false, err
	}
	e.open = sent
	return true, nil
}

// confirm returns a recent revision at which e existed, or else ends the lease.
func (e *entry) confirm(ctx context.Context) (revision int64, err error) {
	resp, err := e.lease.get(ctx, e.name, clientv3.WithKeysOnly())
	switch {
	case err != nil:
		return 0, err
	case len(resp.Kvs) == 0 || resp.Kvs[0].CreateRevision != e.created:
		return 0, e.lease.lose(errDeleted)
	}
	return resp.Header.Revision, nil
}

// remove takes e out of the queue, and ends the lease if it had gone already. If
// ctx ends first, the removal goes on in the background.
func (e *entry) remove(ctx context.Context) {
	s := e.lease
	if e.holds() {
		e.unguard()
	}
	if s.err() != nil {
		return // etcd deletes e with the lease.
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
