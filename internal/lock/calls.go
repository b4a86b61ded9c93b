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

// RaceRelease tells the race detector that the caller is about to end an exclusive hold.
func (l *Lock) RaceRelease() {
	if sys.Race {
		l.RaceUse()
		sys.RaceRelease(unsafe.Pointer(l))
		sys.RaceChange(&l.word)
	}
}

// Acquire takes the lock for id. It fails only as [Lock.Take] does.
func (l *Lock) Acquire(ctx context.Context, id sys.ID, kind Kind) error {
	l.RaceUse()
	if watch.Tracing.Get() && (kind != Monitor || l.Holds(id) == 0) {
		l.traceAsking(id, kind, nil)
	}
	if !l.Enter(id, kind) && !l.Spin(id, kind) {
		w := l.begin(ctx, id, kind)
		if err := w.End(l.Queue(w)); err != nil {
			return err
		}
	}
	l.acquired(id, kind, nil)
	return nil
}

// begin is [watch.Begin] for an entrant, with no Call in any frame, to keep its stack small.
func (l *Lock) begin(ctx context.Context, id sys.ID, kind Kind) *watch.Wait {
	w := watch.New(ctx, sys.NonDurable)
	w.Call.Edit().Ask(ctx, l.Subject(kind), id, kind != Mutex)
	w.Start(sys.Now())
	return w
}

// traceAsking and traceAcquired pass a description straight on, since each copy of one is slow.

func (l *Lock) traceAsking(id sys.ID, kind Kind, key Key) {
	if key != nil {
		watch.Holds.Asking(key.Describe(), id, watch.Exclusive)
	} else {
		watch.Holds.Asking(l.Traced(kind.String()), id, watch.Exclusive)
	}
}

func (l *Lock) traceAcquired(id sys.ID, kind Kind, key Key) {
	if key != nil {
		watch.Holds.Acquired(key.Describe(), id, watch.Exclusive)
	} else {
		watch.Holds.Acquired(l.Traced(kind.String()), id, watch.Exclusive)
	}
}

// acquired tells the tracer and the race detector that id has taken a hold. key is as for
// [Lock.Wait].
func (l *Lock) acquired(id sys.ID, kind Kind, key Key) {
	if sys.Race || watch.Tracing.Get() {
		l.tellAcquired(id, kind, key)
	}
}

// tellAcquired is the part of acquired that doesn't inline.
func (l *Lock) tellAcquired(id sys.ID, kind Kind, key Key) {
	// A hold that was taken just before tracing began is not careful. A fast path could
	// release it unseen, so the tracer must not hear of it.
	if watch.Tracing.Get() && l.load()&(careful|biased) != 0 {
		l.traceAcquired(id, kind, key)
	}
	if sys.Race {
		sys.RaceAcquire(l.raceEdge(key))
		if key == nil { // A table's lock goes on to serve other keys.
			sys.RaceChange(&l.word)
		}
	}
}

func (l *Lock) raceEdge(key Key) unsafe.Pointer {
	if key != nil {
		return key.RaceEdge()
	}
	return unsafe.Pointer(l)
}

// TryAcquire is Acquire, but reports false rather than wait.
func (l *Lock) TryAcquire(id sys.ID, kind Kind) bool {
	l.RaceUse()
	if !l.Try(id, kind) {
		return false
	}
	l.acquired(id, kind, nil)
	return true
}

// TellResumed tells the tracer and the race detector that id has taken a hold back after a
// wait on a Cond.
func (l *Lock) TellResumed(id sys.ID, kind Kind) {
	if watch.Tracing.Get() {
		l.traceAsking(id, kind, nil)
	}
	l.acquired(id, kind, nil)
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
	l.RaceRelease()
	switch {
	case l.Release(id, kind):
		return nil
	case kind == Monitor:
		return NotOwner("release")
	}
	return NotLocked("Unlock")
}
