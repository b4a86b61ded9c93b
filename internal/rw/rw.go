// Package rw builds read-write locks on an exclusive one.
//
// That lock is the turnstile. A writer keeps it from start to finish, and a
// reader that finds a writer passes through it. So all the queueing, fairness,
// bias and cancellation are the turnstile's, and the only other sleeper is the
// one writer that has it and waits for the readers to drain.
//
// Readers are counted in the state word, or, when they contend for that, in
// per-lock shards: see spread.go.
package rw

import (
	"fmt"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The state word.
const (
	readersMask = 1<<32 - 1

	draining = 1 << 32 // the turnstile's holder waits for the readers to leave
	writing  = 1 << 33 // it has the lock
	asleep   = 1 << 34 // it may be parked, so the last reader must look
	fair     = 1 << 35 // every reader takes the turnstile
	spread   = 1 << 36 // the shards may be open

	// The top bits count the writers that wait for the turnstile. A carry out of
	// them would only let readers overtake.
	queuedUnit = 1 << 37
	queuedMask = 1<<64 - queuedUnit

	writer = queuedMask | draining | writing
)

// MaxReaders is the most read holds that a lock takes.
const MaxReaders = 1 << 24

var errTooManyReaders = fmt.Errorf("synchronized: a lock has more than %d read holds; look for a missing RUnlock", MaxReaders)

// core is what Mutex and Monitor share.
type core struct {
	turnstile lock.Lock
	state     sys.Uint64
}

// A flavour is a Mutex or a Monitor. As a waits.Lock it is what a draining
// writer waits for.
type flavour interface {
	waits.Lock
	waits.Subject
	// gather moves any read holds that are outside the state word into it.
	gather()
}

// SetClass reports false, and changes nothing, if the lock has been used for
// writing or is in use.
func (c *core) SetClass(class *lock.Class) bool {
	if c.state.Load()&^fair != 0 || !c.turnstile.SetClass(class) {
		return false
	}
	if class.Fair() {
		c.state.Store(fair)
	} else {
		c.state.Store(0)
	}
	return true
}

// Holder is 0, since a draining writer waits for readers alone.
func (*core) Holder() sys.ID { return 0 }

func (c *core) describe(typ string) waits.Description {
	return waits.Description{Lock: c.turnstile.Name(typ)}
}

func (c *core) latch() *park.Queue { return park.Lock(unsafe.Pointer(&c.state)) }

// addReader counts a reader, unless any of the bits in unless is set.
func (c *core) addReader(unless uint64) bool {
	for {
		s := c.state.Load()
		if s&unless != 0 {
			return false
		}
		if s&readersMask >= MaxReaders {
			panic(errTooManyReaders)
		}
		if c.state.CompareAndSwap(s, s+1) {
			return true
		}
	}
}

// dropReader reports false if the state word counts no reader.
func (c *core) dropReader() bool {
	dropped, last := c.uncountReader()
	if last {
		q := c.latch()
		wakeWriter(q)
		q.Unlock()
	}
	return dropped
}

// uncountReader also reports whether a sleeping writer waited for this reader alone.
func (c *core) uncountReader() (dropped, last bool) {
	for {
		s := c.state.Load()
		if s&readersMask == 0 {
			return false, false
		}
		if c.state.CompareAndSwap(s, s-1) {
			return true, s&(readersMask|asleep) == 1|asleep
		}
	}
}

// wakeWriter may come late and wake a later writer, which sleeps again.
func wakeWriter(q *park.Queue) {
	if w := q.Lists[0].Front(); w != nil {
		q.Wake(w)
	}
}

// readInTurn takes a read hold by way of the turnstile.
func (c *core) readInTurn(call lock.Call) error {
	take := c.turnstile.Take
	if c.state.Load()&queuedMask != 0 {
		// Overtaking would keep the writer queued, and every reader on this path.
		take = c.turnstile.TakeInTurn
	}
	if err := take(call); err != nil {
		return err
	}
	defer c.turnstile.Release(call.ID, call.Kind)
	c.addReader(0)
	return nil
}

// queueToWrite takes the turnstile for a writer that has found it held. New
// readers must then pass through it too, so they can't overtake for long.
func (c *core) queueToWrite(call lock.Call) error {
	c.state.Add(queuedUnit)
	defer c.state.Add(-queuedUnit)
	err := c.turnstile.Take(call)
	if err == nil {
		c.change(0, draining)
	}
	return err
}

// claim makes the turnstile's holder the writer if there is no reader.
func (c *core) claim() bool {
	for {
		s := c.state.Load()
		if s&(readersMask|spread) != 0 {
			return false
		}
		if c.state.CompareAndSwap(s, s&(fair|queuedMask)|writing) {
			return true
		}
	}
}

func (c *core) change(clear, set uint64) {
	for {
		if s := c.state.Load(); c.state.CompareAndSwap(s, s&^clear|set) {
			return
		}
	}
}

// drain makes the turnstile's holder the writer once the readers have left. If
// it fails, it gives up the turnstile.
func (c *core) drain(call lock.Call, f flavour) error {
	c.change(0, draining)
	f.gather()
	for i := 0; i < drainSpins && sys.Multicore && !sys.Exploring; i++ {
		if c.claim() {
			return nil
		}
		sys.Pause(1 + i)
	}
	if c.claim() {
		return nil
	}

	me, done := waits.Begin(call.Ctx, call.ID, sys.Shared, waits.Target{
		Queue: unsafe.Pointer(&c.state), Lock: f, Subject: f,
		Strict: call.Strict, Returning: call.Returning, ForReaders: true,
	})
	since := sys.Now()
	q := c.latch()
	q.Lists[0].Push(&me.Waiter)
	waits.Queue(&me.Waiter)
	c.change(0, asleep)
	got := c.claim()
	for check := park.Hook(me); !got && !me.Doomed(); check = nil {
		me.Rearm()
		woken := q.Park(&me.Waiter, done, check)
		q = c.latch()
		if got = c.claim(); !woken {
			break
		}
	}
	me.Leave()
	q.Unlock()
	c.turnstile.Class().NoteWait(since)

	err := me.End(call.Ctx, got)
	if err != nil {
		c.change(draining|asleep, 0)
		c.turnstile.Release(call.ID, call.Kind)
		return call.Fail(err)
	}
	return nil
}

const drainSpins = 12

// stopWriting lets readers in, and reports false if there was no writer. The
// caller goes on to release the turnstile.
func (c *core) stopWriting() bool {
	for {
		s := c.state.Load()
		if s&writing == 0 {
			return false
		}
		if c.state.CompareAndSwap(s, s&^writing) {
			return true
		}
	}
}
