package cluster

import (
	"errors"
	"fmt"

	"github.com/go-synchronized/synchronized"
)

// A call whose context ends before it has the lock returns an error that matches
// ctx.Err(), and neither ErrLost nor ErrBusy.
var (
	// ErrNotAcquired matches every error of a call whose section didn't run, and no
	// other. So such a call can be repeated without doing its work twice. If a section
	// returns the error of a nested call, its own call's error no longer matches.
	ErrNotAcquired = errors.New("cluster: lock not acquired")

	// ErrLost means that the lease ended while the call held its key, or stood
	// in the key's queue in etcd, or that Wait couldn't take the key back. If
	// the section had started, another may have overlapped it. After the lease's end,
	// the next call starts a new one.
	ErrLost = errors.New("cluster: lock lost")

	// ErrBusy means that TryDo found the key held or waited for.
	ErrBusy = notAcquired(errors.New("cluster: lock busy"))

	// ErrUnreachable means that etcd didn't answer. If the call's context ended
	// meanwhile, the error matches ctx.Err() too. A call with no deadline can take up
	// to two TTLs to find this out.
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

	errNotRenewed = fmt.Errorf("%w: a new lease wasn't renewed, as happens through etcd's gRPC proxy with authentication; "+
		"give the client the members' own addresses", ErrUnreachable)

	errUpgrade = fmt.Errorf("cluster: %w: the context holds the key for reading; take it for writing from the start", synchronized.ErrUpgrade)

	errShared = errors.New("cluster: Wait would take the key from a section that has re-entered it, and may be on another goroutine; " +
		"let that section return first, or from inside it, pass its own context")

	errBeside = errors.New("cluster: a section around this one is in Wait on the same key; " +
		"give each goroutine that waits a Do of its own from outside the section")

	errNotHeld = fmt.Errorf("cluster: %w: the Hold's section has ended or is in Wait; use a Hold only inside the function that received it",
		synchronized.ErrNotOwner)

	errOnlyReading = fmt.Errorf("cluster: %w: a reader can't wait or notify; take the key with Do", synchronized.ErrNotOwner)

	errSectionsHold = fmt.Errorf("cluster: %w: Release on the Hold of a section, which ends when its function returns; take the key with Acquire",
		synchronized.ErrNotOwner)
)

// A notAcquiredError is the reason why a call's section didn't run.
type notAcquiredError struct{ error }

func (e *notAcquiredError) Is(target error) bool { return target == ErrNotAcquired }
func (e *notAcquiredError) Unwrap() error        { return e.error }

// notAcquired returns reason, made to match ErrNotAcquired.
func notAcquired(reason error) error {
	if errors.Is(reason, ErrNotAcquired) {
		return reason
	}
	return &notAcquiredError{reason}
}

// A ranError is the error of a section that ran, and passed on that of a call whose
// section didn't. It matches all that the inner error does, except ErrNotAcquired. It
// has no Unwrap, through which package errors would find that too.
type ranError struct{ error }

func (e *ranError) Is(target error) bool {
	return target != ErrNotAcquired && errors.Is(e.error, target)
}
func (e *ranError) As(target any) bool { return errors.As(e.error, target) }

// ran returns a section's error, which may be nil, made not to match ErrNotAcquired.
func ran(err error) error {
	if errors.Is(err, ErrNotAcquired) {
		return &ranError{err}
	}
	return err
}

// unanswered returns the error of a call whose context ended while etcd was silent.
func unanswered(ctxErr error) error {
	return fmt.Errorf("%w: %w", ErrUnreachable, ctxErr)
}

// An earlyLoss is a loss of the lease that cost the call nothing, since it had
// no place in etcd yet. The call starts again on a new lease.
type earlyLoss struct{ error }

func (e earlyLoss) Unwrap() error { return e.error }
