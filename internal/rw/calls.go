package rw

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The calls in this file are for a Monitor that is a user's lock in itself. They
// tell the tracer and the race detector. mode is Exclusive or Read.

const monitorType = "RWMonitor"

// Describe implements [watch.Subject].
func (m *Monitor) Describe() watch.Description { return m.turnstile.Describe(monitorType) }

// Acquire takes a hold for id.
func (m *Monitor) Acquire(ctx context.Context, id sys.ID, mode watch.Mode) error {
	var call watch.Call
	call.Ask(ctx, m, id, true)
	if telling() && m.Holds(id)+m.ReadHolds(id) == 0 {
		m.asking(monitorType, id, mode)
	}
	err := m.Take(&call, mode)
	if telling() { // Tracing may have been turned on while the call was blocked.
		m.acquired(err == nil, monitorType, id, mode)
	}
	return err
}

// TryAcquire is Acquire, but reports false rather than wait.
func (m *Monitor) TryAcquire(id sys.ID, mode watch.Mode) bool {
	return m.acquired(m.Try(id, mode), monitorType, id, mode)
}

// Relinquish undoes one Acquire, or panics.
func (m *Monitor) Relinquish(id sys.ID, mode watch.Mode) {
	if telling() {
		m.releasing(id, mode, watch.Tracing.Get() && m.HoldsIn(id, mode) == 1)
	}
	var ok bool
	if mode == watch.Read {
		ok = m.EndRead(id)
	} else {
		ok = m.EndWrite(id)
	}
	if !ok {
		panic(lock.NotOwner("release"))
	}
}

// Suspend gives up all of id's holds, for a wait on a Cond.
func (m *Monitor) Suspend(id sys.ID) {
	if m.ReadHolds(id) > 0 {
		m.releasing(id, watch.Read, true)
		m.countReads(id, -lock.MaxHolds) // This takes id off the roll, however many holds it has.
		m.dropReader()
	}
	if holds := m.Holds(id); holds > 0 {
		if holds > 1 {
			m.turnstile.Recount(id, 1)
		}
		m.Relinquish(id, watch.Exclusive)
	}
}

// Resume takes back the write and read holds that Suspend gave up. hasTurnstile says that
// the caller has already come through the turnstile's queue. Resume can't fail.
func (m *Monitor) Resume(id sys.ID, writes, reads int, hasTurnstile bool) {
	call := watch.Call{Subject: m, ID: id, Strict: true, Returning: true}
	if writes == 0 {
		m.asking(monitorType, id, watch.Read)
	} else {
		m.asking(monitorType, id, watch.Exclusive)
		if !hasTurnstile {
			_ = m.takeTurnstile(&call, lock.Monitor)
		}
		_ = m.finishWrite(&call, lock.Monitor, nil)
		m.acquired(true, monitorType, id, watch.Exclusive)
		if writes > 1 {
			m.turnstile.Recount(id, writes)
		}
	}
	if reads == 0 {
		return
	}
	if hasTurnstile && writes == 0 {
		m.passTurnstile(id, lock.Monitor)
		m.countReads(id, reads)
	} else {
		_ = m.read(&call)
		m.countReads(id, reads-1)
	}
	m.acquired(true, monitorType, id, watch.Read)
}
