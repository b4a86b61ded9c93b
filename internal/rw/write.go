package rw

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// takeTurnstile takes it for a writer that doesn't have it, and that must go on to drain.
func (c *core) takeTurnstile(call *watch.Call, kind lock.Kind) error {
	if c.turnstile.Enter(call.ID, kind) || c.turnstile.Spin(call.ID, kind) {
		return nil
	}
	c.state.Add(oneQueued)
	err := c.turnstile.Queue(call)
	if err == nil {
		c.state.Add(draining - oneQueued)
		return nil
	}
	c.admitReaders(c.state.Add(-oneQueued))
	return call.Finish(err)
}

// claim makes the turnstile's holder the writer if there is no reader.
func (c *core) claim() bool {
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

// announce has the turnstile's holder turn new readers away.
func (c *core) announce() {
	if c.state.Load()&draining == 0 {
		c.state.Add(draining)
	}
}

// A writer looks for the readers to have left this often, and this long, before it sleeps.
const drainStep, drainSpin = 80 * time.Nanosecond, 3 * time.Microsecond

// drain makes the turnstile's holder, which has announced itself, the writer once
// the readers have left. If it fails, it gives up the turnstile.
func (c *core) drain(call *watch.Call, kind lock.Kind) error {
	for spent := time.Duration(0); spent < drainSpin && sys.CanSpin(); spent += drainStep {
		if c.claim() {
			return call.Finish(nil)
		}
		sys.Pause(drainStep)
	}
	if c.claim() {
		return call.Finish(nil)
	}
	call.ForReaders = true
	since := sys.Now()
	w := watch.Begin(call, sys.Shared, since)
	latch := c.latch()
	if c.sleepers.Get() == nil {
		c.state.Add(parked)
	}
	call.Count(c.turnstile.Class().Watched(), since)
	w.Join(latch, &c.inflate().drainer)
	got := c.claim()
	for woken := true; !got && woken && !w.Doomed(); got = c.claim() {
		woken = w.Sleep(w.Done.Get(), watch.Blocking{})
		latch = w.Latch()
	}
	w.Quit(got)
	c.deflate()
	latch.Unlock()
	if !got {
		c.admitReaders(c.state.Add(-draining))
		c.turnstile.Release(call.ID, kind)
	}
	return call.Finish(w.End(got))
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
				c.turnstile.Unmark()
				c.admitReaders(s)
			}
			return true
		}
	}
}
