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

// A Monitor is a read-write lock under Java's rules. The turnstile counts the writer's
// holds. The state word counts each reader once, and a roll (roll.go) counts that reader's
// holds, unless it is the lone one.
//
// A proxy's holds belong to no goroutine (see [sys.ID]). So a proxy never re-enters, and
// the state word counts each of its holds.
//
// The calls in this file tell neither the tracer nor the race detector. Their two users do
// that for themselves: calls.go for an RWMonitor, and package table for the lock of a key.
type Monitor struct {
	core
	roll sys.Pointer[roll]
	// lone is a reader that found no other in the state word, and has that one hold, which is not on the roll. Only
	// that reader changes it, and clears it before leaving the state word.
	lone sys.Uint64
}

// Holds returns how many times id holds the write lock. Only id may ask.
func (m *Monitor) Holds(id sys.ID) int { return m.turnstile.Holds(id) }

// HoldsIn is Holds or ReadHolds.
func (m *Monitor) HoldsIn(id sys.ID, mode watch.Mode) int {
	if mode == watch.Read {
		return m.ReadHolds(id)
	}
	return m.Holds(id)
}

// Try takes a hold for id unless that means waiting.
func (m *Monitor) Try(id sys.ID, mode watch.Mode) bool {
	if mode == watch.Read {
		return m.tryRead(id, writing|draining|queuedMask)
	}
	if !id.IsProxy() && m.Holds(id) > 0 {
		return m.turnstile.Enter(id, lock.Monitor)
	}
	return m.tryWrite(id, KindFor(id), nil)
}

// Take takes a hold, and waits if need be.
func (m *Monitor) Take(call *watch.Call, mode watch.Mode) error {
	if mode == watch.Read {
		return m.read(call)
	}
	return m.write(call)
}

// KindFor returns the rules by which id takes an exclusive hold.
func KindFor(id sys.ID) lock.Kind {
	if id.IsProxy() {
		return lock.Mutex
	}
	return lock.Monitor
}

// write takes a write hold. If the caller is a reader, write returns an error that wraps
// ErrUpgrade, or panics with it if the call has no context.
func (m *Monitor) write(call *watch.Call) error {
	if id := call.ID; m.state.Load() != 0 && !id.IsProxy() { // Any hold of the caller's shows in the state.
		if m.Holds(id) > 0 {
			return m.turnstile.Take(call, lock.Monitor)
		}
		if m.ReadHolds(id) > 0 {
			if call.Ctx == nil {
				panic(errUpgrade)
			}
			return errUpgrade
		}
	}
	if err := m.takeTurnstile(call, KindFor(call.ID)); err != nil {
		return err
	}
	return m.finishWrite(call, lock.Monitor, nil)
}

// EndWrite gives up one of id's write holds, and reports false if there is none.
func (m *Monitor) EndWrite(id sys.ID) bool {
	if m.Holds(id) == 1 {
		m.stopWriting()
	}
	return m.turnstile.Release(id, lock.Monitor)
}

// read takes a read hold. It overtakes the queued writers while [lock.Lock.MayPass] allows.
func (m *Monitor) read(call *watch.Call) error {
	s, unless := m.state.Load(), uint64(writing|draining|fair)
	if s&unless != 0 || s&queuedMask == 0 || !m.turnstile.MayPass() {
		unless |= queuedMask
	}
	if s&(readersMask|unless) == 0 && !call.ID.IsProxy() && m.state.CompareAndSwap(s, s+oneReader) {
		m.lone.StoreLight(uint64(call.ID))
		return nil
	}
	if m.tryRead(call.ID, unless) {
		return nil
	}
	err := m.awaitRead(call, KindFor(call.ID))
	if err == nil {
		m.countReads(call.ID, 1)
	}
	return err
}

// tryRead takes a read hold for id, and reports whether it did. It turns away a caller that has no hold
// yet if the state has any of the bits in unless. It panics if the lock, or id's share of it, is full.
//
// It puts the hold on the roll first and takes it off again on failure, so that a success
// takes the roll's latch only once.
func (m *Monitor) tryRead(id sys.ID, unless uint64) bool {
	before := m.countReads(id, 1)
	if before == lock.MaxHolds {
		m.countReads(id, -1)
		panic(errTooManyReaders)
	}
	got := before > 0 && !id.IsProxy() // A reader that re-enters is in the state word already.
	if !got {
		got = m.addReader(unless)
	}
	if !got && !id.IsProxy() && m.Holds(id) > 0 {
		got = m.addReader(0) // The writer may read too.
	}
	if !got {
		m.countReads(id, -1)
		m.checkReaderLimit()
	}
	return got
}

// EndRead gives up one of id's read holds, and reports false if there is none.
func (m *Monitor) EndRead(id sys.ID) bool {
	held, unfinished := m.QuickEndRead(id)
	if unfinished != 0 {
		m.FinishRead(unfinished)
	}
	return held
}

// QuickEndRead is the part of EndRead that can be called under a latch. held says that id
// had a read hold. Unless unfinished is 0, the caller must go on to pass it to FinishRead.
func (m *Monitor) QuickEndRead(id sys.ID) (held bool, unfinished uint64) {
	holds := 1
	if m.isLone(id) {
		m.lone.StoreLight(0)
	} else {
		holds = m.countReads(id, -1)
	}
	if holds == 1 || holds > 1 && id.IsProxy() {
		if s := m.state.Add(-oneReader); isDrained(s) || m.awaitsUnwoken(s) {
			unfinished = s
		}
	}
	return holds > 0, unfinished
}

// Adopt sets up an idle lock that nobody else can reach yet. It gives the lock the class c,
// and gives id these holds. At most one of the two numbers is above zero.
func (m *Monitor) Adopt(c *lock.Class, id sys.ID, writes, reads int) {
	m.turnstile.Adopt(c, id, writes)
	state := idleState(c)
	if writes > 0 {
		state |= writing
	} else if reads > 0 {
		state += oneReader
		m.countReads(id, reads)
	}
	m.state.StoreLight(state)
}
