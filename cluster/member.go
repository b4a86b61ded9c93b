package cluster

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A member is one of our keys in a queue or a wait set, under a claimed name.
type member struct {
	lease   *lease
	name    string
	mark    string // of a reader's entry; it is put and deleted with it
	created int64  // its create revision; 0 if it isn't known to exist
}

func (s *lease) newMember(dir string, reading bool) member {
	m := member{lease: s, name: s.names.claim(dir, s.id, reading)}
	if reading {
		m.mark = s.layout.markOf(m.name)
	}
	return m
}

// stands is true in etcd while m exists, and not for a later key of its name.
func (m member) stands() clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(m.name), "=", m.created)
}

func (m member) put(value string) clientv3.Op {
	return clientv3.OpPut(m.name, value, clientv3.WithLease(m.lease.id))
}

func (m member) deletion() []clientv3.Op {
	if m.mark == "" {
		return []clientv3.Op{clientv3.OpDelete(m.name)}
	}
	return []clientv3.Op{clientv3.OpDelete(m.name), clientv3.OpDelete(m.mark)}
}

// discard deletes m and gives up its name. If ctx ends first, or an alarm is in
// the way, the deletion goes on in the background.
func (m member) discard(ctx context.Context) (deleted, repeated bool, err error) {
	s := m.lease
	deleted, repeated, err = m.delete(ctx)
	if err != nil || m.created == 0 {
		s.names.retireAll()
	}
	s.names.disclaim(m.name)
	if err != nil && s.err() == nil {
		go s.despiteAlarms(s.ctx, func() error {
			_, _, err := m.delete(s.ctx)
			return err
		})
	}
	return deleted, repeated, err
}

// delete ends the lease if etcd refuses for good, as the only other way to be rid of m.
func (m member) delete(ctx context.Context) (deleted, repeated bool, err error) {
	t := txn{then: m.deletion()}
	if m.created != 0 {
		t.when = []clientv3.Cmp{m.stands()}
	}
	resp, repeated, err := m.lease.commit(ctx, t)
	if isRefusal(err) && !isAlarm(err) {
		m.lease.end(fmt.Errorf("%w: releasing a key: %v", ErrLost, err))
	}
	return err == nil && resp.Succeeded, repeated, err
}
