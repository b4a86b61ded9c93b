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

// acquire calls take for a user, and tells the tracer and the race detector. typ is the name
// of the lock's public type. reentering says that the caller has the lock already, so that
// the tracer need not hear it ask.
func (c *core) acquire(typ string, call *watch.Call, mode watch.Mode, reentering bool, take func() error) error {
	c.turnstile.RaceUse()
	if watch.Tracing.Get() && !reentering {
		watch.Holds.Asking(c.turnstile.Traced(typ), call.ID, mode)
	}
	err := take()
	c.acquired(err == nil, typ, call.ID, mode)
	return err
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
