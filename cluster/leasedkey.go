package cluster

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A leasedKey is what entries and waiters have in common: a key in etcd that is attached to
// our lease, under a claimed name.
type leasedKey struct {
	lease   *lease
	name    string
	mark    string // for a reader's entry, the name of the mark that is put and deleted with it
	created int64  // its create revision; 0 if it isn't known to exist
}

func (s *lease) newLeasedKey(dir string, reading bool) leasedKey {
	k := leasedKey{lease: s, name: s.names.claim(dir, s.id, reading)}
	if reading {
		k.mark = s.layout.markOf(k.name)
	}
	return k
}

// stands returns a condition that is true while k exists, and false for a later key of the
// same name.
func (k leasedKey) stands() clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(k.name), "=", k.created)
}

func (k leasedKey) put(value string) clientv3.Op {
	return clientv3.OpPut(k.name, value, clientv3.WithLease(k.lease.id))
}

func (k leasedKey) deletion() []clientv3.Op {
	if k.mark == "" {
		return []clientv3.Op{clientv3.OpDelete(k.name)}
	}
	return []clientv3.Op{clientv3.OpDelete(k.name), clientv3.OpDelete(k.mark)}
}

// discard deletes k and gives up its name. If ctx ends first, or an alarm is in
// the way, the deletion goes on in the background.
func (k leasedKey) discard(ctx context.Context) (deleted, repeated bool, err error) {
	s := k.lease
	deleted, repeated, err = k.delete(ctx)
	if err != nil || k.created == 0 {
		s.names.retireAll()
	}
	s.names.disclaim(k.name)
	if err != nil && s.err() == nil {
		go s.despiteAlarms(s.ctx, func() error {
			_, _, err := k.delete(s.ctx)
			return err
		})
	}
	return deleted, repeated, err
}

// delete deletes k. If etcd refuses for good, delete ends the lease, which is the only other
// way to be rid of k.
func (k leasedKey) delete(ctx context.Context) (deleted, repeated bool, err error) {
	t := txn{then: k.deletion()}
	if k.created != 0 {
		t.when = []clientv3.Cmp{k.stands()}
	}
	resp, repeated, err := k.lease.commit(ctx, t)
	if isRefusal(err) && !isAlarm(err) {
		k.lease.end(fmt.Errorf("%w: releasing a key: %v", ErrLost, err))
	}
	return err == nil && resp.Succeeded, repeated, err
}
