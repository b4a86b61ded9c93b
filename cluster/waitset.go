package cluster

import (
	"cmp"
	"context"
	"slices"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// A waiter is a place in a key's wait set in etcd:
//
//	version 1     waiting
//	version > 1   withdrawn; its owner deletes it once it holds the key again
//	deleted       notified, or gone with its lease
//
// A wait set gains a waiter only as an entry is removed. So while one entry holds
// the key, a waiter that vanishes though its lease stands was deleted by that
// entry's process, which is how a repeated notification knows its own work.
type waiter struct{ leasedKey }

// becomeWaiter swaps e, which holds its key, for a new waiter in one step. If etcd
// refuses and e is sure to stay, it reports that e is kept. After any other error,
// either of the two may exist.
func (e *entry) becomeWaiter(waitSet string) (w waiter, kept bool, err error) {
	s := e.lease
	w = waiter{s.newLeasedKey(waitSet, false)}
	e.unguard()
	find := clientv3.OpGet(w.name)
	resp, repeated, err := s.commit(s.ctx, txn{
		when:      []clientv3.Cmp{e.stands()},
		then:      []clientv3.Op{w.put(s.label), clientv3.OpDelete(e.name), find},
		otherwise: []clientv3.Op{find},
	})
	kept = hadNoEffect(err, repeated)
	if isRefusal(err) && !kept {
		// See whether it was carried out. If not, an earlier attempt still could be.
		var readErr error
		resp, _, readErr = s.commit(s.ctx, txn{when: []clientv3.Cmp{e.stands()}, then: []clientv3.Op{find}, otherwise: []clientv3.Op{find}})
		kept = readErr == nil && resp.Succeeded && !repeated
		if readErr == nil && !resp.Succeeded {
			err, repeated = nil, true
		}
	}
	if kept {
		s.names.disclaim(w.name)
		e.guard()
	}
	if err != nil {
		return w, kept, err
	}
	s.names.disclaim(e.name)
	if found := resp.Responses[len(resp.Responses)-1].GetResponseRange().Kvs; len(found) > 0 {
		w.created = found[0].CreateRevision
	} else if !repeated {
		return w, false, s.lose(errDeleted)
	}
	// Otherwise w was made and notified before the repeat; or else the lease is
	// gone, and taking the key back will fail.
	return w, false, nil
}

// await waits until w is deleted, or withdraws it when ctx ends. etcd decides
// which came first.
func (w waiter) await(ctx context.Context) (notified bool, err error) {
	s := w.lease
	if w.created == 0 {
		return true, nil
	}
	err = s.awaitDeletion(ctx, w.name)
	if err == nil || ctx.Err() == nil {
		return err == nil, err
	}
	resp, _, err := s.commit(s.ctx, txn{when: []clientv3.Cmp{w.stands()}, then: []clientv3.Op{w.put("withdrawn")}})
	return err == nil && !resp.Succeeded, err
}

// finish ends a wait, once e holds the key.
func (w waiter) finish(e *entry, notified bool) error {
	s := w.lease
	if !notified {
		_, _, _ = w.discard(s.ctx) // Nobody notifies a withdrawn waiter, so a late deletion does no harm.
		return nil
	}
	s.names.disclaim(w.name)
	// If e was passed to us, nothing has shown yet that w didn't go with the lease.
	_, err := e.confirm(s.ctx)
	return err
}

// notifyOne deletes the oldest waiter that is still waiting, if any.
func (e *entry) notifyOne(ctx context.Context, waitSet string) error {
	s := e.lease
	for {
		list, err := e.whileHeld(ctx, clientv3.OpGet(waitSet, clientv3.WithPrefix()))
		if err != nil {
			return err
		}
		waiting := slices.DeleteFunc(list.Responses[0].GetResponseRange().Kvs,
			func(kv *mvccpb.KeyValue) bool { return kv.Version != 1 })
		if len(waiting) == 0 {
			return nil
		}
		oldest := slices.MinFunc(waiting,
			func(a, b *mvccpb.KeyValue) int { return cmp.Compare(a.CreateRevision, b.CreateRevision) })

		name := string(oldest.Key)
		resp, err := e.whileHeld(ctx, clientv3.OpTxn(
			[]clientv3.Cmp{clientv3.Compare(clientv3.ModRevision(name), "=", oldest.CreateRevision)},
			[]clientv3.Op{clientv3.OpDelete(name)},
			[]clientv3.Op{clientv3.OpGet(name, clientv3.WithCountOnly())}))
		if err != nil {
			return err
		}
		result := resp.Responses[0].GetResponseTxn()
		if result.Succeeded {
			return nil
		}
		if result.Responses[0].GetResponseRange().Count == 0 {
			if ours, err := s.exists(ctx, clientv3.LeaseID(oldest.Lease)); ours || err != nil {
				return err
			}
		}
		// It withdrew or died, so the notification is the next one's.
	}
}

func (e *entry) notifyAll(ctx context.Context, waitSet string) error {
	_, err := e.whileHeld(ctx, clientv3.OpDelete(waitSet, clientv3.WithPrefix()))
	return err
}

// whileHeld carries out op if e exists, and ends the lease if it doesn't.
func (e *entry) whileHeld(ctx context.Context, op clientv3.Op) (*clientv3.TxnResponse, error) {
	resp, _, err := e.lease.commit(ctx, txn{when: []clientv3.Cmp{e.stands()}, then: []clientv3.Op{op}})
	if err == nil && !resp.Succeeded {
		err = e.lease.lose(errDeleted)
	}
	return resp, err
}
