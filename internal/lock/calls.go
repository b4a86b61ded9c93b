package lock

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The calls in this file are for a Lock that is a user's lock in itself, and not
// part of another. They tell the tracer and the race detector.

// RaceUse tells the race detector that the caller is using the lock.
func (l *Lock) RaceUse() { sys.RaceUse(&l.record) }

// RaceRelease tells it that the caller is about to end an exclusive hold.
func (l *Lock) RaceRelease() {
	if sys.Race {
		l.RaceUse()
		sys.RaceRelease(unsafe.Pointer(l))
		sys.RaceChange(&l.word)
	}
}

// Acquire takes the lock for id. It fails only as [Lock.Take] does, which for a
// plain call is a panic.
func (l *Lock) Acquire(ctx context.Context, id sys.ID, kind Kind) (err error) {
	l.RaceUse()
	if watch.Tracing.Get() && (kind != Monitor || l.Holds(id) == 0) {
		err = watch.Trace(l.Traced(kind.String()), id, watch.Exclusive, func() error { return l.contend(ctx, id, kind) })
	} else if !l.Enter(id, kind) {
		err = l.contend(ctx, id, kind)
	}
	if err == nil {
		sys.RaceAcquire(unsafe.Pointer(l))
	}
	return err
}

func (l *Lock) contend(ctx context.Context, id sys.ID, kind Kind) error {
	c := watch.Call{Ctx: ctx, Subject: l.Subject(kind), ID: id, Strict: kind != Mutex}
	return c.Fail(l.Take(&c, kind))
}

// TryAcquire is Acquire, but reports false rather than wait.
func (l *Lock) TryAcquire(id sys.ID, kind Kind) bool {
	if l.RaceUse(); !l.Try(id, kind) {
		return false
	}
	if watch.Tracing.Get() {
		watch.Holds.Acquired(l.Traced(kind.String()), id, watch.Exclusive)
	}
	sys.RaceAcquire(unsafe.Pointer(l))
	return true
}

// Resumed tells of a hold that id has taken back after a wait on a Cond.
func (l *Lock) Resumed(id sys.ID, kind Kind) {
	if watch.Tracing.Get() {
		_ = watch.Trace(l.Traced(kind.String()), id, watch.Exclusive, func() error { return nil })
	}
	sys.RaceAcquire(unsafe.Pointer(l))
}

// Relinquish undoes one Acquire, or returns an error that wraps ErrNotOwner.
func (l *Lock) Relinquish(id sys.ID, kind Kind) error {
	if watch.Tracing.Get() {
		if kind != Monitor {
			watch.Holds.Releasing(l.Place(), l.load().Owner(), watch.Exclusive)
		} else if l.Holds(id) == 1 {
			watch.Holds.Releasing(l.Place(), id, watch.Exclusive)
		}
	}
	switch l.RaceRelease(); {
	case l.Release(id, kind):
		return nil
	case kind == Monitor:
		return NotOwner("release")
	}
	return NotLocked("Unlock")
}

// A Holding is someone's holds on a monitor, which may be none.
type Holding struct {
	Lock    *Lock // nil for a table's slot, where nobody waits
	Subject interface {
		watch.Subject
		Traced() watch.Lock
	}
	Edge  unsafe.Pointer // the race detector's
	ID    sys.ID
	Kind  Kind
	Holds int
}

// HeldBy returns id's holds on a lock of this kind.
func (l *Lock) HeldBy(id sys.ID, kind Kind) Holding {
	return Holding{Lock: l, Edge: unsafe.Pointer(l), ID: id, Kind: kind, Holds: l.Holds(id)}
}

// Must panics unless there are holds. tried is what the caller wanted them for.
func (h Holding) Must(tried string) {
	if h.Holds == 0 {
		panic(NotOwner(tried))
	}
}

// Wait gives up the holds, sleeps until the event or the end of ctx, and takes
// them back. It returns nil if the event came first.
func (h Holding) Wait(ctx context.Context, until Event) error {
	if h.Must("wait on"); ctx != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	c := watch.Call{Ctx: ctx, Subject: h.Subject, ID: h.ID, Strict: true, Returning: true}
	if h.Subject == nil {
		c.Subject = h.Lock.Subject(h.Kind)
	}
	sys.RaceRelease(h.Edge)
	var err error
	if watch.Tracing.Get() {
		l := h.traced()
		watch.Holds.Releasing(l.Place, h.ID, watch.Exclusive)
		_ = watch.Trace(l, h.ID, watch.Exclusive, func() error {
			err = h.Lock.wait(&c, h.Kind, h.Holds, until)
			return nil
		})
	} else {
		err = h.Lock.wait(&c, h.Kind, h.Holds, until)
	}
	sys.RaceAcquire(h.Edge)
	return err
}

func (h Holding) traced() watch.Lock {
	if h.Subject != nil {
		return h.Subject.Traced()
	}
	return h.Lock.Traced(h.Kind.String())
}

// Await waits until ready reports true, which it calls with the holds in place.
func (h Holding) Await(ctx context.Context, ready func() bool) error {
	h.Must("wait on")
	if err := ctx.Err(); err != nil {
		return err
	}
	for until := Released; !ready(); until = ReleasedAgain {
		if err := h.Wait(ctx, until); err != nil {
			return err
		}
	}
	return nil
}

// Notify is [Lock.Notify], and panics unless there are holds.
func (h Holding) Notify(all bool) {
	if h.Must("notify"); h.Lock != nil {
		h.Lock.Notify(all)
	}
}
