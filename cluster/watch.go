package cluster

import (
	"context"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// watch calls look at once, and again whenever one of the names that it returned
// may have been deleted, until it returns none. They must start with prefix.
func (s *lease) watch(ctx context.Context, prefix string, look func() (names []string, err error)) error {
	ctx, cancel := s.following(ctx, 0)
	defer cancel()
	for {
		if done, err := s.watchAWhile(ctx, prefix, look); done {
			return err
		}
		if !sleep(ctx, retryPause) {
			return ctx.Err()
		}
	}
}

// watchAWhile gives up after a time, in case its member has fallen silent.
//
// It watches from the present and only then looks. So it needs no history, which
// may have been compacted, and which etcd replays only every 100 ms.
func (s *lease) watchAWhile(ctx context.Context, prefix string, look func() ([]string, error)) (done bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*s.patience())
	defer cancel()
	deletions := s.client.Watch(ctx, prefix, clientv3.WithPrefix(), clientv3.WithFilterPut())
	for {
		names, err := look()
		if err != nil || len(names) == 0 {
			return true, err
		}
		if !awaitAny(deletions, names) {
			return false, nil
		}
	}
}

// awaitAny reports false if the watch ends before an event for one of names.
func awaitAny(events clientv3.WatchChan, names []string) bool {
	for resp := range events {
		for _, event := range resp.Events {
			if slices.Contains(names, string(event.Kv.Key)) {
				return true
			}
		}
	}
	return false
}

// awaitDeletion waits until name is not in etcd.
func (s *lease) awaitDeletion(ctx context.Context, name string) error {
	ctx, cancel := s.following(ctx, 0)
	defer cancel()
	return s.watch(ctx, name, func() ([]string, error) {
		resp, err := s.get(ctx, name, clientv3.WithCountOnly())
		if err != nil || resp.Count == 0 {
			return nil, err
		}
		return []string{name}, nil
	})
}
