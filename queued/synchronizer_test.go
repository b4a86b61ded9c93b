package queued_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

// These make a read-write lock. The state is the number of readers, or -1.
func write(state int64) (int64, bool)   { return -1, state == 0 }
func unwrite(state int64) (int64, bool) { return 0, state == -1 }
func read(state int64) (int64, bool)    { return state + 1, state >= 0 }
func unread(state int64) (int64, bool)  { return state - 1, state > 0 }

func TestCustomLockExcludes(t *testing.T) {
	for _, fair := range []bool{false, true} {
		s, ctx := &queued.Synchronizer{Fair: fair}, t.Context()
		wantExclusion(t, func() { _ = s.Acquire(ctx, write) }, func() { s.Release(unwrite) })
	}
}

func TestRefusedRuleChangesNothing(t *testing.T) {
	var s queued.Synchronizer
	locktest.Equal(t, "Release", s.Release(unread), false)
	locktest.Is(t, s.Acquire(locktest.Cancelled(), write), context.Canceled)
	locktest.Is(t, s.AcquireShared(locktest.Cancelled(), read), context.Canceled)
	locktest.Equal(t, "TryAcquire", s.TryAcquire(read), true)
	locktest.Equal(t, "TryAcquire", s.TryAcquire(write), false)
	locktest.Equal(t, "State", s.State(), 1)
}

func TestSharedAcquiresGoTogetherUpToAnExclusiveOne(t *testing.T) {
	s := &queued.Synchronizer{Fair: true}
	s.TryAcquire(write)
	reader := func() { locktest.Is(t, s.AcquireShared(t.Context(), read), nil) }
	writer := func() { locktest.Is(t, s.Acquire(t.Context(), write), nil) }
	var calls []*locktest.Call
	for _, f := range []func(){reader, reader, writer, reader} {
		calls = append(calls, locktest.Go(t, f).Blocks())
	}
	s.Release(unwrite)
	locktest.WaitAll(calls[:2]...)
	calls[2].Blocks()
	calls[3].Blocks()
	locktest.Equal(t, "TryAcquire past the queue", s.TryAcquire(read), true)
	for range 3 {
		s.Release(unread)
	}
	calls[2].Wait()
	calls[3].Blocks()
	s.Release(unwrite)
	calls[3].Wait()
	locktest.Equal(t, "State", s.State(), 1)
}

func TestFairSynchronizerGrantsInArrivalOrder(t *testing.T) {
	s := &queued.Synchronizer{Fair: true}
	var order []int
	var calls []*locktest.Call
	pass := func(i int) {
		_ = s.Acquire(t.Context(), write)
		order = append(order, i)
		s.Release(unwrite)
	}
	s.TryAcquire(write)
	for i := range 4 {
		calls = append(calls, locktest.Go(t, func() { pass(i) }).Blocks())
	}
	s.Release(unwrite)
	pass(4)
	locktest.WaitAll(calls...)
	if !slices.IsSorted(order) {
		t.Errorf("granted in the order %v", order)
	}
}

func TestRuleThatPanicsStrandsNobody(t *testing.T) {
	var s queued.Synchronizer
	own := errors.New("the rule's own")
	panicsWhenFree := func(state int64) (int64, bool) {
		if state == 0 {
			panic(own)
		}
		return 0, false
	}
	s.TryAcquire(write)
	first := locktest.Go(t, func() { locktest.Panics(t, own, func() { _ = s.Acquire(t.Context(), panicsWhenFree) }) }).Blocks()
	second := locktest.Go(t, func() { locktest.Is(t, s.Acquire(t.Context(), write), nil) }).Blocks()
	s.Release(unwrite)
	locktest.WaitAll(first, second)
	locktest.Equal(t, "the number of sleepers left", locktest.Sleepers(), 0)
}

// The holder comes and goes between the first waiter's acquire and its leaving
// the queue, so that release finds the first waiter already awake.
func TestReleaseDuringAnAcquireIsNotLost(t *testing.T) {
	for range 300 {
		var s queued.Synchronizer
		s.TryAcquire(write)
		acquire := func() { locktest.Is(t, s.Acquire(t.Context(), write), nil) }
		first, second := locktest.Go(t, acquire).Blocks(), locktest.Go(t, acquire).Blocks()
		s.Release(unwrite)
		locktest.Until(t, "the first has acquired", func() bool { return s.Release(unwrite) })
		locktest.WaitAll(first, second)
	}
}
