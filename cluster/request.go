package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const retryPause = 25 * time.Millisecond

// patience is how long one attempt at a request gets. The next may well go to
// another member.
func (s *lease) patience() time.Duration { return min(s.ttl/4, 5*time.Second) }

// request repeats attempt until etcd answers or refuses, or ctx ends. The client
// itself doesn't repeat a write that may have been carried out.
func request[T any](ctx context.Context, s *lease, attempt func(context.Context) (T, error)) (T, error) {
	for {
		// Not a deadline, which would reach the server and cost it a timer too.
		once, cancel := context.WithCancel(ctx)
		timeout := time.AfterFunc(s.patience(), cancel)
		resp, err := attempt(once)
		timeout.Stop()
		cancel()
		if err == nil {
			return resp, nil
		}
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			s.end(errRevoked)
		}
		if isRefusal(err) {
			return resp, fmt.Errorf("cluster: etcd refused: %w", err)
		}
		if !sleep(ctx, retryPause) {
			return resp, err
		}
	}
}

// isRefusal reports whether err is an answer that asking again won't change.
func isRefusal(err error) bool {
	code := status.Code(err)
	if known, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		code = known.Code()
	}
	switch code {
	case codes.InvalidArgument, codes.NotFound, codes.PermissionDenied, codes.Unauthenticated,
		codes.FailedPrecondition, codes.OutOfRange, codes.Unimplemented, codes.DataLoss:
		return true
	case codes.ResourceExhausted:
		return !errors.Is(err, rpctypes.ErrTooManyRequests)
	}
	return false
}

func (s *lease) get(ctx context.Context, key string, opts ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	return request(ctx, s, func(ctx context.Context) (*clientv3.GetResponse, error) {
		return s.client.Get(ctx, key, opts...)
	})
}

// A txn is a transaction that is safe to carry out twice.
type txn struct {
	when            []clientv3.Cmp
	then, otherwise []clientv3.Op
}

// commit also reports whether the reply may be to a repeat.
func (s *lease) commit(ctx context.Context, t txn) (resp *clientv3.TxnResponse, repeated bool, err error) {
	attempts := 0
	resp, err = request(ctx, s, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		attempts++
		return s.client.Txn(ctx).If(t.when...).Then(t.then...).Else(t.otherwise...).Commit()
	})
	return resp, attempts > 1, err
}

// following returns a context for requests, which ends with the lease or lag
// after ctx. It has none of ctx's values, so a caller's gRPC metadata stays out
// of etcd.
func (s *lease) following(ctx context.Context, lag time.Duration) (context.Context, context.CancelFunc) {
	follower, cancel := context.WithCancel(s.ctx)
	stop := context.AfterFunc(ctx, func() {
		sleep(follower, lag)
		cancel()
	})
	return follower, func() {
		stop()
		cancel()
	}
}

// explain returns what to tell the caller about err, the failure of work done for
// ctx with requests made under lagging, which follows it.
func (s *lease) explain(ctx, lagging context.Context, err error) error {
	// The lease's end may end the other two, so it is read last.
	gaveUp, ctxErr, lost := lagging.Err() != nil, ctx.Err(), s.err()
	switch {
	case lost != nil:
		return lost
	case gaveUp:
		return unanswered(ctxErr)
	}
	return cmp.Or(ctxErr, err)
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
