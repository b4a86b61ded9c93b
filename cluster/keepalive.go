package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
)

// run takes the lease through its life in etcd. The client's own KeepAlive won't
// do: it counts from a reply's arrival, so it can outlive the server's lease.
func (s *lease) run() {
	defer context.AfterFunc(s.client.Ctx(), func() { s.end(errShutDown) })()
	sent, err := s.grant()
	if err != nil {
		s.end(err)
		return
	}
	s.extend(sent)
	close(s.granted)
	// The first renewal is at once, so that its stream logs in while time is ample.
	for first := true; first || sleep(s.ctx, time.Until(sent.Add(s.ttl/4))); first = false {
		if sent, err = s.renew(); err != nil {
			break
		}
		s.extend(sent)
		if !first {
			s.sweep()
		}
	}
	s.awaitVacancy()
	if s.revokeErr = s.revoke(); s.revokeErr == nil {
		s.watches.awaitClose()
	}
}

func (s *lease) grant() (sent time.Time, err error) {
	limit := 4 * s.patience()
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	resp, err := request(ctx, &s.config, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) {
		sent = time.Now()
		return s.client.Grant(ctx, int64(s.ttl/time.Second))
	})
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("%w: no lease from %v in %v: %v", ErrUnreachable, s.client.Endpoints(), limit, err)
		}
		return sent, err
	}
	s.id, s.ttl = resp.ID, time.Duration(resp.TTL)*time.Second
	return sent, nil
}

// renew returns a time after which etcd started the lease's TTL afresh, or else why
// the lease has ended. A refusal doesn't end it: the lease is good until its
// deadline, and a permission or a password may be back by then.
func (s *lease) renew() (sent time.Time, err error) {
	for refused := false; s.ctx.Err() == nil; {
		sent, sound, err := s.renewOnce()
		s.noteRefusal(err)
		switch {
		case sound:
			return sent, nil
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
	return sent, s.err()
}

// A renewal doesn't go through Raft, so a deposed leader that doesn't know it yet
// will confirm one. A linearizable read in the same term shows that there was no
// other leader, and any later one starts every TTL afresh as it takes office.
func (s *lease) renewOnce() (sent time.Time, sound bool, err error) {
	term, err := request(s.ctx, &s.config, func(ctx context.Context) (uint64, error) {
		sent = time.Now()
		return s.keepAlive(ctx)
	})
	if err != nil {
		return sent, false, err
	}
	read, err := s.get(s.ctx, s.layout.gate(), clientv3.WithCountOnly())
	if err == nil && read.Header.RaftTerm != term {
		s.leaveMember()
		return sent, false, nil
	}
	return sent, err == nil, err
}

// leaveMember gives up the stream of renewals. A member answers in the term of the
// last entry that it applied, so one that is behind would spoil every renewal.
func (s *lease) leaveMember() {
	r := &s.renewals
	r.mu.Lock()
	if r.stream != nil {
		r.close()
		r.stream, r.failed = nil, nil
	}
	r.mu.Unlock()
	if rand.N(2) == 0 { // or each try may take as many turns as there are endpoints
		s.skipEndpoint()
	}
}

// renewals is the stream for a lease's renewals. The client's KeepAliveOnce opens
// one each time, and with a password, it logs in for each.
type renewals struct {
	mu     sync.Mutex // one request at a time, so a reply is to the last
	stream pb.Lease_LeaseKeepAliveClient
	close  context.CancelFunc
	failed error // why the last stream did
}

// keepAlive sends one renewal, and returns the Raft term of the reply.
func (s *lease) keepAlive(ctx context.Context) (term uint64, err error) {
	conn := s.client.ActiveConnection()
	if conn == nil { // the client of an embedded server calls it directly
		resp, err := s.client.KeepAliveOnce(ctx, s.id)
		if err != nil {
			return 0, err
		}
		return resp.RaftTerm, nil
	}

	r := &s.renewals
	r.mu.Lock()
	defer r.mu.Unlock()
	var streamCtx context.Context
	if r.stream == nil {
		streamCtx, r.close = context.WithCancel(s.ctx)
	}
	stop := context.AfterFunc(ctx, r.close)
	defer func() {
		if !stop() || err != nil {
			r.close()
			r.stream, r.failed = nil, err
		}
	}()
	if r.stream == nil {
		s.sidestep(r.failed)
		if r.stream, err = pb.NewLeaseClient(conn).LeaseKeepAlive(streamCtx, grpc.WaitForReady(true)); err != nil {
			return 0, rpctypes.Error(err)
		}
	}
	_ = r.stream.Send(&pb.LeaseKeepAliveRequest{ID: int64(s.id)}) // Recv says what went wrong
	resp, err := r.stream.Recv()
	switch {
	case err != nil:
		return 0, rpctypes.Error(err)
	case resp.TTL <= 0:
		return 0, rpctypes.ErrLeaseNotFound
	}
	return resp.Header.RaftTerm, nil
}

func (s *lease) revoke() error {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(s.client.Ctx()), 2*s.patience())
	defer cancel()
	_, err := request(ctx, &s.config, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) {
		return s.client.Revoke(ctx, s.id)
	})
	switch {
	case err == nil, errors.Is(err, rpctypes.ErrLeaseNotFound):
		return nil
	case s.client.Ctx().Err() != nil:
		return errors.New("cluster: the lease is left to expire, because the etcd client was closed first")
	case ctx.Err() != nil:
		return fmt.Errorf("%w: the lease is left to expire: %v", ErrUnreachable, err)
	}
	return err
}

// exists reports whether etcd still has the lease id, ours or another's.
func (s *lease) exists(ctx context.Context, id clientv3.LeaseID) (bool, error) {
	resp, err := request(ctx, &s.config, func(ctx context.Context) (*clientv3.LeaseTimeToLiveResponse, error) {
		return s.client.TimeToLive(ctx, id)
	})
	return err == nil && resp.TTL >= 0, err
}
