package rw

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/chain"
	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// ErrUpgrade is wrapped by the error for a reader that asks to write.
var ErrUpgrade = errors.New("synchronized: a reader can't upgrade")

var errUpgrade = fmt.Errorf("%w: this goroutine holds the read lock and asked for the write lock, "+
	"which would wait for itself; call RUnlock first, or take the write lock from the start", ErrUpgrade)

// A Monitor is a read-write lock under Java's rules. The turnstile counts the
// writer's holds. The state word counts each reader once, and a roll counts
// that reader's holds.
type Monitor struct {
	core
	roll sys.Pointer[roll]
}

type roll struct {
	lock    sys.Cell[uintptr] // the address of the lock, which a copy doesn't share
	latch   sys.SpinLatch
	readers chain.Table[reader]
}

type reader struct {
	id    sys.Cell[sys.ID]
	holds sys.Cell[int]
}

var freeReaders sys.Pool[chain.Node[reader]]

// Describe implements [waits.Subject].
func (m *Monitor) Describe() waits.Description { return m.describe(monitorType) }

func (*Monitor) gather() {}

func (m *Monitor) ownRoll() *roll {
	for {
		r := m.roll.Load()
		if r != nil && r.lock.Get() == uintptr(unsafe.Pointer(m)) {
			return r
		}
		fresh := new(roll)
		fresh.lock.Set(uintptr(unsafe.Pointer(m)))
		m.roll.CompareAndSwap(r, fresh)
	}
}

// Readers returns everyone who holds the read lock.
func (m *Monitor) Readers() (ids []sys.ID) {
	r := m.ownRoll()
	r.latch.Lock()
	for n := range r.readers.All() {
		ids = append(ids, n.Value.id.Get())
	}
	r.latch.Unlock()
	return ids
}

// ReadHolds returns how many times id holds the read lock. Only id may ask.
func (m *Monitor) ReadHolds(id sys.ID) (holds int) {
	if m.state.Load()&readersMask == 0 {
		return 0
	}
	r := m.ownRoll()
	r.latch.Lock()
	if n := r.readers.First(uint64(id) * sys.Golden); n != nil {
		holds = n.Value.holds.Get()
	}
	r.latch.Unlock()
	return holds
}

func (m *Monitor) setReadHolds(id sys.ID, holds int) {
	r, hash := m.ownRoll(), uint64(id)*sys.Golden
	r.latch.Lock()
	n := r.readers.First(hash)
	if n == nil {
		n = freeReaders.Get()
		n.Value.id.Set(id)
		r.readers.Insert(hash, n)
	}
	if n.Value.holds.Set(holds); holds == 0 {
		r.readers.Remove(n)
		freeReaders.Put(n)
	}
	r.latch.Unlock()
}

// Holds returns how many times id holds the write lock. Only id may ask.
func (m *Monitor) Holds(id sys.ID) int { return m.turnstile.Holds(id) }

func (m *Monitor) call(ctx context.Context, id sys.ID) lock.Call {
	return lock.Call{Ctx: ctx, ID: id, Kind: lock.Monitor, Subject: m, Strict: true}
}

// Lock takes a write hold for id.
func (m *Monitor) Lock(ctx context.Context, id sys.ID) error {
	call := m.call(ctx, id)
	switch {
	case m.Holds(id) > 0:
		return m.turnstile.Take(call)
	case m.ReadHolds(id) > 0:
		return call.Fail(errUpgrade)
	}
	if c := check.Active(); c != nil {
		return m.writeChecked(c, call)
	}
	return m.write(call)
}

func (m *Monitor) write(call lock.Call) error {
	if !m.turnstile.Try(call.ID, call.Kind) {
		if err := m.queueToWrite(call); err != nil {
			return err
		}
	}
	if m.claim() {
		return nil
	}
	return m.drain(call, m)
}

// TryLock takes a write hold for id unless that means waiting.
func (m *Monitor) TryLock(id sys.ID) bool {
	if m.Holds(id) > 0 {
		return m.turnstile.Try(id, lock.Monitor)
	}
	if m.state.Load()&readersMask != 0 || !m.turnstile.Try(id, lock.Monitor) {
		return false
	}
	if m.claim() {
		return m.noteIf(true, monitorType, check.Exclusive)
	}
	m.turnstile.Release(id, lock.Monitor)
	return false
}

// Unlock gives up one of id's write holds, and reports false if there is none.
func (m *Monitor) Unlock(id sys.ID) bool {
	if m.Holds(id) == 1 {
		m.noteEnd(id, check.Exclusive)
		m.stopWriting()
	}
	return m.turnstile.Release(id, lock.Monitor)
}

// RLock takes a read hold for id.
func (m *Monitor) RLock(ctx context.Context, id sys.ID) error {
	if c := check.Active(); c != nil {
		return m.readChecked(c, m.call(ctx, id))
	}
	return m.read(m.call(ctx, id))
}

func (m *Monitor) read(call lock.Call) error {
	if m.tryRead(call.ID, writer|fair) {
		return nil
	}
	if err := m.readInTurn(call); err != nil {
		return err
	}
	m.setReadHolds(call.ID, 1)
	return nil
}

// TryRLock takes a read hold for id unless that means waiting.
func (m *Monitor) TryRLock(id sys.ID) bool {
	return m.noteIf(m.tryRead(id, writer), monitorType, check.Read)
}

// tryRead turns a newcomer away if any of the bits in unless is set.
func (m *Monitor) tryRead(id sys.ID, unless uint64) bool {
	holds := m.ReadHolds(id)
	switch {
	case holds == lock.MaxHolds:
		panic(errTooManyReaders)
	case holds > 0:
	case m.addReader(unless):
	case m.Holds(id) > 0:
		m.addReader(0)
	default:
		return false
	}
	m.setReadHolds(id, holds+1)
	return true
}

// RUnlock gives up one of id's read holds, and reports false if there is none.
func (m *Monitor) RUnlock(id sys.ID) bool {
	holds := m.ReadHolds(id)
	if holds == 0 {
		return false
	}
	m.setReadHolds(id, holds-1)
	if holds == 1 {
		m.noteEnd(id, check.Read)
		m.dropReader()
	}
	return true
}

// Suspend gives up all of id's holds, which are writes and reads in number.
func (m *Monitor) Suspend(id sys.ID, writes, reads int) {
	if reads > 0 {
		m.setReadHolds(id, 0)
		m.noteEnd(id, check.Read)
		m.dropReader()
	}
	if writes > 0 {
		m.noteEnd(id, check.Exclusive)
		m.stopWriting()
		m.turnstile.Suspend(id)
	}
}

// Resume takes back what Suspend gave up. It can't fail.
func (m *Monitor) Resume(id sys.ID, writes, reads int) {
	call := m.call(lock.Plain, id)
	call.Returning = true
	c := check.Active()
	if writes > 0 && c != nil {
		_ = m.writeChecked(c, call)
	} else if writes > 0 {
		_ = m.write(call)
	}
	if writes > 1 {
		m.turnstile.Recount(id, writes)
	}
	if reads > 0 {
		if c != nil {
			_ = m.readChecked(c, call)
		} else {
			_ = m.read(call)
		}
		m.setReadHolds(id, reads)
	}
}
