package cluster

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const retryPause = 25 * time.Millisecond

// patience returns the unit of this package's timeouts, which is how long
// a healthy etcd takes at the very most.
func (c *config) patience() time.Duration { return min(c.ttl/4, 5*time.Second) }

// pollPause is the time between requests that wait for something to change.
func (c *config) pollPause() time.Duration { return min(c.patience()/4, 500*time.Millisecond) }

// isPutOff reports whether err is a refusal by one member, or at one moment. The
// request was not carried out, and the next may well be.
func isPutOff(err error) bool {
	known, _ := errors.AsType[rpctypes.EtcdError](err)
	switch error(known) {
	case errLearner, rpctypes.ErrNotLeader, rpctypes.ErrNotCapable, rpctypes.ErrAuthOldRevision, rpctypes.ErrTooManyRequests:
		return true
	}
	return false
}

// isRefusal reports whether err is an answer that asking again at once won't change.
func isRefusal(err error) bool {
	if isPutOff(err) {
		return false
	}
	code := status.Code(err)
	if known, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		code = known.Code()
	}
	switch code {
	case codes.InvalidArgument, codes.NotFound, codes.PermissionDenied, codes.Unauthenticated, codes.FailedPrecondition,
		codes.OutOfRange, codes.Unimplemented, codes.DataLoss, codes.ResourceExhausted:
		return true
	}
	return false
}

// hadNoEffect reports whether a write that ended in err is sure never to be carried
// out. ErrNoSpace doesn't show that: etcd carries out the write that fills its database,
// and then reports it as refused.
func hadNoEffect(err error, repeated bool) bool {
	return isRefusal(err) && !repeated && !errors.Is(err, rpctypes.ErrNoSpace)
}

// isAlarm reports whether err is a refusal that lasts until an operator clears an
// alarm. NOSPACE refuses puts and new leases, and CORRUPT every write. Reads and
// renewals go on under both.
func isAlarm(err error) bool {
	return errors.Is(err, rpctypes.ErrNoSpace) || errors.Is(err, rpctypes.ErrCorrupt)
}

// despiteAlarms repeats attempt while an alarm refuses it, until ctx ends.
func (c *config) despiteAlarms(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !isAlarm(err) {
			return err
		}
		if !sleep(ctx, c.pollPause()) {
			return err
		}
	}
}

// errLearner is how a learner, which is a member that has no vote yet, answers nearly
// every request.
var errLearner = rpctypes.Error(rpctypes.ErrGRPCNotSupportedForLearner)

func isLearner(err error) bool { return errors.Is(err, errLearner) }

// sidestep helps the next stream to another member, if a learner refused the last.
//
// The client takes its endpoints in turn, and logs in just before it opens a stream.
// With one voter and one learner, every login ends on the voter and so every stream
// on the learner, unless a request comes in between.
func (s *lease) sidestep(err error) {
	if !isLearner(err) || s.client.Username == "" {
		return
	}
	time.AfterFunc(rand.N(2*time.Millisecond), s.skipEndpoint)
}

// skipEndpoint uses up one endpoint's turn, with a request that any member answers.
func (s *lease) skipEndpoint() {
	ctx, cancel := context.WithTimeout(s.ctx, s.patience())
	defer cancel()
	_, _ = s.client.Get(ctx, s.layout.sentinel(), clientv3.WithSerializable(), clientv3.WithCountOnly())
}

func (c *config) get(ctx context.Context, key string, opts ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	return request(ctx, c, func(ctx context.Context) (*clientv3.GetResponse, error) {
		return c.client.Get(ctx, key, opts...)
	})
}

// A txn is a transaction that is safe to carry out twice.
type txn struct {
	when            []clientv3.Cmp
	then, otherwise []clientv3.Op
}

// commit carries out t. repeated reports whether another attempt than the one that was
// answered may have been carried out, or may yet be.
func (c *config) commit(ctx context.Context, t txn) (resp *clientv3.TxnResponse, repeated bool, err error) {
	return hedge(ctx, c, c.backoff(), func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return c.client.Txn(ctx).If(t.when...).Then(t.then...).Else(t.otherwise...).Commit()
	})
}

// commit is [config.commit], and also ends the lease if etcd says that the lease is gone.
func (s *lease) commit(ctx context.Context, t txn) (resp *clientv3.TxnResponse, repeated bool, err error) {
	resp, repeated, err = s.config.commit(ctx, t)
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		s.end(errRevoked)
	}
	return resp, repeated, err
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

// sleep waits for d, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
