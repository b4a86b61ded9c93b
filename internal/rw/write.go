package rw

import (
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// takeTurnstile takes the turnstile for a writer that doesn't have it. A writer that has to
// queue counts itself in the state, so that readers know of it, and leaves the queue with
// draining set. So after a success the caller must go on to finishWrite.
func (c *core) takeTurnstile(call *watch.Call, kind lock.Kind) error {
	if c.turnstile.Enter(call.ID, kind) {
		return nil
	}
	c.turnstile.MakeWay()
	// If other writers have had to sleep, more that spin only take the cache line from the one at work. On few
	// processors that costs less than a queue which never empties.
	if (sys.Processors() <= fewProcessors || c.state.Load()&queuedMask == 0) && c.turnstile.Spin(call.ID, kind) {
		return nil
	}
	w := watch.Begin(call, sys.NonDurable, sys.Now())
	c.state.Add(oneQueued)
	got := c.turnstile.Queue(w)
	if got {
		c.state.Add(draining - oneQueued)
		call.Prolong(w)
	} else {
		c.admitReaders(c.state.Add(-oneQueued)) // Readers may have gone to sleep because this writer was overdue.
	}
	return w.End(got)
}

// tryWrite takes the write lock for id unless that means waiting. gather is as for finishWrite.
func (c *core) tryWrite(id sys.ID, kind lock.Kind, gather func()) (got bool) {
	if s := c.state.Load(); s&(writing|draining) != 0 || readers(s) > 0 {
		return false
	}
	if !c.turnstile.Try(id, kind) {
		return false
	}
	if gather != nil {
		gather()
	}
	got = c.becomeWriter()
	if !got {
		c.turnstile.Release(id, kind)
	}
	return got
}

// becomeWriter gives the write lock to the turnstile's holder if there is no reader, and
// reports whether it did.
func (c *core) becomeWriter() bool {
	for {
		s := c.state.Load()
		if readers(s) != 0 || s&spread != 0 {
			return false
		}
		if c.state.CompareAndSwap(s, s&^draining|writing) {
			return true
		}
	}
}

// finishWrite waits for the readers to leave, and then gives the write lock to the caller, which
// holds the turnstile. gather, if set, moves all of the readers into the state. If finishWrite
// fails, it lets readers in again and releases the turnstile.
func (c *core) finishWrite(call *watch.Call, kind lock.Kind, gather func()) error {
	if !c.becomeWriter() {
		if c.state.Load()&draining == 0 { // Only the turnstile's holder changes the bit.
			c.state.Add(draining)
		}
		if gather != nil {
			gather()
		}
		if !c.becomeWriter() && !sys.Spin(&c.state, readersMask, sys.NoneAside, c.becomeWriter) {
			return c.sleepToWrite(call, kind)
		}
	}
	call.Finish()
	return nil
}

// sleepToWrite is the rest of finishWrite, for a writer that has set draining.
func (c *core) sleepToWrite(call *watch.Call, kind lock.Kind) error {
	call.ForReaders = true
	w := watch.Begin(call, sys.NonDurable, sys.Now())
	latch := c.latch()
	if c.sleepers.Get() == nil {
		c.state.Add(parked)
	}
	w.CountQueued(c.turnstile.Class().Watched())
	w.Join(latch, &c.ensureSleepers().drainer)
	// The last reader may have left before parked was set, and so have woken nobody.
	got := c.becomeWriter()
	for cancelled := false; !got && !cancelled && !w.Doomed(); {
		cancelled = !w.Sleep(w.Done.Get(), watch.Blocking{})
		latch = w.Latch()
		got = c.becomeWriter()
	}
	w.Quit(got)
	c.freeSleepersIfNone()
	latch.Unlock()
	if !got {
		c.admitReaders(c.state.Add(-draining))
		c.turnstile.Release(call.ID, kind)
	}
	return w.End(got)
}

// stopWriting lets readers in, and reports false if there was no writer. The
// caller goes on to release the turnstile.
func (c *core) stopWriting() bool {
	for {
		s := c.state.Load()
		if s&writing == 0 {
			return false
		}
		if c.state.CompareAndSwap(s, s&^writing) {
			if s&parked != 0 {
				c.turnstile.Unmark() // The observer hears that the write is over before any read begins.
				c.admitReaders(s)
			}
			return true
		}
	}
}
