package lock

import (
	"errors"
	"fmt"
)

// Misuse of a lock panics with one of these, or with an error that wraps one.
var (
	ErrNotOwner     = errors.New("synchronized: lock not held")
	ErrNotLockable  = errors.New("synchronized: not lockable")
	ErrTooManyHolds = fmt.Errorf("synchronized: a monitor was entered more than %d times without an exit; "+
		"look for a missing Unlock or Exit", MaxHolds)
)

// NotOwner returns the error for a caller that tried to do something to a
// monitor that it doesn't hold.
func NotOwner(tried string) error {
	return fmt.Errorf("%w: only the holder of a monitor may %s it; enter the monitor first, on the same goroutine",
		ErrNotOwner, tried)
}

// NotLocked returns the error for an unlock of a mutex that nobody holds.
func NotLocked(call string) error {
	return fmt.Errorf("%w: %s of a lock that nobody holds; each one needs an earlier, matching lock call",
		ErrNotOwner, call)
}
