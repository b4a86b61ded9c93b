package queued

import (
	"context"
	"fmt"
)

// A Semaphore lends out a fixed number of permits. A request that can't be met
// yet holds back the queued ones behind it, so a large one doesn't starve.
type Semaphore struct {
	lent Synchronizer
	size int64
}

// NewSemaphore returns a semaphore of size permits, on which a new request may
// overtake the queue. It panics if size is negative.
func NewSemaphore(size int64) *Semaphore { return &Semaphore{size: count("NewSemaphore", size)} }

// NewFairSemaphore is [NewSemaphore] for one that serves Acquire in order of arrival.
func NewFairSemaphore(size int64) *Semaphore {
	s := NewSemaphore(size)
	s.lent.Fair = true
	return s
}

// Acquire takes n permits. It returns ctx.Err(), and takes none, if ctx is done
// already or ends first. It fails at once if n is more than the semaphore's size,
// and panics if n is negative.
func (s *Semaphore) Acquire(ctx context.Context, n int64) error {
	if count("Acquire", n) > s.size {
		return fmt.Errorf("queued: Acquire of %d permits from a semaphore that has only %d in all", n, s.size)
	}
	return s.lent.AcquireShared(ctx, s.take(n))
}

// TryAcquire takes n permits if they are free now, whoever is queued, and
// reports whether it did.
func (s *Semaphore) TryAcquire(n int64) bool {
	return s.lent.TryAcquire(s.take(count("TryAcquire", n)))
}

// Release gives back n permits. It panics if fewer are lent out.
func (s *Semaphore) Release(n int64) {
	count("Release", n)
	if !s.lent.Release(func(lent int64) (int64, bool) { return lent - n, n <= lent }) {
		panic(fmt.Errorf("queued: Release of %d permits, which is more than were acquired", n))
	}
}

func (s *Semaphore) take(n int64) Rule {
	return func(lent int64) (int64, bool) { return lent + n, n <= s.size-lent }
}

func count(call string, n int64) int64 {
	if n < 0 {
		panic(fmt.Errorf("queued: %s(%d): the count can't be negative", call, n))
	}
	return n
}
