package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// This file refuses the servers on which a lease could end before we know.

// keepsLeases reports whether a version of etcd has the fix for etcd-io/etcd#15247.
// Without it, a leader whose disk has stalled revokes leases as it wakes, though its
// successor has renewed them.
func keepsLeases(version string) bool {
	v := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
		return false
	}
	return slices.Compare(v, []int{3, 5, 13}) >= 0 || v[0] == 3 && v[1] == 4 && v[2] >= 31
}

// checkVersion waits for endpoint's version, and returns an error unless it will do.
func (c *config) checkVersion(ctx context.Context, endpoint string) error {
	// Further attempts help only where a load balancer is at the endpoint.
	answer, _, err := hedge(ctx, c, slowing(c.pollPause(), time.Hour), func(ctx context.Context) (*clientv3.StatusResponse, error) {
		return c.client.Status(ctx, endpoint)
	})
	switch {
	case isRefusal(err) && status.Code(err) != codes.Unimplemented:
		return nil // Some versions tell only root, or only a user. All of those have the fix.
	case err != nil:
		return err
	case !keepsLeases(answer.Version):
		return fmt.Errorf("cluster: the server at %q is etcd %.32q, which can free a lock that is still held; upgrade it to 3.5.13 or later, or 3.4.31 or a later 3.4",
			endpoint, answer.Version)
	}
	return nil
}

// checkVersions asks every endpoint, since any member may come to lead. It waits for
// the first answer until ctx ends, and for the others only briefly, since a member may
// be down. The caller runs the function that it returns once the lease is in use. That
// waits for the rest, and ends the lease if one of them won't do.
func (s *lease) checkVersions(ctx context.Context) (awaitRest func(), err error) {
	endpoints := s.client.Endpoints() // An embedded server has none, and is as new as our go.mod.
	verdicts, c := make(chan error, len(endpoints)), s.config
	for _, endpoint := range endpoints {
		go func() { verdicts <- c.checkVersion(s.ctx, endpoint) }()
	}
	pending := len(endpoints)
	awaitRest = func() {
		for range pending {
			if err := <-verdicts; err != nil {
				s.end(fmt.Errorf("%w: %w", ErrLost, err))
			}
		}
	}
	var enough <-chan time.Time
	for ; pending > 0; pending-- {
		select {
		case err := <-verdicts:
			if err != nil {
				return nil, err
			}
			enough = time.After(s.pollPause() / 2)
		case <-enough:
			return awaitRest, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return awaitRest, nil
}

// checkRenewal returns an error if the new lease can't be renewed. etcd's gRPC proxy
// passes renewals on without the client's login, and a server that checks them refuses.
// The proxy then says nothing for some seconds, and at last gives the time that is left
// as if it were a renewal.
//
// The check also opens the stream of renewals, which logs in, while time is ample.
func (s *lease) checkRenewal() error {
	if s.client.Username == "" && s.client.Token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, 2*s.patience())
	defer cancel()
	r, err := request(ctx, &s.config, s.keepAlive)
	// The proxy passes on no refusal. One may be for a stale login, which renew deals with.
	if err == nil && r.ttl == s.ttl || isRefusal(err) && !errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return errNotRenewed
}
