//go:build race

package conformance_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/queued"
)

func overwriteLock[T any](l *T) { *l = *new(T) }

var duplicated any

func duplicateLock[T any](l *T) { duplicated = new(*l) }

// wantMeddlingReported overwrites and copies a T that another goroutine has used.
// It leaves out the copy of a read-write lock, which goes unreported with sync too.
func wantMeddlingReported[T any](t *testing.T, name string, use func(*T)) {
	meddlers := map[string]func(*T){"overwriteLock": overwriteLock[T]}
	if _, rw := any(new(T)).(tryRWLocker); !rw {
		meddlers["duplicateLock"] = duplicateLock[T]
	}
	for meddler, meddle := range meddlers {
		t.Run(name+","+meddler, func(t *testing.T) {
			if locktest.InChild(t) {
				l := new(T)
				unordered(func() { use(l) }, func() { meddle(l) })
			} else if output, _ := locktest.Rerun(t); !strings.Contains(output, "WARNING: DATA RACE") || !strings.Contains(output, "."+meddler) {
				t.Errorf("the race was not reported:\n%s", output)
			}
		})
	}
}

func TestA7_ResetOrCopyOfALockInUseIsARace(t *testing.T) {
	wantMeddlingReported(t, "sync.Mutex", func(m *sync.Mutex) { useAlone(m, 1) })
	wantMeddlingReported(t, "sync.RWMutex", func(m *sync.RWMutex) { useAlone(m, 1) })
	wantMeddlingReported(t, "sync.RWMutex,RLock", func(m *sync.RWMutex) { useAlone(m.RLocker(), 1) })
	wantMeddlingReported(t, "Mutex", func(m *synchronized.Mutex) { useAlone(m, 1) })
	wantMeddlingReported(t, "Mutex,TryLock", func(m *synchronized.Mutex) { m.TryLock() })
	wantMeddlingReported(t, "Mutex,LockContext", func(m *synchronized.Mutex) { _ = m.LockContext(context.Background()) })
	wantMeddlingReported(t, "Monitor", func(m *synchronized.Monitor) { useAlone(m, 1) })
	wantMeddlingReported(t, "RWMutex", func(m *synchronized.RWMutex) { useAlone(m, 1) })
	wantMeddlingReported(t, "RWMutex,RLock", func(m *synchronized.RWMutex) { useAlone(m.RLocker(), 1) })
	wantMeddlingReported(t, "RWMonitor", func(m *synchronized.RWMonitor) { useAlone(m, 1) })
	wantMeddlingReported(t, "RWMonitor,RLock", func(m *synchronized.RWMonitor) { useAlone(m.RLocker(), 1) })
}

// wantEdgeAtBlocking has a goroutine write, and then block in wait until wake is
// called. Only synctest.Wait orders the write before the caller's read, so
// without that edge the race detector fails the test.
func wantEdgeAtBlocking(t *testing.T, wait, wake func()) {
	written := false
	go func() {
		written = true
		wait()
	}()
	synctest.Wait()
	locktest.Equal(t, "whether the write was made", written, true)
	wake()
	synctest.Wait()
}

func TestA8_BlockingHappensBeforeSynctestWaitReturns(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if s.visited {
			return // Its visitor is outside, and a bubble can't end that wait.
		}
		synctest.Test(t, func(t *testing.T) {
			under := func(f func()) func() { return func() { l.Do(f) } }
			c := synchronized.NewCond(l)
			wantEdgeAtBlocking(t, under(c.Wait), c.Signal)
			m, isMonitor := l.(anyMonitor)
			if isMonitor {
				wantEdgeAtBlocking(t, under(m.Wait), under(m.Notify))
			}
			// A context that can't end may be waited under in another way.
			for _, ctx := range []context.Context{t.Context(), context.Background()} {
				enter := func() { locktest.Is(t, l.DoContext(ctx, succeed), nil) }
				l.Lock()
				wantEdgeAtBlocking(t, enter, l.Unlock)
				wantEdgeAtBlocking(t, under(func() { locktest.Is(t, c.WaitContext(ctx), nil) }), c.Broadcast)
				if isMonitor {
					wantEdgeAtBlocking(t, under(func() { locktest.Is(t, m.WaitContext(ctx), nil) }), under(m.NotifyAll))
				}
				if m, ok := l.(*synchronized.Monitor); ok {
					ready := false
					wantEdgeAtBlocking(t, under(func() { locktest.Is(t, m.Await(ctx, func() bool { return ready }), nil) }), under(func() { ready = true }))
				}
				if rw, ok := l.(rwLock); ok {
					rw.RLock()
					wantEdgeAtBlocking(t, enter, rw.RUnlock)
					rw.Lock()
					wantEdgeAtBlocking(t, func() {
						locktest.Is(t, rw.RLockContext(ctx), nil)
						rw.RUnlock()
					}, rw.Unlock)
				}
			}
		})
	})
	t.Run("Acquire, DoAll and queued", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			for _, ctx := range []context.Context{t.Context(), context.Background()} {
				var keyed synchronized.Keyed[int]
				release, _ := keyed.TryAcquire(2)
				wantEdgeAtBlocking(t, func() { locktest.Is(t, keyed.DoAll(ctx, []int{1, 2}, succeed), nil) }, release)
				release, _ = keyed.TryAcquire(2)
				wantEdgeAtBlocking(t, func() {
					release, err := keyed.Acquire(ctx, 2)
					locktest.Is(t, err, nil)
					release()
				}, release)

				sem, latch := queued.NewSemaphore(1), queued.NewLatch(1)
				sem.TryAcquire(1)
				wantEdgeAtBlocking(t, func() { locktest.Is(t, sem.Acquire(ctx, 1), nil) }, func() { sem.Release(1) })
				wantEdgeAtBlocking(t, func() { locktest.Is(t, latch.WaitContext(ctx), nil) }, latch.CountDown)
			}
		})
	})
}

func TestA7_AnOwnersBiasedHoldsAreOrderedToo(t *testing.T) {
	m, owner, data := eagerMonitor(eagerClass()), synchronized.NewOwner("guest"), 0
	unordered(func() {
		for range 2 {
			owner.Lock(m)
			data++
			locktest.Is(t, owner.Unlock(m), nil)
		}
	}, func() { m.Do(func() { data++ }) })
	locktest.Equal(t, "the sum", data, 3)
}
