package synchronized

import (
	"errors"

	"github.com/go-synchronized/synchronized/internal/lock"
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
)
