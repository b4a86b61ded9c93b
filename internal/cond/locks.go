package cond

import (
	"sync"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/rw"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Lock is one that a wait gives up and takes back.
type Lock interface {
	// prepare fills in call, and panics unless the caller's holds let it wait.
	prepare(call *watch.Call) (holds, target)
	// Unlock gives up all of the caller's holds.
	Unlock()
	// resume takes them back. entered says that id has the target's lock already.
	resume(id sys.ID, h holds, entered bool)
}

type holds struct{ writes, reads int }

func aim(call *watch.Call, l *lock.Lock, subject watch.Subject, strict bool) target {
	call.Subject, call.ID, call.Strict = subject, sys.Self(), strict
	return target{l, l.ExactClass().Fair(), strict}
}

// Foreign is a lock that is not ours.
type Foreign struct{ L *sync.Locker }

func (Foreign) prepare(*watch.Call) (h holds, t target) { return h, t }
func (f Foreign) Unlock()                               { (*f.L).Unlock() }
func (f Foreign) resume(sys.ID, holds, bool)            { (*f.L).Lock() }

// Mutex is a lock.Lock under Go's rules.
type Mutex struct{ L *lock.Lock }

func (m Mutex) prepare(call *watch.Call) (holds, target) {
	return holds{}, aim(call, m.L, m.L.Subject(lock.Mutex), false)
}

func (m Mutex) Unlock() { m.L.Unlock(lock.UnlockSlow) }

func (m Mutex) resume(id sys.ID, _ holds, entered bool) {
	if entered {
		m.L.Resumed(id, lock.Mutex)
	} else if !m.L.Grab() {
		lock.LockSlow(m.L)
	}
}

// Monitor is a lock.Lock under Java's rules.
type Monitor struct{ L *lock.Lock }

func (m Monitor) prepare(call *watch.Call) (holds, target) {
	to := aim(call, m.L, m.L.Subject(lock.Monitor), true)
	h := m.L.HeldBy(call.ID, lock.Monitor)
	h.Must("wait on")
	return holds{writes: h.Holds}, to
}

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
	if m.L.Resumed(id, lock.Monitor); h.writes > 1 {
		m.L.Recount(id, h.writes)
	}
}

// sideOf is aim for a side of a read-write lock. Readers queue on its turnstile
// only in a fair class.
func sideOf(call *watch.Call, turnstile *lock.Lock, subject watch.Subject, strict, reading bool) target {
	if to := aim(call, turnstile, subject, strict); to.fair || !reading {
		return to
	}
	return target{}
}

// RWMutex is the write side of one.
type RWMutex struct{ L *rw.Mutex }

func (m RWMutex) prepare(call *watch.Call) (holds, target) {
	return holds{}, sideOf(call, m.L.Turnstile(), m.L, false, false)
}

func (m RWMutex) Unlock()                                { m.L.Unlock() }
func (m RWMutex) resume(_ sys.ID, _ holds, entered bool) { _ = m.L.LockSlow(watch.Plain, entered) }

// RWMutexReader is the read side.
type RWMutexReader struct{ L *rw.Mutex }

func (m RWMutexReader) prepare(call *watch.Call) (holds, target) {
	return holds{}, sideOf(call, m.L.Turnstile(), m.L, false, true)
}

func (m RWMutexReader) Unlock() { m.L.RUnlock(rw.RUnlockSlow) }

func (m RWMutexReader) resume(_ sys.ID, _ holds, entered bool) {
	if entered {
		m.L.PassTurnstile()
	} else {
		m.L.RLock(rw.RLockSlow)
	}
}

// RWMonitor is the write side of one.
type RWMonitor struct{ L *rw.Monitor }

func (m RWMonitor) prepare(call *watch.Call) (holds, target) { return m.prepareSide(call, false) }

func (m RWMonitor) prepareSide(call *watch.Call, reading bool) (holds, target) {
	id := sys.Self()
	h := holds{m.L.Holds(id), m.L.ReadHolds(id)}
	if reading && h.reads == 0 || !reading && h.writes == 0 {
		panic(lock.NotOwner("wait on"))
	}
	return h, sideOf(call, m.L.Turnstile(), m.L, true, h.writes == 0)
}

func (m RWMonitor) Unlock() { m.L.Suspend(sys.Self()) }
func (m RWMonitor) resume(id sys.ID, h holds, entered bool) {
	m.L.Resume(id, h.writes, h.reads, entered)
}

// RWMonitorReader is the read side.
type RWMonitorReader struct{ RWMonitor }

func (m RWMonitorReader) prepare(call *watch.Call) (holds, target) { return m.prepareSide(call, true) }
