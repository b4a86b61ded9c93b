package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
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
	for sleep(s.ctx, time.Until(sent.Add(s.ttl/4))) {
		if sent, err = s.renew(); err != nil {
			s.end(fmt.Errorf("%w: renewing the lease: %v", ErrLost, err))
			break
		}
		s.extend(sent)
		s.sweep()
	}
	s.awaitVacancy()
	s.revokeErr = s.revoke()
}

func (s *lease) grant() (sent time.Time, err error) {
	limit := 4 * s.patience()
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	resp, err := request(ctx, s, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) {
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

// renew returns a time after which etcd started the lease's TTL afresh.
//
// A renewal doesn't go through Raft, so a deposed leader that doesn't know it yet
// will confirm one. A linearizable read in the same term shows that there was no
// other leader, and any later one starts every TTL afresh as it takes office.
func (s *lease) renew() (sent time.Time, err error) {
	for {
		renewal, err := request(s.ctx, s, func(ctx context.Context) (*clientv3.LeaseKeepAliveResponse, error) {
			sent = time.Now()
			return s.client.KeepAliveOnce(ctx, s.id)
		})
		if err != nil {
			return sent, err
		}
		read, err := s.get(s.ctx, s.layout.gate(), clientv3.WithCountOnly())
		if err != nil || read.Header.RaftTerm == renewal.RaftTerm {
			return sent, err
		}
		sleep(s.ctx, retryPause)
	}
}

func (s *lease) revoke() error {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(s.client.Ctx()), 2*s.patience())
	defer cancel()
	_, err := request(ctx, s, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) {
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
	resp, err := request(ctx, s, func(ctx context.Context) (*clientv3.LeaseTimeToLiveResponse, error) {
		return s.client.TimeToLive(ctx, id)
	})
	return err == nil && resp.TTL >= 0, err
}
