package synchronized

import (
	"context"
	"reflect"

	"github.com/go-synchronized/synchronized/internal/cond"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// A Monitor is a re-entrant lock with a wait set, like the one in every Java
// object. The zero value is ready to use. Embed one to give a type the fastest
// path: [Do] and the other object functions then use it too.
//
// A Monitor belongs to the goroutine that locked it. That goroutine may lock it
// again, up to 2^24 times, and it is free after as many unlocks. If the
// goroutine ends first, it stays locked. Everything done before the last unlock
// happens before the next goroutine's lock returns.
//
// Unlocking, waiting or notifying without holding the Monitor panics with
// [ErrNotOwner]. A Monitor must not be copied while it is in use.
type Monitor struct{ l lock.Lock }

// monitor is how the object functions find an embedded Monitor, and forCond how a Cond does.
func (m *Monitor) monitor() *lock.Lock       { return &m.l }
func (m *Monitor) forCond() cond.Suspendable { return cond.Monitor{L: &m.l} }

func init() {
	object.Know(reflect.TypeFor[Monitor](), func(obj any) (*lock.Lock, bool) {
		if x, ok := obj.(interface{ monitor() *lock.Lock }); ok {
			return x.monitor(), true
		}
		return nil, false
	})
}

// Lock enters the monitor, and waits if another goroutine holds it.
func (m *Monitor) Lock() { m.l.EnterMonitor() }

// LockContext is [Monitor.Lock], but returns ctx.Err() and takes no hold if ctx
// is done already or ends first.
func (m *Monitor) LockContext(ctx context.Context) error { return m.l.LockContext(ctx, lock.Monitor) }

// TryLock enters the monitor unless another goroutine holds it, and reports
// whether it did.
func (m *Monitor) TryLock() bool { return m.l.TryAcquire(sys.Self(), lock.Monitor) }

// Unlock gives up one hold.
func (m *Monitor) Unlock() { m.l.ExitMonitor() }

// Do calls f while holding the monitor, and releases it however f ends.
func (m *Monitor) Do(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

// DoContext is [Monitor.Do] by way of [Monitor.LockContext]. It returns that
// call's error, or else f's.
func (m *Monitor) DoContext(ctx context.Context, f func() error) error {
	if err := m.LockContext(ctx); err != nil {
		return err
	}
	defer m.Unlock()
	return f()
}

// Wait gives up all of the caller's holds on this monitor, sleeps until it is
// notified, and takes them back. It never wakes without a notification, but
// another goroutine may get the monitor first, so call it in a loop that checks
// what it waits for.
func (m *Monitor) Wait() { _ = m.l.Wait(watch.Plain, lock.Caller, nil, nil) }

// WaitContext is [Monitor.Wait], but returns ctx.Err() if ctx ends before a
// notification. Either way it returns with the same holds as before, so it can
// outlast ctx by as long as another goroutine keeps the monitor. A wait that
// returns an error has used up no notification.
func (m *Monitor) WaitContext(ctx context.Context) error {
	return m.l.Wait(required(ctx), lock.Caller, nil, nil)
}

// Await waits until ready reports true, and needs no notification: ready is
// checked again after other goroutines have held the monitor, in no particular order
// unless the class is Fair. The caller must hold the monitor, and has the same holds
// when Await returns.
//
// ready runs on the caller's goroutine with the monitor held. It must depend
// only on what the monitor guards, and change nothing. Await returns ctx.Err()
// if ctx is done already or ends first.
func (m *Monitor) Await(ctx context.Context, ready func() bool) error {
	needFunc(ready == nil)
	return m.l.Wait(ctx, lock.Caller, nil, ready)
}

// Notify wakes the goroutine that has been in [Monitor.Wait] longest, if there
// is one. It resumes after the caller has given up all of its holds.
func (m *Monitor) Notify() { m.l.Notify(lock.Caller, false) }

// NotifyAll is [Monitor.Notify] for every waiter.
func (m *Monitor) NotifyAll() { m.l.Notify(lock.Caller, true) }

// HoldCount returns the caller's holds: 0 when it has none.
func (m *Monitor) HoldCount() int { return m.l.Holds(sys.Self()) }

// SetClass puts the monitor in class c. It panics if c is nil or the monitor
// has ever been locked.
func (m *Monitor) SetClass(c *Class) { setClass(&m.l, c) }
