package conformance_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

func wantSnapshot(t *testing.T, obj any, want string) {
	t.Helper()
	s := synchronized.Inspect(obj)
	locktest.Equal(t, "the snapshot", fmt.Sprintf("holds %d, readers %d, entering %d, waiting %d", s.Holds, s.Readers, s.Entering, s.Waiting), want)
	if s.Entering+s.Waiting > 0 != (s.State == synchronized.Inflated) || s.Holds+s.Readers > 0 && s.State < synchronized.Biased {
		t.Errorf("the state doesn't fit the counts: %v", s)
	}
}

func TestInspectReadsAReadWriteLock(t *testing.T) {
	each(t, func(t *testing.T, rw rwLock, s subject) {
		if _, ok := rw.(rwKeyLock[string]); ok {
			return
		}
		wantSnapshot(t, rw, "holds 0, readers 0, entering 0, waiting 0")
		other := locktest.NewActor(t)
		other.Do(rw.RLock)
		rw.RLock()
		wantSnapshot(t, rw, "holds 0, readers 2, entering 0, waiting 0")
		wantSnapshot(t, rw.RLocker(), "holds 0, readers 2, entering 0, waiting 0")
		wantText(t, synchronized.Inspect(rw).String(), "readers 2")

		leave := make(chan struct{})
		writer := locktest.Go(t, func() { rw.Do(func() { <-leave }) }).Blocks()
		reader := locktest.Go(t, func() { rw.RDo(nothing) }).Blocks()
		wantSnapshot(t, rw, "holds 0, readers 2, entering 2, waiting 0")
		rw.RUnlock()
		other.Do(rw.RUnlock)
		untilStill(t)
		wantSnapshot(t, rw, "holds 1, readers 0, entering 1, waiting 0")
		wantText(t, synchronized.Inspect(rw).Owner, "goroutine ")
		close(leave)
		locktest.WaitAll(writer, reader)
		wantSnapshot(t, rw, "holds 0, readers 0, entering 0, waiting 0")
	})
}

func TestInspectReadsAGuarded(t *testing.T) {
	eachGuarded(t, func(t *testing.T, g *synchronized.Guarded[int]) {
		g.Do(func(*int) { wantSnapshot(t, g, "holds 1, readers 0, entering 0, waiting 0") })
		waiter := locktest.Go(t, func() { locktest.Is(t, g.When(t.Context(), atLeast(1), leaveAsIs), nil) }).Blocks()
		wantSnapshot(t, g, "holds 0, readers 0, entering 0, waiting 1")
		g.Store(1)
		waiter.Wait()
	})
}

func TestInspectSaysWhenItReadsOnlyAnObjectsOwnMonitor(t *testing.T) {
	semaphore := queued.NewSemaphore(1)
	wantText(t, synchronized.Inspect(semaphore).String(), "unlocked", "the Semaphore's own monitor")
	synchronized.Do(semaphore, func() { wantSnapshot(t, semaphore, "holds 1, readers 0, entering 0, waiting 0") })
	for _, obj := range []any{new(int), new(withMonitor), new(synchronized.Monitor), new(synchronized.RWMutex)} {
		if text := synchronized.Inspect(obj).String(); strings.Contains(text, "own monitor") {
			t.Errorf("a %T is described as %q", obj, text)
		}
	}
}

func TestCondWaitingCountsThoseThatNoSignalHasChosen(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if !strings.HasSuffix(s.name, ",fresh") && !strings.HasSuffix(s.name, ",fair") {
			return // Only fairness changes what a signal does.
		}
		c := synchronized.NewCond(l)
		locktest.Equal(t, "Waiting at first", c.Waiting(), 0)
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := waiter(t, l, func() { locktest.Is(t, c.WaitContext(ctx), context.Canceled) })
		waiters := []*locktest.Call{waiter(t, l, c.Wait), waiter(t, l, c.Wait), waiter(t, l, c.Wait)}
		locktest.Equal(t, "Waiting", c.Waiting(), 4)
		cancel()
		cancelled.Wait()
		l.Do(func() {
			locktest.Equal(t, "Waiting after a cancellation", c.Waiting(), 3)
			c.Signal()
			locktest.Equal(t, "Waiting after Signal", c.Waiting(), 2)
			c.Broadcast()
			locktest.Equal(t, "Waiting after Broadcast", c.Waiting(), 0)
		})
		locktest.WaitAll(waiters...)
	})
}
