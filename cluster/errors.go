package cluster

import (
	"errors"
	"fmt"

	"github.com/go-synchronized/synchronized"
)

// A call whose context ends before it has the lock returns an error that matches
// ctx.Err(), and neither ErrLost nor ErrBusy.
var (
	// ErrLost means that the lease ended while the call held its key, or stood
	// in the key's queue in etcd, or that Wait couldn't take the key back. If
	// the section had started, another may have overlapped it.
	ErrLost = errors.New("cluster: lock lost")

	// ErrBusy means that TryDo found the key held or waited for.
	ErrBusy = errors.New("cluster: lock busy")

	// ErrUnreachable means that etcd didn't answer. From a call that takes keys, it
	// means that the section didn't run. If the call's context ended meanwhile,
	// the error matches ctx.Err() too.
	ErrUnreachable = errors.New("cluster: etcd unreachable")
)

// The ways in which a lease ends.
var (
	errUnconfirmed = fmt.Errorf("%w: etcd didn't confirm the lease in time", ErrLost)
	errRevoked     = fmt.Errorf("%w: the lease expired or was revoked", ErrLost)
	errDeleted     = fmt.Errorf("%w: its entry is gone from etcd", ErrLost)
	errShutDown    = fmt.Errorf("%w: the Locks or its etcd client was closed", ErrLost)
)

var (
	errNilContext = errors.New("cluster: nil Context; pass context.Background() to wait without limit")
	errClosed     = errors.New("cluster: the Locks or its etcd client is closed")

	errShared = errors.New("cluster: Wait would take the key from a section on another goroutine, which re-entered it through the same context; " +
		"let that section return first, or give each goroutine a Do of its own from outside the section")

	errNotHeld = fmt.Errorf("cluster: %w: the Hold's section has ended or is in Wait; use a Hold only inside the function that received it",
		synchronized.ErrNotOwner)

	errOnlyReading = fmt.Errorf("cluster: %w: a reader can't wait or notify; take the key with Do", synchronized.ErrNotOwner)

	errNotAcquired = fmt.Errorf("cluster: %w: Release on the Hold of a section, which ends when its function returns; take the key with Acquire",
		synchronized.ErrNotOwner)
)

func errUpgrade(key string) error {
	return fmt.Errorf("cluster: %w: the context holds %.64q for reading; take it for writing from the start", synchronized.ErrUpgrade, key)
}

// unanswered is the error of a call whose context ended while etcd was silent.
func unanswered(ctxErr error) error {
	return fmt.Errorf("%w: %w", ErrUnreachable, ctxErr)
}

// An earlyLoss is a loss of the lease that cost the call nothing, since it had
// no place in etcd yet. The call starts again on a new lease.
type earlyLoss struct{ error }

func (e earlyLoss) Unwrap() error { return e.error }
