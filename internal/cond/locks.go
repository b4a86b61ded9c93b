package cond

import (
	"sync"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Suspendable is a lock that a wait can give up and take back.
type Suspendable interface {
	// prepare panics unless id's holds let it wait. It returns those holds, and the lock to
	// whose entry queue a signal can move id, or nil if there is none.
	prepare(id sys.ID) (holds, *lock.Lock)
	// subject returns the lock as observers see it, for a waiter that is moved to its entry
	// queue. strict is as in [watch.Call].
	subject() (l watch.Subject, strict bool)
	// Unlock gives up all of the caller's holds.
	Unlock()
	// resume takes the holds back. entered says that id has come through the entry queue,
	// and so already has the lock that prepare returned.
	resume(id sys.ID, h holds, entered bool)
}

type holds struct{ writes, reads int }

// Foreign is a lock that is not ours.
type Foreign struct{ L *sync.Locker }

func (Foreign) prepare(sys.ID) (holds, *lock.Lock) { return holds{}, nil }
func (Foreign) subject() (watch.Subject, bool)     { return nil, false }
func (f Foreign) Unlock()                          { (*f.L).Unlock() }
func (f Foreign) resume(sys.ID, holds, bool)       { (*f.L).Lock() }

// Mutex is a lock.Lock under Go's rules. Wait calls it without the interface, which makes
// each turn a twentieth faster.
type Mutex struct{ L *lock.Lock }

func (m Mutex) prepare(sys.ID) (holds, *lock.Lock) { return holds{}, m.L }
func (m Mutex) subject() (watch.Subject, bool)     { return m.L.Subject(lock.Mutex), false }

func (m Mutex) Unlock() { m.L.Unlock(lock.UnlockSlow) }

func (m Mutex) resume(id sys.ID, _ holds, entered bool) {
	if entered {
		m.L.TellResumed(id, lock.Mutex)
	} else if !m.L.Grab() {
		lock.LockSlow(m.L)
	}
}

// Monitor is a lock.Lock under Java's rules.
type Monitor struct{ L *lock.Lock }

func (m Monitor) prepare(id sys.ID) (holds, *lock.Lock) {
	return holds{writes: m.L.MustHold(id, "wait on")}, m.L
}

func (m Monitor) subject() (watch.Subject, bool) { return m.L.Subject(lock.Monitor), true }

func (m Monitor) Unlock() {
	if id := sys.Self(); m.L.Holds(id) > 1 {
		m.L.Recount(id, 1)
	}
	m.L.ExitMonitor()
}

func (m Monitor) resume(id sys.ID, h holds, entered bool) {
	if !entered {
		_ = m.L.Take(&watch.Call{Subject: m.L.Subject(lock.Monitor), ID: id, Strict: true, Returning: true}, lock.Monitor)
	}
	m.L.TellResumed(id, lock.Monitor)
	if h.writes > 1 {
		m.L.Recount(id, h.writes)
	}
}

// queueOf returns the lock in whose entry queue one side of a read-write lock waits, or
// nil. Readers queue for the turnstile only in a fair class.
func queueOf(turnstile *lock.Lock, reading bool) *lock.Lock {
	if reading && !turnstile.Fair() {
		return nil
	}
	return turnstile
}

// RWMutex is the write side of an rw.Mutex.
type RWMutex struct{ L *rw.Mutex }

func (m RWMutex) prepare(sys.ID) (holds, *lock.Lock) { return holds{}, m.L.Turnstile() }
func (m RWMutex) subject() (watch.Subject, bool)     { return m.L, false }

func (m RWMutex) Unlock()                                { m.L.Unlock() }
func (m RWMutex) resume(_ sys.ID, _ holds, entered bool) { _ = m.L.LockSlow(watch.Plain, entered) }

// RWMutexReader is the read side of an rw.Mutex.
type RWMutexReader struct{ L *rw.Mutex }

func (m RWMutexReader) prepare(sys.ID) (holds, *lock.Lock) {
	return holds{}, queueOf(m.L.Turnstile(), true)
}
func (m RWMutexReader) subject() (watch.Subject, bool) { return m.L, false }

func (m RWMutexReader) Unlock() { m.L.RUnlock(rw.RUnlockSlow) }

func (m RWMutexReader) resume(_ sys.ID, _ holds, entered bool) {
	if entered {
		m.L.PassTurnstile()
	} else {
		m.L.RLock(rw.RLockSlow)
	}
}

// RWMonitor is the write side of an rw.Monitor.
type RWMonitor struct{ L *rw.Monitor }

func (m RWMonitor) prepare(id sys.ID) (holds, *lock.Lock) { return m.prepareSide(id, false) }

func (m RWMonitor) prepareSide(id sys.ID, reading bool) (holds, *lock.Lock) {
	h := holds{m.L.Holds(id), m.L.ReadHolds(id)}
	if reading && h.reads == 0 || !reading && h.writes == 0 {
		panic(lock.NotOwner("wait on"))
	}
	return h, queueOf(m.L.Turnstile(), h.writes == 0)
}

func (m RWMonitor) subject() (watch.Subject, bool) { return m.L, true }
func (m RWMonitor) Unlock()                        { m.L.Suspend(sys.Self()) }
func (m RWMonitor) resume(id sys.ID, h holds, entered bool) {
	m.L.Resume(id, h.writes, h.reads, entered)
}

// RWMonitorReader is the read side of an rw.Monitor.
type RWMonitorReader struct{ RWMonitor }

func (m RWMonitorReader) prepare(id sys.ID) (holds, *lock.Lock) {
	return m.prepareSide(id, true)
}
