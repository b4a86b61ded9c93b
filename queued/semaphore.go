package queued

import (
	"context"
	"fmt"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Semaphore lends out a number of permits. A request that can't be met yet
// holds back the queued ones behind it, so a large one doesn't starve.
type Semaphore struct {
	free Synchronizer // Its state is the permits that are not lent out.
	// size is the number of permits in all. During a Resize it may be more, but never less.
	size     sys.Uint64
	resizing sys.Latch
}

// NewSemaphore returns a semaphore of size permits, on which a new request may
// overtake the queue. It panics if size is negative.
func NewSemaphore(size int64) *Semaphore {
	s := new(Semaphore)
	s.Resize(count("NewSemaphore", size))
	return s
}

// NewFairSemaphore is [NewSemaphore] for one that serves Acquire in order of arrival.
func NewFairSemaphore(size int64) *Semaphore {
	s := NewSemaphore(size)
	s.free.Fair = true
	return s
}

// Acquire takes n permits. It returns ctx.Err(), and takes none, if ctx is done
// already or ends first. It fails if n is more than the semaphore's size: at once,
// or at its turn in the queue if [Semaphore.Resize] has made it so. It panics if n
// is negative.
func (s *Semaphore) Acquire(ctx context.Context, n int64) error {
	size := int64(s.size.Load())
	if count("Acquire", n) <= size {
		err := s.free.AcquireShared(ctx, func(free int64) (int64, bool) {
			size = int64(s.size.Load())
			if n > size {
				return free, true
			}
			return free - n, n <= max(free, 0)
		})
		if err != nil || n <= size {
			return err
		}
	}
	return fmt.Errorf("queued: Acquire of %d permits from a semaphore that has only %d in all", n, size)
}

// TryAcquire takes n permits if they are free now, whoever is queued, and
// reports whether it did.
func (s *Semaphore) TryAcquire(n int64) bool {
	count("TryAcquire", n)
	return s.free.TryAcquire(func(free int64) (int64, bool) { return free - n, n <= max(free, 0) })
}

// Release gives back n permits. It panics if fewer are lent out.
func (s *Semaphore) Release(n int64) {
	count("Release", n)
	give := func(free int64) (int64, bool) { return free + n, n <= int64(s.size.Load())-free }
	if s.free.Release(give) {
		return
	}
	// The rule may have paired a state from before a Resize with the size after it.
	s.resizing.Lock()
	defer s.resizing.Unlock()
	if !s.free.Release(give) {
		panic(fmt.Errorf("queued: Release of %d permits, which is more than were acquired", n))
	}
}

// Resize changes how many permits there are in all. It takes none back, so after
// it [Semaphore.Available] may be negative. It panics if size is negative.
func (s *Semaphore) Resize(size int64) {
	count("Resize", size)
	s.resizing.Lock()
	defer s.resizing.Unlock()
	old := int64(s.size.Load())
	s.size.Store(uint64(max(old, size)))
	s.free.Release(func(free int64) (int64, bool) { return free + size - old, true })
	if size < old {
		s.size.Store(uint64(size))
		s.free.Release(func(free int64) (int64, bool) { return free, true }) // The first request may now be too large.
	}
}

// Available returns the number of permits that are not lent out.
func (s *Semaphore) Available() int64 { return s.free.State() }

// Waiting returns the number of calls of Acquire that are queued.
func (s *Semaphore) Waiting() int { return s.free.waiting() }

// count returns n, or panics if n is negative.
func count(call string, n int64) int64 {
	if n < 0 {
		panic(fmt.Errorf("queued: %s(%d): the count can't be negative", call, n))
	}
	return n
}
