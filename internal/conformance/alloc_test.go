// The race detector turns pools off.

//go:build !race

package conformance_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func wantNoAllocation(t *testing.T, name string, f func()) {
	t.Helper()
	// This is an average, rounded down, which lets a change of mode through.
	if n := testing.AllocsPerRun(200, f); n != 0 {
		t.Errorf("%s allocates %v times", name, n)
	}
}

func TestFastPathsDoNotAllocate(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		if _, ok := l.(ownerLock); ok {
			return // The adapter allocates.
		}
		ctx := t.Context()
		wantNoAllocation(t, "Do", func() { l.Do(nothing) })
		wantNoAllocation(t, "DoContext", func() { _ = l.DoContext(ctx, func() error { return nil }) })
		wantNoAllocation(t, "TryLock", func() {
			if l.TryLock() {
				l.Unlock()
			}
		})
		if m, ok := l.(reentrantLock); ok {
			wantNoAllocation(t, "re-entry", func() {
				repeat(10, m.Lock)
				m.HoldCount()
				repeat(10, m.Unlock)
			})
		}
		if m, ok := l.(anyMonitor); ok {
			notify := m.Notify
			wantNoAllocation(t, "Notify", func() { m.Do(notify) })
		}
		if rw, ok := l.(rwLock); ok {
			wantNoAllocation(t, "RLock", func() { reading(rw, nothing) })
			wantNoAllocation(t, "RDo", func() { rw.RDo(nothing) })
			wantNoAllocation(t, "RDoContext", func() { _ = rw.RDoContext(ctx, succeed) })
		}
	})
}

func TestANewTypeCostsNoCopyOfItsValue(t *testing.T) {
	x := new(struct {
		_ [64 << 20]byte
		synchronized.Monitor
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	synchronized.Do(x, nothing)
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n >= uint64(unsafe.Sizeof(*x)) {
		t.Errorf("the first Do allocates %d bytes", n)
	}
}

func TestKnownTypesDoNotAllocate(t *testing.T) {
	objs := append(manyTypes(), new(withMonitor), &sharesMonitor{Monitor: new(synchronized.Monitor)}, map[int]int{}, make(chan int))
	wantNoAllocation(t, "Do", func() {
		for _, obj := range objs {
			synchronized.Do(obj, nothing)
		}
	})
}

func TestClosuresAndKeysStayOnTheStack(t *testing.T) {
	var keyed synchronized.Keyed[string]
	x, obj, o, key := new(withMonitor), new(int), synchronized.NewOwner("guest"), "key"
	wantNoAllocation(t, "a direct call", func() {
		n := 0
		x.Do(func() { n++ })
		keyed.Do(key, func() { n++ })
		for _, obj := range []any{x, obj} {
			synchronized.Do(obj, func() { n++ })
			o.Do(obj, func() { n++ })
			o.Enter(obj)
			o.Exit(obj)
		}
		_ = synchronized.DoAll(t.Context(), []any{x, obj}, func() error { n++; return nil })
	})
}

func TestSectionsWithValuesStayOnTheStack(t *testing.T) {
	var guarded synchronized.Guarded[[4]int]
	var failure synchronized.Guarded[error]
	var keyed synchronized.RWKeyed[string]
	var rwMutex synchronized.RWMutex
	var rwMonitor synchronized.RWMonitor
	ctx, obj, mutex := t.Context(), new(int), new(synchronized.Mutex)
	wantNoAllocation(t, "Guarded", func() {
		n := 0
		guarded.Do(func(*[4]int) { n++ })
		_ = guarded.DoContext(ctx, func(*[4]int) error { n++; return nil })
		_ = guarded.When(ctx, func(*[4]int) bool { return n > 0 }, func(*[4]int) error { n++; return nil })
		guarded.Store(guarded.Load())
		_ = synchronized.DoBoth(ctx, &guarded, &failure, func(*[4]int, *error) error { n++; return nil })
		_ = failure.Load()
	})
	wantNoAllocation(t, "Get", func() {
		n := 1000
		synchronized.Get(obj, func() int { n++; return n })
	})
	wantNoAllocation(t, "RDo", func() {
		n := 0
		rwMutex.RDo(func() { n++ })
		rwMonitor.RDo(func() { n++ })
		keyed.RDo("key", func() { n++ })
		keyed.Do("key", func() { n++ })
	})
	wantNoAllocation(t, "DoAll", func() { _ = synchronized.DoAll(ctx, []any{mutex, &rwMutex, rwMonitor.RLocker()}, succeed) })
	wantNoAllocation(t, "DoSet", func() {
		n := 0
		_ = keyed.DoSet(ctx, []string{"a/b/c"}, []string{"a", "a/b"}, func() error { n++; return nil })
	})
}

func TestOwnerLockDoesNotAllocate(t *testing.T) {
	each(t, func(t *testing.T, m *synchronized.Monitor, s subject) {
		o := synchronized.NewOwner("guest")
		wantNoAllocation(t, "Lock, Unlock and State", func() {
			o.Lock(m)
			o.Lock(m)
			o.State()
			_ = o.Unlock(m)
			_ = o.Unlock(m)
		})
	})
}

func TestSleepingDoesNotAllocate(t *testing.T) {
	each(t, func(t *testing.T, m anyMonitor, s subject) {
		if _, ok := m.(ownerLock); ok {
			return
		}
		ctx, stop := t.Context(), false
		partner := waiter(t, m, func() {
			for !stop {
				m.Notify()
				m.Wait()
			}
		})
		m.Lock()
		defer partner.Wait()
		defer m.Unlock()
		defer func() {
			stop = true
			m.Notify()
		}()
		wantNoAllocation(t, "a round of Notify and Wait", func() {
			m.Notify()
			locktest.Is(t, m.WaitContext(ctx), nil)
		})
	})
}
