// Package queued is a kit for building synchronizers, after Java's
// AbstractQueuedSynchronizer. You supply rules over one atomic number, and a
// [Synchronizer] adds queueing, fairness and cancellation. [Semaphore] and
// [Latch] are built on it.
//
// A synchronizer has no holder, so deadlock detection doesn't see it.
package queued

import (
	"context"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/lock"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A Rule says whether an acquire or a release can happen in a state, and what
// the state becomes. It runs on the caller's goroutine, perhaps many times for
// one call, so it must have no effect and depend on nothing else that changes.
// If it panics, the state stays as it was.
type Rule func(state int64) (next int64, ok bool)

// A Synchronizer is an atomic state and a first-in, first-out queue of those who
// wait for it to change. Only the first in the queue tries its rule, and it does
// so after each Release. The zero value has state 0, and must not be copied
// after first use.
//
// A Release happens before every later acquire returns.
type Synchronizer struct {
	// Fair makes an acquire join the queue whenever anyone is in it. Otherwise
	// it may overtake them, until the first has waited about a millisecond. Set
	// it before first use.
	Fair bool

	_     noCopy
	state sys.Uint64
	line  sys.Uint64 // sums up the queue for callers that hold no latch; changed under the latch

	latch    park.Latch // guards the rest
	waiters  park.List
	patience lock.Patience
	stale    sys.Cell[bool] // there has been a Release since the first waiter began its last try
}

// The values of Synchronizer.line.
const (
	empty = iota
	waiting
	starving
)

type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// State returns the state.
func (s *Synchronizer) State() int64 {
	state := int64(s.state.Load())
	sys.RaceAcquire(s.address())
	return state
}

// Acquire waits until rule allows it, and applies rule. It is for an exclusive
// acquire: one after which nobody else's can succeed before a Release. It
// returns ctx.Err(), with nothing applied, if ctx is done already or ends first.
func (s *Synchronizer) Acquire(ctx context.Context, rule Rule) error {
	return s.acquire(ctx, rule, false)
}

// AcquireShared is [Synchronizer.Acquire] for an acquire that others may be able
// to follow. When it succeeds, the next in the queue tries too.
func (s *Synchronizer) AcquireShared(ctx context.Context, rule Rule) error {
	return s.acquire(ctx, rule, true)
}

// TryAcquire applies rule if rule allows it now, and reports whether it did. It
// overtakes the queue, even a fair one.
func (s *Synchronizer) TryAcquire(rule Rule) bool {
	ok := s.apply(rule)
	if ok {
		sys.RaceAcquire(s.address())
	}
	return ok
}

// Release applies rule if rule allows it, and reports whether it did. The first
// in the queue then tries again.
func (s *Synchronizer) Release(rule Rule) bool {
	sys.RaceRelease(s.address())
	if !s.apply(rule) {
		return false
	}
	// A waiter sets line and then reads the state, and a release does the reverse, so at
	// least one of them sees the other.
	if s.line.Load() != empty {
		s.latch.Lock()
		if first := s.waiters.Front(); first != nil {
			if !first.Asleep() && s.patience.CountBarge(sys.Self()) {
				s.patience.CheckOverdue()
			}
			s.stale.Set(true)
			s.latch.Wake(first)
		}
		s.unlatch()
	}
	return true
}

// admitAll ends every queued acquire as a success, for a state that lets all through and that
// none changes. If each woke the next, they would share one processor, and wait for it in turn.
func (s *Synchronizer) admitAll() {
	s.latch.Lock()
	for s.waiters.Len() > 0 {
		s.latch.Dismiss(s.waiters.Front())
	}
	s.patience.Restart(0, 0)
	s.unlatch()
}

func (s *Synchronizer) address() unsafe.Pointer { return unsafe.Pointer(&s.state) }

func (s *Synchronizer) apply(rule Rule) bool {
	for {
		state := s.state.Load()
		next, ok := rule(int64(state))
		if !ok || uint64(next) == state || s.state.CompareAndSwap(state, uint64(next)) {
			return ok
		}
	}
}

// updateLine brings line up to date. The caller holds the latch.
func (s *Synchronizer) updateLine() {
	line := uint64(waiting)
	if s.waiters.Len() == 0 {
		line = empty
	} else if s.patience.Starving() {
		line = starving
	}
	if s.line.Load() != line {
		s.line.Store(line)
	}
}

func (s *Synchronizer) unlatch() {
	s.updateLine()
	s.latch.Unlock()
}

func (s *Synchronizer) waiting() int {
	s.latch.Lock()
	defer s.latch.Unlock()
	return s.waiters.Len()
}

func (s *Synchronizer) acquire(ctx context.Context, rule Rule, shared bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if line := s.line.Load(); (line == empty || line == waiting && !s.Fair) && s.TryAcquire(rule) {
		return nil
	}
	if !s.queue(ctx, rule, shared) {
		return park.Cancelled(ctx)
	}
	sys.RaceAcquire(s.address())
	return nil
}

var freeWaiters sys.Pool[park.Waiter]

// queue waits in the queue until it has applied rule. It reports false if ctx ends first.
func (s *Synchronizer) queue(ctx context.Context, rule Rule, shared bool) (acquired bool) {
	me, since := freeWaiters.Get(), sys.Now()
	done := me.Prepare(ctx, sys.Durable)
	defer func() {
		s.latch.Lock()
		wasFirst := s.waiters.Front() == me
		me.Leave()
		if wasFirst {
			s.patience.Restart(since, s.waiters.Len())
			// A Release wakes only the first waiter. So the next must be woken if it may
			// share, if this one has given up, or if a Release has come since this one's
			// last try.
			if next := s.waiters.Front(); next != nil && (shared || !acquired || s.stale.Get()) {
				s.latch.Wake(next)
			}
		}
		s.unlatch()
		freeWaiters.Put(me)
	}()

	s.latch.Lock()
	s.waiters.Push(&s.latch, me)
	for {
		// The rule is the user's code, so it runs without the latch.
		for s.waiters.Front() == me {
			s.stale.Set(false)
			s.unlatch()
			if s.apply(rule) {
				return true
			}
			if sys.Closed(done) {
				return false
			}
			s.latch.Lock()
			s.patience.NoteDefeat(since)
			if !s.stale.Get() {
				break
			}
		}
		if !me.Listed() { // admitAll has let it through.
			s.latch.Unlock()
			return true
		}
		s.updateLine()
		if !me.Sleep(done, nil) {
			return false
		}
		s.latch.Lock()
	}
}
