package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
)

// A renewal is etcd's word that the lease lasts for ttl from some time after sent.
// A grant is the first.
type renewal struct {
	sent time.Time
	ttl  time.Duration
	term uint64 // the Raft term, as the member that answered knew it
}

// renew returns a renewal, or else why the lease has ended. A refusal doesn't end it:
// the lease is good until its deadline, and a permission or a password may be back by then.
func (s *lease) renew() (renewal, error) {
	for refused := false; s.ctx.Err() == nil; {
		r, sound, err := s.renewOnce()
		s.noteRefusal(err)
		switch {
		case sound:
			return r, nil
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			s.end(errRevoked)
		case isRefusal(err) && refused:
			sleep(s.ctx, s.pollPause())
		default:
			// A first refusal may only be of the stream's token, and the next stream logs in.
			refused = isRefusal(err)
			sleep(s.ctx, retryPause)
		}
	}
	return renewal{}, s.err()
}

// renewOnce asks for one renewal. sound says that it can be trusted.
//
// A renewal doesn't go through Raft, so a deposed leader that doesn't know it yet
// will confirm one. A linearizable read in the same term shows that there was no
// other leader, and any later one starts every TTL afresh as it takes office.
func (s *lease) renewOnce() (r renewal, sound bool, err error) {
	r, _, err = hedge(s.ctx, &s.config, s.urgently, s.keepAlive)
	if err != nil {
		return r, false, err
	}
	read, _, err := hedge(s.ctx, &s.config, s.urgently, func(ctx context.Context) (*clientv3.GetResponse, error) {
		return s.client.Get(ctx, s.layout.sentinel(), clientv3.WithCountOnly())
	})
	if err == nil && read.Header.RaftTerm != r.term {
		s.leaveMember()
		return r, false, nil
	}
	return r, err == nil, err
}

// urgently is the pace of a renewal, which quickens as the deadline nears. With the
// default TTL it makes five attempts in the first two seconds, and about forty in all.
func (s *lease) urgently(int) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(max(time.Until(s.deadline)/10, retryPause), s.patience())
}

// leaveMember gives up the stream of renewals. A member answers in the term of the
// last entry that it applied, so one that is behind would spoil every renewal.
func (s *lease) leaveMember() {
	if stream, _ := s.renewals.take(); stream != nil {
		stream.close()
	}
	// The client takes its endpoints in turn. If each try made as many requests as there are
	// endpoints, every new stream would meet the same member, so a turn is skipped at random.
	if rand.N(2) == 0 {
		go s.skipEndpoint()
	}
}

// renewals keeps a stream from one renewal to the next, and so keeps to a member that
// answers. The client's KeepAliveOnce opens one each time, and with a password, it
// logs in for each.
type renewals struct {
	mu     sync.Mutex
	idle   *renewalStream
	failed error // why the last stream failed, if it did
}

// A renewalStream carries one request at a time, so a reply is to the last.
type renewalStream struct {
	pb.Lease_LeaseKeepAliveClient // nil until it is opened
	ctx                           context.Context
	close                         context.CancelFunc
}

// take returns the idle stream, or else why the last one failed.
func (r *renewals) take() (stream *renewalStream, failed error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stream, r.idle = r.idle, nil
	return stream, r.failed
}

// put keeps stream for the next renewal, unless it has failed or another is kept.
func (r *renewals) put(stream *renewalStream, failed error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failed = failed
	if failed == nil && r.idle == nil {
		r.idle = stream
	} else {
		stream.close()
	}
}

// keepAlive makes one attempt at a renewal.
func (s *lease) keepAlive(ctx context.Context) (renewal, error) {
	if s.client.ActiveConnection() == nil { // The client of an embedded server has no connection.
		sent := time.Now()
		resp, err := s.client.KeepAliveOnce(ctx, s.id)
		if err != nil {
			return renewal{}, err
		}
		return s.newRenewal(sent, resp.TTL, resp.ResponseHeader)
	}
	stream, failed := s.renewals.take()
	if stream == nil {
		stream = new(renewalStream)
		stream.ctx, stream.close = context.WithCancel(s.ctx)
		s.sidestep(failed)
	}
	stop := context.AfterFunc(ctx, stream.close)
	r, err := s.exchange(stream)
	if stop() {
		s.renewals.put(stream, err)
	}
	return r, err
}

// exchange opens stream if need be, and renews the lease on it.
func (s *lease) exchange(stream *renewalStream) (_ renewal, err error) {
	if stream.Lease_LeaseKeepAliveClient == nil {
		leases := pb.NewLeaseClient(s.client.ActiveConnection())
		stream.Lease_LeaseKeepAliveClient, err = leases.LeaseKeepAlive(stream.ctx, grpc.WaitForReady(true))
		if err != nil {
			return renewal{}, rpctypes.Error(err)
		}
	}
	sent := time.Now()
	_ = stream.Send(&pb.LeaseKeepAliveRequest{ID: int64(s.id)}) // If this fails, Recv says why.
	resp, err := stream.Recv()
	if err != nil {
		return renewal{}, rpctypes.Error(err)
	}
	return s.newRenewal(sent, resp.TTL, resp.Header)
}

// newRenewal makes a renewal from etcd's answer. It goes by the seconds in that answer, which
// may be fewer than etcd first granted.
func (s *lease) newRenewal(sent time.Time, seconds int64, header *pb.ResponseHeader) (renewal, error) {
	if seconds <= 0 {
		return renewal{}, rpctypes.ErrLeaseNotFound
	}
	return renewal{sent, min(time.Duration(seconds)*time.Second, s.ttl), header.GetRaftTerm()}, nil
}
