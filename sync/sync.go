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

// A package that imports this one alone can inline only those of the aliased
// types' methods that were inlined here, since the compiler passes on no other
// bodies. So this function, which never runs, calls each of them.
func passOnBodies(m *Mutex, rw *RWMutex, c *Cond) {
	m.Lock()
	rw.Lock()
	c.Signal()
	rw.Unlock()
	rw.RLock()
	c.Broadcast()
	rw.RUnlock()
	m.Unlock()
	m.TryLock()
}

var _ = passOnBodies
