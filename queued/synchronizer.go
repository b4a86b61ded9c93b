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
	line  sys.Uint64 // changed under the queue's latch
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
	_, ok := s.apply(rule)
	if ok {
		sys.RaceAcquire(s.address())
	}
	return ok
}

// Release applies rule if rule allows it, and reports whether it did. The first
// in the queue then tries again.
func (s *Synchronizer) Release(rule Rule) bool {
	sys.RaceRelease(s.address())
	if _, ok := s.apply(rule); !ok {
		return false
	}
	// A waiter sets line and then reads the state, so one sees the other.
	if s.line.Load() != empty {
		q := park.Lock(s.address())
		if first := q.Lists[0].Front(); first != nil {
			if first.Woken() {
				first.NoteOvertaken()
				s.publish(q)
			}
			q.Wake(first)
		}
		q.Unlock()
	}
	return true
}

func (s *Synchronizer) address() unsafe.Pointer { return unsafe.Pointer(&s.state) }

// apply also returns the state that it left.
func (s *Synchronizer) apply(rule Rule) (state uint64, ok bool) {
	for {
		state = s.state.Load()
		next, ok := rule(int64(state))
		if !ok {
			return state, false
		}
		if uint64(next) == state || s.state.CompareAndSwap(state, uint64(next)) {
			return uint64(next), true
		}
	}
}

// publish brings line up to date with q.
func (s *Synchronizer) publish(q *park.Queue) {
	line := uint64(waiting)
	if first := q.Lists[0].Front(); first == nil {
		line = empty
	} else if first.Starving.Get() {
		line = starving
	}
	if s.line.Load() != line {
		s.line.Store(line)
	}
}

func (s *Synchronizer) acquire(ctx context.Context, rule Rule, shared bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if line := s.line.Load(); (line == empty || line == waiting && !s.Fair) && s.TryAcquire(rule) {
		return nil
	}
	if !s.queue(ctx, rule, shared) {
		return ctx.Err()
	}
	sys.RaceAcquire(s.address())
	return nil
}

// queue reports false if ctx ends before rule is applied.
func (s *Synchronizer) queue(ctx context.Context, rule Rule, shared bool) (acquired bool) {
	how, done := park.KindFor(ctx, sys.Durable)
	me, since := park.NewWaiter(0, how), sys.Now()
	var state uint64 // as the last try left it
	defer func() {
		q := park.Lock(s.address())
		wasFirst := q.Lists[0].Front() == me
		me.Leave()
		s.publish(q)
		// A Release since the last try has woken only me.
		if next := q.Lists[0].Front(); wasFirst && next != nil && (shared || !acquired || s.state.Load() != state) {
			q.Wake(next)
		}
		q.Unlock()
		me.Free()
	}()

	q := park.Lock(s.address())
	q.Lists[0].Push(me)
	s.publish(q)
	if q.Lists[0].Front() == me {
		q.Wake(me)
	}
	for q.Park(me, done, nil) {
		for {
			if state, acquired = s.apply(rule); acquired {
				return true
			}
			q = park.Lock(s.address())
			me.NoteDefeat(since)
			s.publish(q)
			if s.state.Load() == state {
				break
			}
			q.Unlock()
			if sys.Closed(done) {
				return false
			}
		}
		me.Rearm()
	}
	return false
}
