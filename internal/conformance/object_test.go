package conformance_test

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// wantSameLock checks whether holding a holds b.
func wantSameLock(t *testing.T, a, b any, want bool) {
	t.Helper()
	for range 2 { // The second time, the types have been seen before.
		synchronized.Do(a, func() {
			reenters, excludes := synchronized.HoldCount(b) == 1, !freeElsewhere(t, objectLock{b})
			if reenters != want || excludes != want {
				t.Errorf("inside a %T, a %T is re-entrant: %t, and exclusive: %t; want %t", a, b, reenters, excludes, want)
			}
		})
		a, b = b, a
	}
	if want {
		locktest.Equal(t, "the other IdentityHash", synchronized.IdentityHash(a), synchronized.IdentityHash(b))
	}
}

func TestC1_Identity(t *testing.T) {
	type (
		pair       struct{ first, second int }
		twin       pair
		pairRef    *pair
		namedMap   map[string]int
		namedChan  chan int
		namedEmpty map[struct{}]struct{}
	)
	leavesNothing(t)
	p, array, m, ch := new(pair), new([2]int), map[string]int{}, make(chan int)
	wantSameLock(t, p, &(*[1]pair)(unsafe.Pointer(p))[0], true)
	wantSameLock(t, p, new(pair), false)
	wantSameLock(t, p, &p.first, false)
	wantSameLock(t, p, (*twin)(p), false)
	wantSameLock(t, p, pairRef(p), false)
	wantSameLock(t, p, unsafe.Pointer(p), false)
	wantSameLock(t, &p.first, &p.second, false)
	wantSameLock(t, array, &array[0], false)

	wantSameLock(t, m, namedMap(m), true)
	wantSameLock(t, m, map[string]int{}, false)
	wantSameLock(t, m, &m, false)
	wantSameLock(t, namedEmpty{}, namedEmpty{}, false)

	wantSameLock(t, ch, namedChan(ch), true)
	wantSameLock(t, ch, (<-chan int)(ch), true)
	wantSameLock(t, (chan<- int)(ch), (<-chan int)(ch), true)
	wantSameLock(t, make(chan struct{}), make(chan struct{}), false)
}

func growStack(depth int) byte {
	var frame [1024]byte
	if depth > 0 {
		frame[depth%len(frame)] = growStack(depth - 1)
	}
	return frame[depth/2%len(frame)]
}

func TestC1_IdentityOutlastsGrowth(t *testing.T) {
	leavesNothing(t)
	locktest.Elsewhere(t, func() { // A new goroutine has a small stack.
		var n int
		var monitor synchronized.Monitor
		var mutex synchronized.Mutex
		m := map[int]int{}
		synchronized.Enter(&n)
		synchronized.Enter(m)
		repeat(5000, func() { monitor.Do(func() { mutex.Do(func() {}) }) })
		repeat(9, monitor.Lock)
		mutex.Lock()
		for i := range 1000 {
			m[i] = i
		}
		growStack(256)
		locktest.Equal(t, "the mutex's TryLock", mutex.TryLock(), false)
		mutex.Unlock()
		repeat(9, monitor.Unlock)
		synchronized.Exit(m)
		synchronized.Exit(&n)
	})
}

type (
	sharesMonitor struct {
		_ int
		*synchronized.Monitor
	}
	deepMonitor struct {
		_ int
		*withMonitor
	}
)

func TestC2_EmbeddedMonitorIsTheLock(t *testing.T) {
	type onlyMonitor struct{ *synchronized.Monitor }
	type hasField struct{ m synchronized.Monitor }
	leavesNothing(t)
	x := new(withMonitor)
	for _, obj := range []any{
		x, &x.Monitor, sync.Locker(x),
		&sharesMonitor{Monitor: &x.Monitor}, sharesMonitor{Monitor: &x.Monitor}, onlyMonitor{&x.Monitor},
		&deepMonitor{withMonitor: x}, deepMonitor{withMonitor: x},
	} {
		wantSameLock(t, x, obj, true)
		synchronized.Do(obj, func() { wantHeld(t, x) })
		x.Do(func() { wantHeld(t, objectLock{obj}) })

		w := waiter(t, x, func() { synchronized.Wait(obj) })
		x.Do(x.Notify)
		w.Wait()
	}
	field := new(hasField)
	wantSameLock(t, field, &field.m, false)
	wantSameLock(t, x, &x.n, false)
}

func TestC2_AMonitorIsFoundAtAnyOffset(t *testing.T) {
	type inner struct {
		_ [1 << 17]byte
		synchronized.Monitor
	}
	type outer struct {
		_ string
		inner
	}
	for range 2 {
		x := new(outer)
		wantSameLock(t, x, &x.Monitor, true)
		wantSameLock(t, &x.inner, &x.Monitor, true)
	}
}

func TestC2_AnEmbeddedPointerIsFollowedEachTime(t *testing.T) {
	a, b := &sharesMonitor{Monitor: new(synchronized.Monitor)}, new(sharesMonitor)
	wantSameLock(t, a, a.Monitor, true)
	wantNotLockable(t, b, "nil")
	b.Monitor = new(synchronized.Monitor)
	wantSameLock(t, b, a, false)
	b.Monitor = a.Monitor
	wantSameLock(t, b, a, true)
}

// manyTypes returns one address as pointers of more types than have a place of
// their own in any table.
func manyTypes() (objs []any) {
	memory := new([2000]byte)
	for n := range len(memory) {
		objs = append(objs, reflect.NewAt(reflect.ArrayOf(n+1, reflect.TypeFor[byte]()), unsafe.Pointer(memory)).Interface())
	}
	return objs
}

func TestC1_ManyTypesAreMetAtOnce(t *testing.T) {
	leavesNothing(t)
	objs := manyTypes()
	counts := make([]int, len(objs))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i, obj := range objs {
				synchronized.Enter(obj)
				counts[i] += synchronized.HoldCount(obj)
			}
			for _, obj := range objs {
				synchronized.Exit(obj)
			}
		})
	}
	wg.Wait()
	for _, n := range counts {
		locktest.Equal(t, "four goroutines' holds on one object", n, 4)
	}
}

func TestC2_NilEmbeddedMonitorIsNotLockable(t *testing.T) {
	for _, obj := range []any{&sharesMonitor{}, sharesMonitor{}, &deepMonitor{}, deepMonitor{}} {
		wantNotLockable(t, obj, "nil")
	}
}

var nilObjects = []any{
	nil, (*int)(nil), map[int]int(nil), (chan int)(nil), unsafe.Pointer(nil), (*struct{})(nil),
	(*synchronized.Monitor)(nil), (*withMonitor)(nil), (*sharesMonitor)(nil), (*sync.Mutex)(nil),
}

func TestC3_NilIsNotLockable(t *testing.T) {
	leavesNothing(t)
	synchronized.Do(new(int), func() {}) // A nil pointer of a known type is refused too.
	for _, obj := range nilObjects {
		wantRefused(t, objectLock{obj}, "is nil")
		wantRefused(t, ownerLock{obj, new(owners)}, "is nil")
		other := new(int)
		locktest.Panics(t, synchronized.ErrNotLockable, func() { _ = synchronized.DoAll(t.Context(), []any{other, obj}, succeed) })
		locktest.Equal(t, "IdentityHash", synchronized.IdentityHash(obj), 0)
	}
}

func wantNotLockable(t *testing.T, obj any, phrases ...string) {
	t.Helper()
	for _, m := range []anyMonitor{objectLock{obj}, ownerLock{obj, new(owners)}} {
		wantRefused(t, m, append(phrases, fmt.Sprintf("%T", obj))...)
	}
	locktest.Panics(t, synchronized.ErrNotLockable, func() { synchronized.IdentityHash(obj) })
}

func wantRefused(t *testing.T, m anyMonitor, phrases ...string) {
	t.Helper()
	body := func() error { t.Error("the body ran"); return nil }
	for _, call := range []func(){
		m.Lock, m.Unlock, m.Wait, m.Notify, m.NotifyAll,
		func() { m.TryLock() },
		func() { m.HoldCount() },
		func() { m.Do(func() { _ = body() }) },
		func() { _ = m.DoContext(t.Context(), body) },
		func() { _ = m.LockContext(t.Context()) },
		func() { _ = m.WaitContext(t.Context()) },
	} {
		locktest.Panics(t, synchronized.ErrNotLockable, call, phrases...)
	}
}

type lockingMap map[int]int

func (lockingMap) Lock()   {}
func (lockingMap) Unlock() {}

func TestC4_WhatHasNoIdentityIsNotLockable(t *testing.T) {
	type onePointer struct{ p *int } // An interface holds these two as it does a pointer.
	type withMutex struct{ sync.Mutex }
	type withOurMutex struct{ synchronized.Mutex }
	leavesNothing(t)
	for _, value := range []any{0, 1000, 1.5, true, "", "text", uintptr(8), struct{ n int }{}, struct{}{},
		onePointer{new(int)}, onePointer{}, [1]*int{new(int)}} {
		wantNotLockable(t, value, "Keyed")
	}
	for _, obj := range []any{[]int{1}, []int(nil), func() {}, (func())(nil)} {
		wantNotLockable(t, obj)
	}
	for _, obj := range []any{new(struct{}), new([0]int), new([3]struct{})} {
		wantNotLockable(t, obj, "zero-size")
	}
	for _, obj := range []any{new(sync.Mutex), new(sync.RWMutex), new(withMutex), new(synchronized.Mutex), new(withOurMutex),
		new(synchronized.RWMutex), new(synchronized.RWMonitor), lockingMap{}} {
		wantNotLockable(t, obj, "Lock method")
	}
}

func TestC8_IdentityHashIsStableAndChangesNoState(t *testing.T) {
	eachObject(t, func(t *testing.T, obj any) {
		l, before := objectLock{obj}, synchronized.Inspect(obj)
		hash := synchronized.IdentityHash(obj)
		locktest.Equal(t, "the snapshot", synchronized.Inspect(obj).String(), before.String())
		stable := func() {
			t.Helper()
			before := synchronized.Inspect(obj).String()
			locktest.Equal(t, "IdentityHash", synchronized.IdentityHash(obj), hash)
			locktest.Equal(t, "the snapshot", synchronized.Inspect(obj).String(), before)
		}
		l.Do(stable)
		locktest.Elsewhere(t, func() { l.Do(stable) })
		w := waiter(t, l, l.Wait)
		stable()
		l.Do(l.Notify)
		w.Wait()
		stable()
	})
}

func TestC8_IdentityHashOfALocalOutlastsItsStack(t *testing.T) {
	locktest.Elsewhere(t, func() {
		var local int
		hash := synchronized.IdentityHash(&local)
		growStack(256)
		runtime.GC()
		locktest.Equal(t, "IdentityHash", synchronized.IdentityHash(&local), hash)
	})
}

func TestC8_IdentityHashSpreads(t *testing.T) {
	const n, buckets = 1 << 14, 64
	objs := make([][64]byte, n)
	var low, high [buckets]int
	for i := range objs {
		hash := synchronized.IdentityHash(&objs[i])
		low[hash%buckets]++
		high[hash/(1<<32/buckets)]++
	}
	for i := range buckets {
		if max(low[i], high[i]) > 2*n/buckets {
			t.Fatalf("of %d hashes, %d have %d in their low bits and %d in their high bits", n, low[i], i, high[i])
		}
	}
}

func TestGetIsDoWithAResult(t *testing.T) {
	eachObject(t, func(t *testing.T, obj any) {
		locktest.Equal(t, "the result", synchronized.Get(obj, func() int { return synchronized.HoldCount(obj) }), 1)
		locktest.Equal(t, "the panic", locktest.Recovered(func() { synchronized.Get(obj, func() int { panic("own") }) }), "own")
		subject{}.wantFree(t, objectLock{obj})
	})
	locktest.Panics(t, synchronized.ErrNotLockable, func() { synchronized.Get("text", func() int { return 1 }) }, "Keyed")
}
