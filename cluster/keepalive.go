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
	last, awaitVersions, err := s.start()
	if err != nil {
		s.end(err) // If etcd has granted it, it has no keys, and is left to expire.
		return
	}
	s.extend(last)
	close(s.granted)
	go awaitVersions()
	go s.keepSweeping()
	for sleep(s.ctx, time.Until(last.sent.Add(last.ttl/4))) {
		last, err = s.renew()
		if err != nil {
			break
		}
		s.extend(last)
	}
	s.awaitVacancy()
	s.revokeErr = s.revoke()
	if s.revokeErr == nil {
		s.watches.awaitClose()
	}
}

// start checks that the servers are new enough, and then asks for the lease. awaitVersions
// finishes that check: see checkVersions.
func (s *lease) start() (grant renewal, awaitVersions func(), err error) {
	limit := 4 * s.patience()
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	awaitVersions, err = s.checkVersions(ctx)
	if err == nil {
		grant, err = s.grant(ctx)
	}
	switch {
	case err == nil:
		err = s.checkRenewal()
	case ctx.Err() != nil:
		err = fmt.Errorf("%w: no lease from %v in %v: %v", ErrUnreachable, s.client.Endpoints(), limit, err)
	}
	return grant, awaitVersions, err
}

// grant asks etcd for the lease. A repeated attempt may be granted another, which has no
// keys and is left to expire.
func (s *lease) grant(ctx context.Context) (renewal, error) {
	type granted struct {
		*clientv3.LeaseGrantResponse
		sent time.Time
	}
	seconds := int64(s.ttl / time.Second)
	g, err := request(ctx, &s.config, func(ctx context.Context) (granted, error) {
		sent := time.Now()
		resp, err := s.client.Grant(ctx, seconds)
		return granted{resp, sent}, err
	})
	if err != nil {
		return renewal{}, err
	}
	s.id, s.ttl = g.ID, time.Duration(g.TTL)*time.Second
	return renewal{sent: g.sent, ttl: s.ttl}, nil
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
