package cluster

import (
	"cmp"
	"context"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// A queue is a key's entries in etcd, as they were at one revision.
type queue struct {
	revision int64
	entries  []*mvccpb.KeyValue // oldest first
	reading  map[string]bool    // by name; empty if the marks weren't read
}

// listQueue returns the reads that newQueue needs. A writer needs no marks, since
// every entry is in its way.
func (y layout) listQueue(key string, marks bool, opts ...clientv3.OpOption) []clientv3.Op {
	dir := y.queue(key)
	ops := []clientv3.Op{clientv3.OpGet(dir, append(opts, clientv3.WithPrefix())...)}
	if marks {
		ops = append(ops, clientv3.OpGet(y.markOf(dir), clientv3.WithPrefix(), clientv3.WithKeysOnly()))
	}
	return ops
}

func (y layout) newQueue(revision int64, lists []*pb.ResponseOp) queue {
	q := queue{revision: revision, entries: lists[0].GetResponseRange().Kvs}
	slices.SortFunc(q.entries, func(a, b *mvccpb.KeyValue) int { return cmp.Compare(a.CreateRevision, b.CreateRevision) })
	if len(lists) > 1 {
		q.reading = make(map[string]bool)
		for _, mark := range lists[1].GetResponseRange().Kvs {
			q.reading[y.entryOf(string(mark.Key))] = true
		}
	}
	return q
}

func (c *config) readQueue(ctx context.Context, key string, marks bool) (queue, error) {
	resp, _, err := c.commit(ctx, txn{then: c.layout.listQueue(key, marks)})
	if err != nil {
		return queue{}, err
	}
	return c.layout.newQueue(resp.Header.Revision, resp.Responses), nil
}

func (q queue) index(name string) int {
	return slices.IndexFunc(q.entries, func(kv *mvccpb.KeyValue) bool { return string(kv.Key) == name })
}

func (q queue) writes(kv *mvccpb.KeyValue) bool { return !q.reading[string(kv.Key)] }

// writerBehind reports whether a writer queued after the entry at i.
func (q queue) writerBehind(i int) bool { return slices.ContainsFunc(q.entries[i+1:], q.writes) }

// holders returns the entries that hold the key: the oldest, or if that is a
// reader's, all up to the first writer's.
func (q queue) holders() []*mvccpb.KeyValue {
	if i := slices.IndexFunc(q.entries, q.writes); i >= 0 {
		return q.entries[:max(i, 1)]
	}
	return q.entries
}

// describe says who is in the way of those behind ahead, in words that stay true
// for as long as ahead exists.
func (q queue) describe(ahead *mvccpb.KeyValue) string {
	if ahead == q.entries[0] {
		return "another process: " + string(ahead.Value)
	}
	return "another process; queued behind " + string(ahead.Value)
}
