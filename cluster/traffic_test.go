package cluster_test

import (
	"cmp"
	"context"
	"errors"
	"path"
	"sync"
	"sync/atomic"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// traffic counts a client's requests, and interferes with its streams.
type traffic struct {
	counts  sync.Map     // of *atomic.Int64
	streams atomic.Int64 // open now

	refuseWatches atomic.Bool
	holdCreates   atomic.Pointer[chan struct{}] // news of a new watch waits for it
	withhold      atomic.Pointer[chan create]   // requests for a watch go here, unsent
	newest        atomic.Pointer[watchStream]

	swallow    atomic.Int64 // how many more requests and renewals get no answer
	swallowed  atomic.Int64 // how many of those their callers still wait for
	renewalTTL atomic.Int64 // if not 0, the seconds that every renewal is answered with

	lagRenewals atomic.Bool            // the connection of the next renewal falls a term behind
	lagging     atomic.Pointer[string] // its local address
}

// calls returns how many calls of a method have returned. It also counts "create"
// for a watch asked for, "held" for one that holdCreates held, and the refusals
// "stale" and "full".
func (t *traffic) calls(what string) int { return int(t.counter(what).Load()) }

func (t *traffic) counter(what string) *atomic.Int64 {
	n, _ := t.counts.LoadOrStore(what, new(atomic.Int64))
	return n.(*atomic.Int64)
}

func (t *traffic) count(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if err := t.silence(ctx); err != nil {
		return err
	}
	err := invoke(ctx, method, req, reply, cc, opts...)
	t.counter(path.Base(method)).Add(1)
	if errors.Is(err, rpctypes.ErrGRPCAuthOldRevision) {
		t.counter("stale").Add(1)
	} else if errors.Is(err, rpctypes.ErrGRPCNoSpace) {
		t.counter("full").Add(1)
	}
	return err
}

// silence plays a frozen member if a request is still to be swallowed: it waits until ctx ends.
func (t *traffic) silence(ctx context.Context) error {
	for n := t.swallow.Load(); n > 0; n = t.swallow.Load() {
		if t.swallow.CompareAndSwap(n, n-1) {
			t.swallowed.Add(1)
			defer t.swallowed.Add(-1)
			<-ctx.Done()
			return status.FromContextError(ctx.Err()).Err()
		}
	}
	return nil
}

func (t *traffic) open(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	watch := path.Base(method) == "Watch"
	if watch && t.refuseWatches.Load() {
		return nil, rpctypes.ErrGRPCPermissionDenied
	}
	stream, err := open(ctx, desc, cc, method, opts...)
	if err != nil {
		return nil, err
	}
	t.streams.Add(1)
	context.AfterFunc(stream.Context(), func() { t.streams.Add(-1) })
	if !watch {
		return renewalStream{stream, t}, nil
	}
	s := &watchStream{ClientStream: stream, traffic: t}
	t.newest.Store(s)
	return s, nil
}

// stall makes the newest watch stream deliver nothing until resume.
func (t *traffic) stall() (resume func()) {
	s := t.newest.Load()
	s.stalled.Lock()
	return s.stalled.Unlock
}

type watchStream struct {
	grpc.ClientStream
	traffic  *traffic
	stalled  sync.RWMutex
	withhold atomic.Pointer[chan create] // as traffic's, for this stream alone
}

// A create is a request for a watch.
type create struct {
	key  string
	send func() error
}

func (s *watchStream) SendMsg(m any) error {
	send := func() error { return s.ClientStream.SendMsg(m) }
	if r := m.(*pb.WatchRequest).GetCreateRequest(); r != nil {
		s.traffic.counter("create").Add(1)
		if c := cmp.Or(s.withhold.Load(), s.traffic.withhold.Load()); c != nil {
			*c <- create{string(r.Key), send}
			return nil
		}
	}
	return send()
}

func (s *watchStream) RecvMsg(m any) error {
	err := s.ClientStream.RecvMsg(m)
	if gate := s.traffic.holdCreates.Load(); gate != nil && m.(*pb.WatchResponse).Created {
		s.traffic.counter("held").Add(1)
		<-*gate
	}
	s.stalled.RLock()
	defer s.stalled.RUnlock()
	return err
}

type renewalStream struct {
	grpc.ClientStream
	traffic *traffic
}

func (s renewalStream) SendMsg(m any) error {
	if err := s.traffic.silence(s.Context()); err != nil {
		return err
	}
	return s.ClientStream.SendMsg(m)
}

func (s renewalStream) RecvMsg(m any) error {
	if err := s.ClientStream.RecvMsg(m); err != nil {
		return err
	}
	if seconds := s.traffic.renewalTTL.Load(); seconds != 0 {
		m.(*pb.LeaseKeepAliveResponse).TTL = seconds
	}
	p, _ := peer.FromContext(s.Context())
	conn := p.LocalAddr.String()
	if s.traffic.lagRenewals.Swap(false) {
		s.traffic.lagging.Store(&conn)
	}
	if lagging := s.traffic.lagging.Load(); lagging != nil && *lagging == conn {
		m.(*pb.LeaseKeepAliveResponse).Header.RaftTerm--
	}
	return nil
}
