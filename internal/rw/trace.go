package rw

import (
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// RaceEdges are the two addresses through which the race detector orders the holders of a
// read-write lock. Readers release into one that only writers acquire, so that readers
// aren't ordered among themselves.
type RaceEdges struct{ Writers, Readers unsafe.Pointer }

func (c *core) raceEdges() RaceEdges { return RaceEdges{unsafe.Pointer(c), unsafe.Pointer(&c.state)} }

// Acquire tells the race detector that the caller has taken a hold.
func (e RaceEdges) Acquire(mode watch.Mode) {
	sys.RaceAcquire(e.Writers)
	if mode == watch.Exclusive {
		sys.RaceAcquire(e.Readers)
	}
}

// Release tells the race detector that the caller is about to end a hold.
func (e RaceEdges) Release(mode watch.Mode) {
	if mode == watch.Exclusive {
		sys.RaceRelease(e.Writers)
	} else {
		sys.RaceRelease(e.Readers)
	}
}

// telling reports whether the tracer or the race detector has to hear of holds.
func telling() bool { return sys.Race || watch.Tracing.Get() }

// asking tells the tracer that id is about to make a call that may block. typ is the name of the lock's
// public type.
func (c *core) asking(typ string, id sys.ID, mode watch.Mode) {
	c.turnstile.RaceUse()
	if watch.Tracing.Get() {
		watch.Holds.Asking(c.turnstile.Traced(typ), id, mode)
	}
}

// acquired tells the tracer and the race detector of a new hold if ok is set, and returns
// ok.
func (c *core) acquired(ok bool, typ string, id sys.ID, mode watch.Mode) bool {
	c.turnstile.RaceUse()
	if ok {
		if watch.Tracing.Get() {
			watch.Holds.Acquired(c.turnstile.Traced(typ), id, mode)
		}
		c.raceEdges().Acquire(mode)
	}
	return ok
}

// releasing tells the tracer and the race detector of a release that is about to be made.
// last says that the hold is id's last in that mode, which is the only one that the tracer
// hears of.
func (c *core) releasing(id sys.ID, mode watch.Mode, last bool) {
	if watch.Tracing.Get() && last {
		watch.Holds.Releasing(c.turnstile.Place(), id, mode)
	}
	if mode == watch.Exclusive {
		c.turnstile.RaceRelease()
	} else {
		c.turnstile.RaceUse()
		c.raceEdges().Release(mode)
	}
}
