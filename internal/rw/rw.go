// Package rw builds read-write locks on an exclusive one.
//
// That lock is the turnstile. A writer keeps it from start to finish, so writers'
// queueing, fairness, bias and cancellation are the turnstile's. Readers count
// themselves in a state word:
//
//	| readers, 32 bits | queued writers, 24 bits | marked | spread | fair | parked | draining | writing |
//
//	state     flag      a new reader                 the turnstile's holder
//	open                gets in                      none, or about to move on
//	draining  draining  sleeps                       waits for the readers to leave
//	written   writing   sleeps                       has the lock
//
// A reader adds itself first and looks afterwards, and takes itself out again if it
// may not stay. Whoever ends a write, or gives up waiting for one, lets in all of
// the sleeping readers before it releases the turnstile. While the lock is open
// and writers are queued, readers pass them as far as the turnstile lets anyone.
//
// In a fair class every reader goes through the turnstile instead.
package rw

import (
	"fmt"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

const (
	writing = 1 << iota
	draining
	parked // there are sleepers; it changes under the latch
	fair
	spread // the readers may be in shards too: see spread.go
	marked // an observer is timing the read holds; the last reader to leave clears it

	oneQueued  = 1 << 8
	oneReader  = 1 << 32
	queuedMask = oneReader - oneQueued
)

// MaxReaders is the most read holds that a lock is sure to take.
const MaxReaders = 1 << 24

var errTooManyReaders = fmt.Errorf("synchronized: a lock has more than %d read holds; look for a missing RUnlock", MaxReaders)

// readers is below zero after one release too many, or of a hold that is in a shard.
func readers(state uint64) int { return int(int64(state) >> 32) }

// core is what Mutex and Monitor share.
type core struct {
	turnstile lock.Lock
	state     sys.Uint64
	sleepers  sys.Cell[*sleepers] // nil unless parked
}

// sleepers are those who don't wait for the turnstile. The latch guards them.
type sleepers struct{ readers, drainer park.List }

var freeSleepers sys.Pool[sleepers]

// latch takes the turnstile's, so that a sleeper's class can be read under it.
func (c *core) latch() *park.Latch { return park.LatchAt(unsafe.Pointer(&c.turnstile)) }

// Turnstile returns the lock that writers hold.
func (c *core) Turnstile() *lock.Lock { return &c.turnstile }

// inflate and deflate are called under the latch. inflate follows the setting of parked.
func (c *core) inflate() *sleepers {
	if c.sleepers.Get() == nil {
		c.sleepers.Set(freeSleepers.Get())
	}
	return c.sleepers.Get()
}

func (c *core) deflate() {
	if s := c.sleepers.Get(); s.readers.Len()+s.drainer.Len() == 0 {
		c.sleepers.Set(nil)
		c.state.Add(-parked)
		freeSleepers.Put(s)
	}
}

// SetClass reports false, and changes nothing, if the lock is in use or its
// turnstile shows that it has been.
func (c *core) SetClass(class *lock.Class) bool {
	if c.state.Load()&^(fair|marked) != 0 || !c.turnstile.SetClass(class) {
		return false
	}
	c.state.Store(stateOf(class))
	return true
}

func stateOf(class *lock.Class) uint64 {
	if class.Fair() {
		return fair
	}
	return 0
}

// Holder implements part of [watch.Subject].
func (c *core) Holder() sys.ID { return c.turnstile.Holder() }

// Address implements part of [watch.Subject].
func (c *core) Address() uintptr { return c.turnstile.Address() }

// Mark implements part of [watch.Subject].
func (c *core) Mark() watch.Marking {
	for {
		s := c.state.Load()
		if s&writing != 0 || readers(s) <= 0 {
			return c.turnstile.Mark()
		}
		if known := s&marked != 0; known || c.state.CompareAndSwap(s, s|marked) {
			return watch.Marking{Held: true, Known: known, Shared: true}
		}
	}
}

// unmark is for the last reader to leave.
func (c *core) unmark() {
	for s := c.state.Load(); s&marked != 0; s = c.state.Load() {
		if c.state.CompareAndSwap(s, s&^marked) {
			watch.Waits.Released(c.Address())
			return
		}
	}
}

// inspect reads the lock, less any shards.
func (c *core) inspect() lock.View {
	v := c.turnstile.Inspect()
	defer c.latch().Unlock()
	state := c.state.Load()
	if state&writing == 0 {
		v.Holds = 0
	}
	v.Readers = readers(state)
	if s := c.sleepers.Get(); s != nil {
		v.Entering += s.readers.Len() + s.drainer.Len()
	}
	return v
}

// Edges are the race detector's two for a read-write lock. Readers release into
// one that only writers acquire, so that they aren't ordered by it.
type Edges struct{ Writers, Readers unsafe.Pointer }

func (c *core) edges() Edges { return Edges{unsafe.Pointer(c), unsafe.Pointer(&c.state)} }

// Acquire follows the taking of a hold.
func (e Edges) Acquire(mode watch.Mode) {
	if sys.RaceAcquire(e.Writers); mode == watch.Exclusive {
		sys.RaceAcquire(e.Readers)
	}
}

// Release comes before the end of one.
func (e Edges) Release(mode watch.Mode) {
	if mode == watch.Exclusive {
		sys.RaceRelease(e.Writers)
	} else {
		sys.RaceRelease(e.Readers)
	}
}

// acquire calls take for a user, and tells the tracer and the race detector.
// again says that the caller has the lock already, and so can't block.
func (c *core) acquire(typ string, call *watch.Call, mode watch.Mode, again bool, take func() error) error {
	c.turnstile.RaceUse()
	if watch.Tracing.Get() && !again {
		watch.Holds.Asking(c.turnstile.Traced(typ), call.ID, mode)
	}
	err := take()
	c.acquired(err == nil, typ, call.ID, mode)
	return err
}

// acquired tells them of a hold if ok is set, and returns ok.
func (c *core) acquired(ok bool, typ string, id sys.ID, mode watch.Mode) bool {
	if c.turnstile.RaceUse(); ok {
		if watch.Tracing.Get() {
			watch.Holds.Acquired(c.turnstile.Traced(typ), id, mode)
		}
		c.edges().Acquire(mode)
	}
	return ok
}

// releasing tells them of a release that is about to be made. last says that it
// is id's last of that mode.
func (c *core) releasing(id sys.ID, mode watch.Mode, last bool) {
	if watch.Tracing.Get() && last {
		watch.Holds.Releasing(c.turnstile.Place(), id, mode)
	}
	if mode == watch.Exclusive {
		c.turnstile.RaceRelease()
	} else {
		c.turnstile.RaceUse()
		c.edges().Release(mode)
	}
}
