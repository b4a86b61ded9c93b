package rw

import (
	"errors"
	"fmt"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// ErrUpgrade is wrapped by the error for a reader that asks to write.
var ErrUpgrade = errors.New("synchronized: a reader can't upgrade")

var errUpgrade = fmt.Errorf("%w: this goroutine holds the read lock and asked for the write lock, "+
	"which would wait for itself; call RUnlock first, or take the write lock from the start", ErrUpgrade)

// A Monitor is a read-write lock under Java's rules. The turnstile counts the
// writer's holds. The state word counts each reader once, and a roll counts that
// reader's holds.
//
// A proxy's holds belong to nobody, so it never re-enters, and the state word
// counts each of them.
//
// The calls in this file tell no tracer, and serve a table as well as calls.go.
type Monitor struct {
	core
	roll sys.Pointer[roll]
}

// Holds returns how many times id holds the write lock. Only id may ask.
func (m *Monitor) Holds(id sys.ID) int { return m.turnstile.Holds(id) }

// KindFor returns the rules by which id takes an exclusive hold.
func KindFor(id sys.ID) lock.Kind {
	if id.IsProxy() {
		return lock.Mutex
	}
	return lock.Monitor
}

// Write takes a write hold. A reader gets ErrUpgrade, with which a plain call panics.
func (m *Monitor) Write(call *watch.Call) error {
	if id := call.ID; !id.IsProxy() {
		if m.Holds(id) > 0 {
			return m.turnstile.Take(call, lock.Monitor)
		}
		if reads := m.ReadHolds(id) > 0; reads && call.Ctx == nil {
			panic(errUpgrade)
		} else if reads {
			return errUpgrade
		}
	}
	if err := m.takeTurnstile(call, KindFor(call.ID)); err != nil {
		return err
	}
	return m.finishWrite(call)
}

// finishWrite is the rest of Write, for a caller that has the turnstile.
func (m *Monitor) finishWrite(call *watch.Call) error {
	if m.claim() {
		return call.Finish(nil)
	}
	m.announce()
	return m.drain(call, lock.Monitor)
}

// TryWrite takes a write hold for id unless that means waiting.
func (m *Monitor) TryWrite(id sys.ID) bool {
	if !id.IsProxy() && m.Holds(id) > 0 {
		return m.turnstile.Enter(id, lock.Monitor)
	}
	if s := m.state.Load(); s&(writing|draining) != 0 || readers(s) > 0 || !m.turnstile.Try(id, KindFor(id)) {
		return false
	}
	if m.claim() {
		return true
	}
	m.turnstile.Release(id, lock.Monitor)
	return false
}

// EndWrite gives up one of id's write holds, and reports false if there is none.
func (m *Monitor) EndWrite(id sys.ID) bool {
	if m.Holds(id) == 1 {
		m.stopWriting()
	}
	return m.turnstile.Release(id, lock.Monitor)
}

// Read takes a read hold.
func (m *Monitor) Read(call *watch.Call) error {
	if m.QuickRead(call.ID) {
		return nil
	}
	if m.refuse(); m.ReadHolds(call.ID) == lock.MaxHolds {
		panic(errTooManyReaders)
	}
	if !m.mayStay(m.state.Add(oneReader)) {
		if err := m.awaitRead(call, KindFor(call.ID)); err != nil {
			return err
		}
	}
	m.countReads(call.ID, 1)
	return nil
}

// TryRead takes a read hold for id unless that means waiting.
func (m *Monitor) TryRead(id sys.ID) bool {
	if m.tryReadUnless(id, writing|draining|queuedMask) {
		return true
	}
	if m.ReadHolds(id) == lock.MaxHolds {
		panic(errTooManyReaders)
	}
	return m.refuse()
}

// QuickRead takes a read hold if that passes nobody. It neither waits nor panics,
// so it can be called under a latch.
func (m *Monitor) QuickRead(id sys.ID) bool {
	return m.tryReadUnless(id, writing|draining|queuedMask|fair)
}

// tryReadUnless turns away one who has no hold if any of the bits in unless is set.
func (m *Monitor) tryReadUnless(id sys.ID, unless uint64) bool {
	switch before := m.countReads(id, 1); {
	case before == lock.MaxHolds:
	case before > 0 && !id.IsProxy(), m.addReader(unless), !id.IsProxy() && m.Holds(id) > 0 && m.addReader(0):
		return true
	}
	m.countReads(id, -1)
	return false
}

// EndRead gives up one of id's read holds, and reports false if there is none.
func (m *Monitor) EndRead(id sys.ID) bool {
	held, drained := m.QuickEndRead(id)
	if drained {
		m.Drained()
	}
	return held
}

// QuickEndRead is the part of EndRead that can be called under a latch. If it reports
// drained, the caller must go on to call Drained, with no latch.
func (m *Monitor) QuickEndRead(id sys.ID) (held, drained bool) {
	holds := m.countReads(id, -1)
	return holds > 0, (holds == 1 || holds > 1 && id.IsProxy()) && isDrained(m.state.Add(-oneReader))
}

// Adopt makes an idle lock that nobody else can reach one of class c, on which
// id has these holds. At most one of the numbers is above zero.
func (m *Monitor) Adopt(c *lock.Class, id sys.ID, writes, reads int) {
	m.turnstile.Adopt(c, id, writes)
	state := stateOf(c)
	if writes > 0 {
		state |= writing
	} else if reads > 0 {
		state += oneReader
		m.countReads(id, reads)
	}
	m.state.StoreLight(state)
}

// Inspect reads the lock without changing it.
func (m *Monitor) Inspect() lock.View { return m.inspect() }
