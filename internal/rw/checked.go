package rw

import (
	"context"

	"github.com/go-synchronized/synchronized/internal/diag/check"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// These stand in for the calls of the same names while Check is on. A lock has
// the address of its turnstile, and borrows its identity.

const mutexType, monitorType = "RWMutex", "RWMonitor"

// checked calls take, which may block, under the checker's eye.
func (c *core) checked(checker *check.Checker, typ string, id sys.ID, mode check.Mode, take func() error) error {
	ref := c.turnstile.Ref(typ)
	checker.Want(ref, id, mode)
	err := take()
	if err == nil {
		checker.Got(ref, id, mode)
	}
	return err
}

// noteIf tells the checker, if there is one and ok is set, of a hold that was
// taken without blocking. It returns ok.
func (c *core) noteIf(ok bool, typ string, mode check.Mode) bool {
	if checker := check.Active(); ok && checker != nil {
		checker.Got(c.turnstile.Ref(typ), sys.Self(), mode)
	}
	return ok
}

// noteEnd tells the checker, if there is one, that id's hold is about to end.
func (c *core) noteEnd(id sys.ID, mode check.Mode) {
	if checker := check.Active(); checker != nil {
		checker.Drop(c.turnstile.Place(), id, mode)
	}
}

func (m *Mutex) lockChecked(c *check.Checker, ctx context.Context) error {
	return m.checked(c, mutexType, sys.Self(), check.Exclusive, func() error { return m.write(ctx, nil) })
}

func (m *Mutex) rlockChecked(c *check.Checker, ctx context.Context) error {
	return m.checked(c, mutexType, sys.Self(), check.AnyRead, func() error {
		if m.addReader(writer | fair) {
			return nil
		}
		return m.readInTurn(m.call(ctx))
	})
}

// Readers returns those that Check knows of, since a Mutex itself doesn't.
func (m *Mutex) Readers() []sys.ID {
	if c := check.Active(); c != nil {
		if ref, ok := m.turnstile.Known(); ok {
			return c.Readers(ref)
		}
	}
	return nil
}

func (m *Monitor) writeChecked(c *check.Checker, call lock.Call) error {
	return m.checked(c, monitorType, call.ID, check.Exclusive, func() error { return m.write(call) })
}

func (m *Monitor) readChecked(c *check.Checker, call lock.Call) error {
	if m.Holds(call.ID)+m.ReadHolds(call.ID) > 0 {
		m.noteIf(m.tryRead(call.ID, writer), monitorType, check.Read)
		return nil
	}
	return m.checked(c, monitorType, call.ID, check.Read, func() error { return m.read(call) })
}
