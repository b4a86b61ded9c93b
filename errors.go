package synchronized

import (
	"errors"

	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
)

// Misuse panics with an error that wraps one of these, says what to do instead,
// and leaves the lock as it was.
var (
	// ErrNotOwner means a release, wait or notify by someone who doesn't hold
	// the lock.
	ErrNotOwner = lock.ErrNotOwner

	// ErrNotLockable means an object that has no identity, or a key that can't
	// be compared.
	ErrNotLockable = errors.New("synchronized: not lockable")

	// ErrUpgrade means that a reader of an [RWMonitor] asked to write, which
	// would wait for ever if two did. LockContext returns it, and Lock panics.
	ErrUpgrade = rw.ErrUpgrade

	// ErrDeadlock means that a call was failed to break a cycle of monitors. A
	// call with a context returns it, and a plain one panics. The error's text
	// is the diagnosis.
	ErrDeadlock = waits.ErrDeadlock
)
