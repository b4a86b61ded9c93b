package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A lease is our view of a lease in etcd. It ends before etcd's does, because its
// deadline counts from before the last confirmed request was sent and leaves a
// margin. Once ended it stays so, whatever etcd says later.
type lease struct {
	config  // once the lease is granted, ttl is what etcd gave
	id      clientv3.LeaseID
	names   names
	latePut *bell // rung when an entry may turn up that nobody claims

	renewals renewals
	watches  watches
	suspects suspects

	ctx     context.Context // its cause is why the lease ended
	cancel  context.CancelCauseFunc
	ending  sync.Once
	asked   time.Time     // when it was first asked for
	granted chan struct{} // closed once id and ttl are set
	silence error         // what to tell a caller that gives up before then

	revokeErr error // set before run returns

	mu       sync.Mutex
	deadline time.Time   // zero until granted
	expiry   *time.Timer // fires at deadline
	refusal  error       // etcd's refusal of the last renewal, if any
	users    int
	vacated  chan struct{} // closed when the last user leaves an ended lease
}

// newLease returns a lease that its caller has joined. It follows last, if that isn't nil.
func newLease(c config, last *lease) *lease {
	s := &lease{
		config:  c,
		asked:   time.Now(),
		granted: make(chan struct{}),
		silence: ErrUnreachable,
		users:   1,
		latePut: newBell(),
		names:   names{claimed: make(map[string]bool)},
	}
	if last != nil && last.err() == errNotRenewed {
		s.silence = errNotRenewed // Finding that out takes longer than many callers wait.
	}
	s.watches.lease, s.watches.scopes = s, make(map[string]*scope)
	// A member that is cut off from the rest then fails requests at once.
	s.ctx, s.cancel = context.WithCancelCause(clientv3.WithRequireLeader(context.Background()))
	return s
}

// margin is how long before etcd's deadline ours is. It allows for clocks that
// run at different rates, and gives cancelled sections time to stop.
func margin(ttl time.Duration) time.Duration { return ttl / 5 }

// end ends the lease for cause, unless it has ended.
func (s *lease) end(cause error) {
	s.ending.Do(func() {
		if s.isGranted() && cause != errShutDown {
			s.stats.LoseLease()
		}
		s.cancel(cause)
	})
}

func (s *lease) isGranted() bool {
	select {
	case <-s.granted:
		return true
	default:
		return false
	}
}

// err returns why the lease has ended, or nil. It reads the clock, since a
// process that resumes from a pause may run before its timers do.
func (s *lease) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.errLocked()
}

func (s *lease) errLocked() error {
	if !s.deadline.IsZero() && time.Until(s.deadline) <= 0 {
		if s.refusal != nil {
			s.end(fmt.Errorf("%w: renewing the lease: %w", ErrLost, s.refusal))
		}
		s.end(errUnconfirmed)
	}
	return context.Cause(s.ctx)
}

// noteRefusal keeps a renewal's error, to explain the lease's end if that follows.
func (s *lease) noteRefusal(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = nil
	if isRefusal(err) {
		s.refusal = err
	}
}

// lose ends the lease, and returns why it has ended: cause, or an earlier one.
func (s *lease) lose(cause error) error {
	s.end(cause)
	return context.Cause(s.ctx)
}

// extend sets the deadline by the latest renewal.
func (s *lease) extend(r renewal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.errLocked() != nil {
		return
	}
	s.deadline = r.sent.Add(r.ttl - margin(r.ttl))
	if s.expiry != nil {
		s.expiry.Stop()
	}
	s.expiry = time.AfterFunc(time.Until(s.deadline), func() { _ = s.err() })
}

// join keeps the lease from being revoked until the caller calls leave. It reports false if
// the lease has ended.
func (s *lease) join() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.errLocked() != nil {
		return false
	}
	s.users++
	return true
}

func (s *lease) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.users == 0 && s.vacated != nil {
		close(s.vacated)
	}
}

// awaitGrant waits until the lease can be used.
func (s *lease) awaitGrant(ctx context.Context) error {
	select {
	case <-s.granted:
		return nil
	case <-s.ctx.Done():
		return s.err()
	case <-ctx.Done():
	}
	// Wait out the grace, to tell a deadline that was too short from an etcd that is silent.
	select {
	case <-s.granted:
	case <-s.ctx.Done():
	case <-time.After(time.Until(s.asked.Add(s.grace))):
	}
	if s.isGranted() {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", s.silence, ctx.Err())
}

// awaitVacancy waits until an ended lease has no users, or is due to expire.
func (s *lease) awaitVacancy() {
	s.mu.Lock()
	if s.expiry != nil {
		s.expiry.Stop()
	}
	if s.users == 0 {
		s.mu.Unlock()
		return
	}
	vacated, due := make(chan struct{}), s.deadline.Add(margin(s.ttl))
	s.vacated = vacated
	s.mu.Unlock()
	select {
	case <-vacated:
	case <-time.After(time.Until(due)):
	}
}
