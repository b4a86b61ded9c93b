package synchronized

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
)

// A call returns or panics with an error that wraps one of these. A panic's text says
// what to do instead, and the lock is left as it was.
var (
	// ErrNotOwner means a release, wait or notify by someone who doesn't hold
	// the lock, or a release of a mutex that nobody holds.
	ErrNotOwner = lock.ErrNotOwner

	// ErrNotLockable means an object that [Do] refuses, such as nil, or a key that
	// can't be compared.
	ErrNotLockable = lock.ErrNotLockable

	// ErrUpgrade means that a reader of an [RWMonitor] or an [RWKeyed] asked to write, which
	// would wait for ever if two did. LockContext returns it, and Lock panics.
	ErrUpgrade = rw.ErrUpgrade

	// ErrDeadlock means that a call was failed to break a cycle of monitors or
	// [Guarded] values. Only a call that takes a context is failed, except that any call
	// on a Guarded from its own section is. The error's text is one line that names no
	// lock, and [errors.As] gives its [Report].
	ErrDeadlock = waits.ErrDeadlock
)

// required keeps a user's nil context from passing for [watch.Plain].
func required(ctx context.Context) context.Context {
	if ctx == nil {
		panic(errors.New("synchronized: nil Context; pass context.Background() to wait without limit"))
	}
	return ctx
}

// needFunc panics, before anything is locked, if a function that was passed is nil.
func needFunc(isNil bool) {
	if isNil {
		panic(errNilFunc)
	}
}

var errNilFunc = errors.New("synchronized: nil function; pass the section to run while the lock is held")

var (
	errNotHeld    = fmt.Errorf("%w: AssertHeld or AssertRHeld on a lock that nobody holds; lock it before this call", ErrNotOwner)
	errNotWritten = fmt.Errorf("%w: AssertHeld on an RWMutex that has no writer; "+
		"call Lock first, or use AssertRHeld where a read hold is enough", ErrNotOwner)
)
