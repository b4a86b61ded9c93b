package cluster

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/metadata"
)

// A stream is one of the etcd client's gRPC streams for watches. The client gives
// no handle on them, so this type works by what its source does:
//
//   - Watches share a stream if their contexts have the same metadata. Ours is unique.
//   - It logs in whenever it opens one, and etcd goes on using that login's token
//     for new watches. So we keep one open, and replace it when any watch fails.
//   - It closes a stream when the last watch is cancelled, but misses that moment
//     for good if the watch was still being created, or resumed after a broken
//     connection. So we cancel none before it is created, and end on a fresh one.
type stream struct {
	lease    *lease
	ctx      context.Context // ends with the lease, or with why the stream failed
	fail     context.CancelCauseFunc
	opened   chan struct{}
	unused   chan struct{}  // closed once nobody will add to watching
	watching sync.WaitGroup // every watch but run's own
}

var (
	errSilent     = errors.New("the stream's member is silent, or behind the others")
	errWatchEnded = errors.New("a watch ended")

	streams atomic.Uint64
)

func (s *lease) newStream() *stream {
	st := &stream{lease: s, opened: make(chan struct{}), unused: make(chan struct{})}
	id := strconv.FormatUint(streams.Add(1), 10)
	st.ctx, st.fail = context.WithCancelCause(metadata.AppendToOutgoingContext(s.ctx, "synchronized-stream", id))
	return st
}

// run opens the stream, and closes it once it is unused.
func (st *stream) run() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		st.watch(ctx, st.lease.layout.sentinel(), func(resp clientv3.WatchResponse) {
			if resp.Created {
				close(st.opened)
			}
		})
	}()
	<-st.unused
	st.watching.Wait()
	select {
	case <-st.opened:
	case <-ended:
	}
	select {
	case <-st.opened:
		// The probe is needed even if our own watch has ended, since the others may have
		// been resuming.
		st.probe() // The client creates and resumes watches in order, so this waits for them.
		cancel()
		<-ended
	default:
	}
}

// watch calls f for the watch's creation, and for deletions of key, until ctx
// ends. If the watch ends first, the stream has failed.
func (st *stream) watch(ctx context.Context, key string, f func(clientv3.WatchResponse), opts ...clientv3.OpOption) {
	own, cancel := context.WithCancel(context.WithoutCancel(st.ctx))
	defer cancel()
	responses := st.lease.client.Watch(own, key, append(opts, clientv3.WithCreatedNotify(), clientv3.WithFilterPut())...)
	defer context.AfterFunc(ctx, cancel)()
	var err error
	for resp := range responses {
		err = resp.Err()
		if err == nil {
			f(resp)
		}
	}
	if ctx.Err() == nil {
		st.fail(cmp.Or(err, errWatchEnded))
	}
}

// probe creates a watch and cancels it. It returns the revision that the stream's
// member had reached.
func (st *stream) probe() (revision int64) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	st.watch(ctx, st.lease.layout.sentinel(), func(resp clientv3.WatchResponse) {
		revision = resp.Header.GetRevision()
		cancel()
	})
	return revision
}

// awaitOpen reports false if the stream has failed.
func (st *stream) awaitOpen(limit time.Duration) bool {
	select {
	case <-st.opened:
	case <-st.ctx.Done():
	case <-time.After(limit):
		st.fail(errSilent)
	}
	return st.ctx.Err() == nil
}

// supervise returns when the stream has failed. A watch that hears nothing can't
// tell a quiet key from a member that is stuck, so every half TTL the member must
// show that it has caught up with a read that was made before.
func (st *stream) supervise() {
	s := st.lease
	for {
		var floor int64
		if read, err := s.get(st.ctx, s.layout.sentinel(), clientv3.WithCountOnly()); err == nil {
			floor = read.Header.Revision
		}
		if !sleep(st.ctx, 2*s.patience()) {
			return
		}
		timeout := time.AfterFunc(s.patience(), func() { st.fail(errSilent) })
		st.watching.Go(func() {
			defer timeout.Stop()
			if st.probe() < floor {
				st.fail(errSilent)
			}
		})
	}
}
