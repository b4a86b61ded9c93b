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
	writing  = 1 << iota // the turnstile's holder has the write lock
	draining             // the turnstile's holder waits for the readers to leave
	parked               // core.sleepers is not empty; the bit changes under the latch
	fair                 // the class is fair
	spread               // the readers may be in shards too: see spread.go
	marked               // an observer is timing the read holds; the last reader to leave clears it

	readerShift = 30 // With more, oneReader would not fit in an instruction.

	oneQueued   = 1 << 6
	oneReader   = 1 << readerShift
	queuedMask  = oneReader - oneQueued
	readersMask = 1<<64 - oneReader
	negative    = 1 << 63 // the count of readers is below zero
)

// fewProcessors is the most on which it pays to yield to a crowd of readers, or to spin behind writers that sleep.
const fewProcessors = 3

// MaxReaders is the most read holds that a lock is sure to take.
const MaxReaders = 1 << 24

var errTooManyReaders = fmt.Errorf("synchronized: a lock has more than %d read holds; look for a missing RUnlock", MaxReaders)

// readers returns the count of readers in a state. It is below zero after one release too
// many, or after the release of a hold that is still counted in a shard.
func readers(state uint64) int { return int(int64(state) >> readerShift) }

// A core is the part of a read-write lock that Mutex and Monitor have in common.
type core struct {
	turnstile lock.Lock
	state     sys.Uint64
	sleepers  sys.Cell[*sleepers] // nil unless parked
}

// sleepers are the callers that sleep elsewhere than in the turnstile's queue: readers that
// wait for a writer, and the one writer that waits for readers. The latch guards them.
type sleepers struct{ readers, drainer park.List }

var freeSleepers sys.Pool[sleepers]

// latch takes and returns the turnstile's latch. Sharing that latch lets an observer read a
// sleeper's class under it.
func (c *core) latch() *park.Latch { return park.LatchAt(unsafe.Pointer(&c.turnstile)) }

// Turnstile returns the lock that writers hold.
func (c *core) Turnstile() *lock.Lock { return &c.turnstile }

// ensureSleepers returns the lists of sleepers, and makes them if need be. The caller holds
// the latch, and has set parked.
func (c *core) ensureSleepers() *sleepers {
	if c.sleepers.Get() == nil {
		c.sleepers.Set(freeSleepers.Get())
	}
	return c.sleepers.Get()
}

// freeSleepersIfNone recycles the lists and clears parked, if nobody is left in them. The
// caller holds the latch.
func (c *core) freeSleepersIfNone() {
	if s := c.sleepers.Get(); s.readers.Len()+s.drainer.Len() == 0 {
		c.sleepers.Set(nil)
		c.state.Add(-parked)
		freeSleepers.Put(s)
	}
}

// SetClass gives the lock a class. It reports false, and changes nothing, if the lock is in
// use or its turnstile shows that it has been.
func (c *core) SetClass(class *lock.Class) bool {
	if c.state.Load()&^(fair|marked) != 0 {
		return false
	}
	if !c.turnstile.SetClass(class) {
		return false
	}
	c.state.Store(idleState(class))
	return true
}

// idleState returns the state of an idle lock of this class.
func idleState(class *lock.Class) uint64 {
	if class.Fair() {
		return fair
	}
	return 0
}

// Holder implements part of [watch.Subject].
func (c *core) Holder() sys.ID { return c.turnstile.Holder() }

// Address implements part of [watch.Subject].
func (c *core) Address() uintptr { return c.turnstile.Address() }

// Mark implements part of [watch.Subject]. All of the read holds share one mark, which is in
// the state word. A writer's hold is marked in the turnstile.
func (c *core) Mark() watch.Marking {
	for {
		s := c.state.Load()
		if s&writing != 0 || readers(s) <= 0 {
			return c.turnstile.Mark()
		}
		if s&marked != 0 {
			return watch.Marking{Held: true, Known: true, Shared: true}
		}
		if c.state.CompareAndSwap(s, s|marked) {
			return watch.Marking{Held: true, Shared: true}
		}
	}
}

// unmark clears the mark, if there is one, and tells the observer that the read holds are
// over. The last reader to leave calls it.
func (c *core) unmark() {
	for s := c.state.Load(); s&marked != 0; s = c.state.Load() {
		if c.state.CompareAndSwap(s, s&^marked) {
			watch.Waits.Released(c.Address())
			return
		}
	}
}

// Inspect reads the lock without changing it. It leaves out any readers in shards.
func (c *core) Inspect() lock.View {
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
