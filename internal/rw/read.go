package rw

import (
	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// mayStay reports whether a reader that has just counted itself, and so made the state s,
// may keep its hold. If not, mayStay takes the reader out of the count again.
func (c *core) mayStay(s uint64) bool {
	if readers(s) > MaxReaders {
		c.dropReader()
		panic(errTooManyReaders)
	}
	if s&(writing|draining|fair) == 0 {
		if s&queuedMask == 0 {
			return true
		}
		if c.turnstile.MayPass() { // This also counts that the first queued writer is overtaken.
			return true
		}
	}
	c.dropReader()
	return false
}

// addReader counts a reader, and reports whether it did. It refuses if there are too many
// readers, or if the state has any of the bits in unless.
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

// checkReaderLimit panics if the lock has as many readers as it can take. addReader doesn't
// say why it has refused, so its callers find out here.
func (c *core) checkReaderLimit() {
	if readers(c.state.Load()) >= MaxReaders {
		panic(errTooManyReaders)
	}
}

// dropReader takes one reader out of the count.
func (c *core) dropReader() { c.addToReaders(-1) }

// addToReaders changes the count of readers, and wakes whoever waits for that to be zero.
func (c *core) addToReaders(n int64) {
	if isDrained(c.state.Add(n * oneReader)) {
		c.wakeDrainer()
	}
}

// isDrained reports whether the last reader has left, and a sleeper or an observer may be
// waiting to hear of that.
func isDrained(s uint64) bool { return s&writing == 0 && s&(parked|marked) != 0 && readers(s) == 0 }

// FinishRead must follow the end of a user's read hold, which has made the state s, unless
// that is neither drained nor awaitsUnwoken. The caller holds no latch.
func (c *core) FinishRead(s uint64) {
	if isDrained(s) {
		c.wakeDrainer()
	} else {
		c.giveWay(s, sys.Yield)
	}
}

// wakeDrainer wakes the writer that the last reader kept out, and clears the readers' mark.
// A late call may wake a later writer, which only goes back to sleep.
func (c *core) wakeDrainer() {
	c.unmark()
	latch := c.latch()
	if all := c.sleepers.Get(); all != nil && all.drainer.Len() > 0 {
		latch.Wake(all.drainer.Front())
	}
	latch.Unlock()
}

// awaitRead takes a read hold for a reader that has been turned away. In a fair class the
// reader queues for the turnstile. Otherwise it spins, and then sleeps.
func (c *core) awaitRead(call *watch.Call, kind lock.Kind) error {
	if c.state.Load()&fair != 0 {
		err := c.turnstile.Take(call, kind)
		if err == nil {
			c.passTurnstile(call.ID, kind)
		}
		return err
	}
	if c.state.Load()&parked == 0 { // If others have had to sleep, spinning is unlikely to pay.
		c.turnstile.MakeWay()
		tryAgain := func() bool { return c.mayStay(c.state.Add(oneReader)) }
		if sys.Spin(&c.state, writing|draining, sys.AllAside, tryAgain) {
			return nil
		}
	}
	return c.sleepToRead(call)
}

// passTurnstile gives a read hold to id, which has the turnstile, and releases the
// turnstile.
func (c *core) passTurnstile(id sys.ID, kind lock.Kind) {
	got := c.addReader(0) // No writer can be at work, so only the limit can refuse.
	c.turnstile.Release(id, kind)
	if !got {
		panic(errTooManyReaders)
	}
}

// sleepToRead sleeps until admitReaders has counted the caller as a reader, unless the way
// is clear already. It sets parked by a compare-and-swap on the state that it found
// blocked, so the writer that unblocks it can't miss the sleeper.
func (c *core) sleepToRead(call *watch.Call) error {
	w := watch.Begin(call, sys.NonDurable, sys.Now())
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
	w.CountQueued(c.turnstile.Class().Watched())
	w.Join(latch, &c.ensureSleepers().readers)
	w.Sleep(w.Done.Get(), watch.Blocking{})
	// admitReaders takes a reader out of the list, and w.Latch then returns nil. A reader that
	// is still in the list was cancelled, or was chosen to break a deadlock.
	latch = w.Latch()
	if latch != nil {
		w.Quit(false)
		c.freeSleepersIfNone()
		latch.Unlock()
	} else {
		c.crowd().unwoken.Add(-1)
	}
	return w.End(latch == nil)
}

// admitReaders gives a read hold to each sleeping reader and wakes it, unless another
// writer is at work. It must follow each writer's leaving or giving up. The state s says
// whether anyone was asleep then.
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
		s = c.state.Load()
		if s&(writing|draining) != 0 {
			break
		}
		if c.state.CompareAndSwap(s, s+uint64(all.readers.Len())*oneReader) {
			c.crowd().admit(all.readers.Len(), sys.Processors())
			for w := all.readers.Front(); w != nil; w = all.readers.Front() {
				latch.Wake(w)
				watch.Of(w).Quit(true)
			}
		}
	}
	c.freeSleepersIfNone()
}
