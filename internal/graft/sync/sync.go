// Package sync is what the command puts in the place of the standard package.
// Its locks are the library's, but have only the methods of the standard ones: a
// further method, promoted from an embedded lock, could hide one of the user's.
package sync

import (
	"sync"

	"github.com/go-synchronized/synchronized"
)

// A Mutex is a checked [sync.Mutex].
type Mutex struct{ m synchronized.Mutex }

func (m *Mutex) Lock()         { m.m.Lock() }
func (m *Mutex) TryLock() bool { return m.m.TryLock() }
func (m *Mutex) Unlock()       { m.m.Unlock() }

// An RWMutex is a checked [sync.RWMutex].
type RWMutex struct{ m synchronized.RWMutex }

func (m *RWMutex) Lock()           { m.m.Lock() }
func (m *RWMutex) TryLock() bool   { return m.m.TryLock() }
func (m *RWMutex) Unlock()         { m.m.Unlock() }
func (m *RWMutex) RLock()          { m.m.RLock() }
func (m *RWMutex) TryRLock() bool  { return m.m.TryRLock() }
func (m *RWMutex) RUnlock()        { m.m.RUnlock() }
func (m *RWMutex) RLocker() Locker { return m.m.RLocker() }

// A Cond is a checked [sync.Cond].
type Cond synchronized.Cond

// NewCond returns a Cond for l.
func NewCond(l Locker) *Cond { return &Cond{L: l} }

func (c *Cond) Wait()      { (*synchronized.Cond)(c).Wait() }
func (c *Cond) Signal()    { (*synchronized.Cond)(c).Signal() }
func (c *Cond) Broadcast() { (*synchronized.Cond)(c).Broadcast() }

// The types that are not replaced.
type (
	Locker    = sync.Locker
	Map       = sync.Map
	Once      = sync.Once
	Pool      = sync.Pool
	WaitGroup = sync.WaitGroup
)

// OnceFunc is [sync.OnceFunc].
func OnceFunc(f func()) func() { return sync.OnceFunc(f) }

// OnceValue is [sync.OnceValue].
func OnceValue[T any](f func() T) func() T { return sync.OnceValue(f) }

// OnceValues is [sync.OnceValues].
func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) { return sync.OnceValues(f) }
