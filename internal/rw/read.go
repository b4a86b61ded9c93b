package rw

import (
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// mayStay is for a reader whose adding itself made the state s. If it reports
// false, it has taken the reader out again.
func (c *core) mayStay(s uint64) bool {
	if readers(s) > MaxReaders {
		c.dropReader()
		panic(errTooManyReaders)
	}
	if s&(writing|draining|fair) == 0 && (s&queuedMask == 0 || c.turnstile.MayPass()) {
		return true
	}
	c.dropReader()
	return false
}

// addReader counts a reader, unless there are too many or any of the bits in
// unless is set.
func (c *core) addReader(unless uint64) bool {
	for {
		s := c.state.Load()
		if s&unless != 0 || readers(s) >= MaxReaders {
			return false
		}
		if c.state.CompareAndSwap(s, s+oneReader) {
			return true
		}
	}
}

// refuse reports false for a reader that was not added, and panics if that was
// because there are too many.
func (c *core) refuse() bool {
	if readers(c.state.Load()) >= MaxReaders {
		panic(errTooManyReaders)
	}
	return false
}

func (c *core) dropReader() { c.wakeDrainer(c.state.Add(-oneReader)) }

// wakeDrainer follows each change that can leave no reader, and that made the
// state s.
func (c *core) wakeDrainer(s uint64) {
	if isDrained(s) {
		c.Drained()
	}
}

func isDrained(s uint64) bool { return s&writing == 0 && s&(parked|marked) != 0 && readers(s) == 0 }

// Drained wakes the writer that the last reader kept out. It may come late and wake
// a later one, which sleeps again.
func (c *core) Drained() {
	c.unmark()
	latch := c.latch()
	if all := c.sleepers.Get(); all != nil && all.drainer.Len() > 0 {
		latch.Wake(all.drainer.Front())
	}
	latch.Unlock()
}

// awaitRead counts a reader that has been turned away, once it may stay.
func (c *core) awaitRead(call *watch.Call, kind lock.Kind) error {
	if c.state.Load()&fair != 0 {
		err := c.turnstile.Take(call, kind)
		if err == nil {
			c.passTurnstile(call.ID, kind)
		}
		return err
	}
	if c.state.Load()&parked == 0 && sys.Spin(&c.state, writing|draining, func() bool { return c.mayStay(c.state.Add(oneReader)) }) {
		return nil
	}
	return c.sleepToRead(call)
}

// passTurnstile makes a reader of the turnstile's holder.
func (c *core) passTurnstile(id sys.ID, kind lock.Kind) {
	added := c.addReader(0)
	if c.turnstile.Release(id, kind); !added {
		panic(errTooManyReaders)
	}
}

func (c *core) sleepToRead(call *watch.Call) error {
	since := sys.Now()
	w := watch.Begin(call, sys.Shared, since)
	blocking := uint64(writing | draining)
	if !c.turnstile.MayPass() {
		blocking |= queuedMask
	}
	latch := c.latch()
	for {
		s := c.state.Load()
		if s&blocking == 0 && c.state.CompareAndSwap(s, s+oneReader) {
			latch.Unlock()
			return w.End(true)
		}
		if s&blocking != 0 && c.state.CompareAndSwap(s, s|parked) {
			break
		}
	}
	call.Count(c.turnstile.Class().Watched(), since)
	w.Join(latch, &c.inflate().readers)
	w.Sleep(w.Done.Get(), watch.Blocking{})
	// One that is still in the list was cancelled or doomed.
	if latch = w.Latch(); latch != nil {
		w.Quit(false)
		c.deflate()
		latch.Unlock()
	}
	return call.Finish(w.End(latch == nil))
}

// admitReaders lets in all of the sleeping readers, unless a writer is at work.
// It follows each writer's leaving, which made the state s.
func (c *core) admitReaders(s uint64) {
	if s&parked == 0 {
		return
	}
	latch := c.latch()
	defer latch.Unlock()
	all := c.sleepers.Get()
	if all == nil {
		return
	}
	for all.readers.Len() > 0 {
		if s = c.state.Load(); s&(writing|draining) != 0 {
			break
		}
		if c.state.CompareAndSwap(s, s+uint64(all.readers.Len())*oneReader) {
			for all.readers.Len() > 0 {
				w := all.readers.Front()
				latch.Wake(w)
				watch.Of(w).Quit(true)
			}
		}
	}
	c.deflate()
}
