// Package sync stands in for the standard package of that name. Change a file's
// import from "sync" to this package, and its mutexes and conditions are those
// of package synchronized. Everything else is the standard package's own.
//
// The types have the standard ones' methods and no others, since a further method,
// promoted from an embedded lock, could hide one of yours. A conversion reaches the
// rest:
//
//	err := (*synchronized.Mutex)(&mu).LockContext(ctx)
package sync

import (
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/object"
)

// The types that are not replaced.
type (
	Locker    = sync.Locker
	Map       = sync.Map
	Once      = sync.Once
	Pool      = sync.Pool
	WaitGroup = sync.WaitGroup
)

// A Cond is a [synchronized.Cond] with only the methods of a [sync.Cond].
type Cond synchronized.Cond

// NewCond is [sync.NewCond].
func NewCond(l Locker) *Cond { return &Cond{L: l} }

// Wait is [sync.Cond.Wait].
func (c *Cond) Wait() { (*synchronized.Cond)(c).Wait() }

// Signal is [sync.Cond.Signal].
func (c *Cond) Signal() { (*synchronized.Cond)(c).Signal() }

// Broadcast is [sync.Cond.Broadcast].
func (c *Cond) Broadcast() { (*synchronized.Cond)(c).Broadcast() }

// OnceFunc is [sync.OnceFunc].
func OnceFunc(f func()) func() { return sync.OnceFunc(f) }

// OnceValue is [sync.OnceValue].
func OnceValue[T any](f func() T) func() T { return sync.OnceValue(f) }

// OnceValues is [sync.OnceValues].
func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) { return sync.OnceValues(f) }

func init() {
	cond.DropInMutex = new(Mutex)
	object.Unwrap = func(obj any) any {
		switch l := obj.(type) {
		case *Mutex:
			return (*synchronized.Mutex)(l)
		case *RWMutex:
			return (*synchronized.RWMutex)(l)
		}
		return obj
	}
}
