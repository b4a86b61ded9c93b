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
