package sync

import (
	"unsafe"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/rw"
)

// RLock and RUnlock go straight to the rw.Mutex that is all of an RWMutex, since a second
// wrapper would not inline. This line compiles only while the two have one size.
var _ = [1]int{}[unsafe.Sizeof(RWMutex{})-unsafe.Sizeof(rw.Mutex{})]

// A Mutex is a [synchronized.Mutex] with only the methods of a [sync.Mutex].
type Mutex synchronized.Mutex

// Lock is [sync.Mutex.Lock].
func (m *Mutex) Lock() { (*synchronized.Mutex)(m).Lock() }

// TryLock is [sync.Mutex.TryLock].
func (m *Mutex) TryLock() bool { return (*synchronized.Mutex)(m).TryLock() }

// Unlock is [sync.Mutex.Unlock].
func (m *Mutex) Unlock() { (*synchronized.Mutex)(m).Unlock() }

// An RWMutex is a [synchronized.RWMutex] with only the methods of a [sync.RWMutex].
type RWMutex synchronized.RWMutex

// Lock is [sync.RWMutex.Lock].
func (m *RWMutex) Lock() { (*synchronized.RWMutex)(m).Lock() }

// TryLock is [sync.RWMutex.TryLock].
func (m *RWMutex) TryLock() bool { return (*synchronized.RWMutex)(m).TryLock() }

// Unlock is [sync.RWMutex.Unlock].
func (m *RWMutex) Unlock() { (*synchronized.RWMutex)(m).Unlock() }

// RLock is [sync.RWMutex.RLock].
func (m *RWMutex) RLock() { (*rw.Mutex)(unsafe.Pointer(m)).RLock(rw.RLockSlow) }

// TryRLock is [sync.RWMutex.TryRLock].
func (m *RWMutex) TryRLock() bool { return (*synchronized.RWMutex)(m).TryRLock() }

// RUnlock is [sync.RWMutex.RUnlock].
func (m *RWMutex) RUnlock() { (*rw.Mutex)(unsafe.Pointer(m)).RUnlock(rw.RUnlockSlow) }

// RLocker is [sync.RWMutex.RLocker].
func (m *RWMutex) RLocker() Locker { return (*synchronized.RWMutex)(m).RLocker() }
