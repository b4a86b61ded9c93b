// Package hook has the calls that the command writes into a project's code.
// They use nothing that the oldest language version lacks.
package hook

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/graft/sync"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Lock stands for l.Lock(), where l has the declaration with this name and id.
// The lock is a standard one if it comes from a package that is not swapped.
func Lock(l interface{ Lock() }, name string, id uint64) {
	l.Lock()
	declare(l, check.Exclusive, name, id)
}

// RLock is [Lock] for l.RLock().
func RLock(l interface{ RLock() }, name string, id uint64) {
	l.RLock()
	declare(l, check.AnyRead, name, id)
}

// TryLock is [Lock] for l.TryLock().
func TryLock(l interface{ TryLock() bool }, name string, id uint64) bool {
	ok := l.TryLock()
	if ok {
		declare(l, check.Exclusive, name, id)
	}
	return ok
}

// TryRLock is [Lock] for l.TryRLock().
func TryRLock(l interface{ TryRLock() bool }, name string, id uint64) bool {
	ok := l.TryRLock()
	if ok {
		declare(l, check.AnyRead, name, id)
	}
	return ok
}

func declare(lock any, mode check.Mode, name string, id uint64) {
	var place unsafe.Pointer
	switch l := lock.(type) {
	case *sync.Mutex:
		place = unsafe.Pointer(l)
	case *sync.RWMutex:
		place = unsafe.Pointer(l)
	}
	if c := check.Active(); c != nil && place != nil {
		c.Declare(uint64(uintptr(place)), sys.Self(), mode, check.Declaration{Name: name, ID: id})
	}
}
