// Package sync stands in for the standard package of that name. Change a file's
// import from "sync" to this package, and its mutexes and conditions are those
// of package synchronized. Everything else is the standard package's own.
package sync

import (
	"sync"

	"github.com/go-synchronized/synchronized"
)

// The types that are replaced.
type (
	Mutex   = synchronized.Mutex
	RWMutex = synchronized.RWMutex
	Cond    = synchronized.Cond
)

// The types that are not.
type (
	Locker    = sync.Locker
	Map       = sync.Map
	Once      = sync.Once
	Pool      = sync.Pool
	WaitGroup = sync.WaitGroup
)

// NewCond is [synchronized.NewCond].
func NewCond(l Locker) *Cond { return synchronized.NewCond(l) }

// OnceFunc is [sync.OnceFunc].
func OnceFunc(f func()) func() { return sync.OnceFunc(f) }

// OnceValue is [sync.OnceValue].
func OnceValue[T any](f func() T) func() T { return sync.OnceValue(f) }

// OnceValues is [sync.OnceValues].
func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) { return sync.OnceValues(f) }
