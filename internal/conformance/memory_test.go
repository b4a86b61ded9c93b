package conformance_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/object"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// collectGarbage returns once the pools are empty and cleanups have had a turn.
func collectGarbage(t *testing.T) {
	t.Helper()
	for range 2 {
		var cleaned atomic.Bool
		runtime.AddCleanup(new(*int), func(done *atomic.Bool) { done.Store(true) }, &cleaned)
		locktest.Collected(t, "a cleanup runs", cleaned.Load)
	}
}

func liveBytes(t *testing.T) int64 {
	synchronized.Do(new(int), func() {}) // The side table is made at its first use, and stays.
	collectGarbage(t)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// exercise takes l through its queues, and leaves it idle.
func exercise(t *testing.T, l anyLock) {
	deflated.reach(t, l)
	if m, ok := l.(anyMonitor); ok {
		ctx, cancel := context.WithCancel(t.Context())
		waiters := []*locktest.Call{waiter(t, m, m.Wait), waiter(t, m, func() { _ = m.WaitContext(ctx) })}
		cancel()
		m.Do(m.Notify)
		locktest.WaitAll(waiters...)
	}
}

// A finalizer, unlike a cleanup, doesn't run for an object that points to itself.
func TestA6_LockedObjectsAreFinalized(t *testing.T) {
	type plain struct{ _ *int }
	needBias(t)
	var made, finalized atomic.Int32
	watch := func(obj any) {
		made.Add(1)
		runtime.SetFinalizer(obj, func(any) { finalized.Add(1) })
	}
	keyed, o := new(synchronized.Keyed[*plain]), synchronized.NewOwner("guest")
	var releases []func()
	for _, use := range []func(*testing.T, anyLock){func(t *testing.T, l anyLock) { l.Do(func() {}) }, exercise} {
		for _, state := range lockStates {
			for _, l := range []anyLock{new(withMonitor), new(synchronized.Mutex), new(synchronized.RWMonitor), new(synchronized.RWMutex)} {
				watch(l)
				state.reach(t, l)
				use(t, l)
				if rw, ok := l.(rwLock); ok {
					reading(rw, nothing)
				}
			}
		}
		obj, key := new(plain), new(plain)
		watch(obj)
		watch(key)
		use(t, objectLock{obj})
		use(t, keyLock[*plain]{keyed, key})
		o.Do(obj, func() {})
		_ = synchronized.DoAll(t.Context(), []any{obj, key}, func() error { return nil })
		release, _ := keyed.TryAcquire(key)
		release()
		releases = append(releases, release)
	}
	class := eagerClass()
	idle, held := eagerMonitor(class), eagerMonitor(class)
	watch(idle)
	watch(held)
	idle.Do(func() {})
	held.Lock()

	locktest.Collected(t, "every object is finalized", func() bool { return finalized.Load() == made.Load() })
	runtime.KeepAlive([]any{keyed, o, releases, class})
}

func TestA6_ContextOfAFinishedWaitIsNotKept(t *testing.T) {
	type key struct{}
	var values []weak.Pointer[*int]
	var locks []anyLock
	each(t, func(t *testing.T, l anyLock, s subject) {
		value := new(*int)
		values, locks = append(values, weak.Make(value)), append(locks, l)
		ctx := context.WithValue(t.Context(), key{}, value)
		l.Lock()
		entrant := locktest.Go(t, func() { _ = l.DoContext(ctx, func() error { return nil }) }).Blocks()
		l.Unlock()
		entrant.Wait()
	})
	for _, value := range values {
		locktest.Collected(t, "the context's value is freed", func() bool { return value.Value() == nil })
	}
	runtime.KeepAlive(locks)
}

func TestA6_OwnersLeaveNothing(t *testing.T) {
	const owners = 20_000 // Their names would take 2 MB.
	before := liveBytes(t)
	for range owners {
		synchronized.NewOwner("a guest thread with a name that is long enough to notice").Do(new(int), func() {})
	}
	locktest.Until(t, "the memory is given back", func() bool { return liveBytes(t)-before < 10*owners })
}

// If the cost of a call grew with the number held, this would not end.
func TestC5_AMillionHeldAtOnce(t *testing.T) {
	n := 1_000_000
	if testing.Short() || sys.Race {
		n = 30_000
	}
	leavesNothing(t)
	objs, keyed := make([]int32, n), new(synchronized.Keyed[int])
	for name, table := range map[string]struct {
		try  func(i int) bool
		exit func(i int)
		len  func() int
	}{
		"objects": {
			func(i int) bool { return synchronized.TryEnter(&objs[i]) },
			func(i int) { synchronized.Exit(&objs[i]) },
			object.Len,
		},
		"keys": {keyed.TryLock, keyed.Unlock, keyed.Len},
	} {
		t.Run(name, func(t *testing.T) {
			holders := []*locktest.Actor{locktest.NewActor(t), locktest.NewActor(t)}
			// visit has one holder call f on every step-th lock from first.
			visit := func(who, first, step int, f func(i int)) {
				holders[who].Do(func() {
					for i := first; i < n; i += step {
						f(i)
					}
				})
			}
			others, before, wrong := table.len(), liveBytes(t), 0
			for who := range holders {
				visit(who, who, 2, func(i int) {
					if !table.try(i) {
						wrong++
					}
				})
			}
			locktest.Equal(t, "the number of free locks that were refused", wrong, 0)
			visit(0, 1, 98, func(i int) {
				if table.try(i) {
					t.Errorf("lock %d has two holders", i)
				}
			})
			locktest.Equal(t, "the number of entries", table.len()-others, n)
			for who := range holders {
				visit(who, who, 2, table.exit)
			}
			// Each stripe may keep its smallest array of chains.
			if left := liveBytes(t) - before; left > 200_000 {
				t.Errorf("%d bytes remain", left)
			}
		})
	}
	runtime.KeepAlive([]any{objs, keyed})
}
