package conformance_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func wantSameKey[K comparable](t *testing.T, a, b K, want bool) {
	t.Helper()
	var keyed synchronized.Keyed[K]
	keyed.Do(a, func() {
		reenters, excludes := keyed.HoldCount(b) == 1, !freeElsewhere(t, keyLock[K]{&keyed, b})
		if reenters != want || excludes != want {
			t.Errorf("inside %#v, %#v is re-entrant: %t, and exclusive: %t; want %t", a, b, reenters, excludes, want)
		}
	})
}

func TestC5_KeysAreEqualAsGoSaysSo(t *testing.T) {
	type padded struct {
		b byte
		s string
	}
	p := new(int)
	wantSameKey(t, "abab", strings.Repeat("ab", 2), true)
	wantSameKey(t, "a", "A", false)
	wantSameKey(t, 0, math.Copysign(0, -1), true)
	wantSameKey(t, struct{}{}, struct{}{}, true)
	wantSameKey(t, padded{1, "abab"}, padded{1, strings.Repeat("ab", 2)}, true)
	wantSameKey(t, p, p, true)
	wantSameKey(t, p, new(int), false)
	wantSameKey(t, nil, p, false)
	wantSameKey[any](t, nil, nil, true)
	wantSameKey[any](t, 1, 1, true)
	wantSameKey[any](t, 1, uint(1), false)
	wantSameKey[any](t, nil, (*int)(nil), false)
}

func TestC5_KeyedLocksAreIndependent(t *testing.T) {
	var a, b synchronized.Keyed[int]
	a.Do(1, func() {
		locktest.Equal(t, "whether it is free in the other", freeElsewhere(t, keyLock[int]{&b, 1}), true)
	})
}

func TestKeyedZeroValueMayBeFirstUsedByMany(t *testing.T) {
	for range 200 {
		var keyed synchronized.Keyed[int]
		won := make(chan func(), 4)
		locktest.Together(t, cap(won), func(int) {
			if release, ok := keyed.TryAcquire(1); ok {
				won <- release
			}
		})
		locktest.Equal(t, "the number of holders", len(won), 1)
	}
}

func TestKeyedLenCountsKeysHeldOrWaitedFor(t *testing.T) {
	var keyed synchronized.Keyed[int]
	locktest.Equal(t, "Len", keyed.Len(), 0)
	one, two := keyLock[int]{&keyed, 1}, keyLock[int]{&keyed, 2}
	w := waiter(t, two, two.Wait)
	repeat(2, one.Lock)
	entrant := locktest.Go(t, func() { one.Do(func() {}) }).Blocks()
	keyed.HoldCount(3)
	locktest.Equal(t, "Len", keyed.Len(), 2)
	repeat(2, one.Unlock)
	two.Do(two.Notify)
	locktest.WaitAll(w, entrant)
	locktest.Equal(t, "Len", keyed.Len(), 0)
}

func wantBadKey[K comparable](t *testing.T, bad, good K, phrase string) {
	t.Helper()
	var keyed synchronized.Keyed[K]
	keyed.Do(good, func() {
		wantRefused(t, keyLock[K]{&keyed, bad}, phrase)
		locktest.Panics(t, synchronized.ErrNotLockable, func() { keyed.TryAcquire(bad) })
		locktest.Panics(t, synchronized.ErrNotLockable, func() { _, _ = keyed.Acquire(t.Context(), bad) })
		locktest.Equal(t, "the good key's HoldCount", keyed.HoldCount(good), 1)
		locktest.Equal(t, "Len", keyed.Len(), 1)
	})
}

func TestC6_BadKeysAreNotLockable(t *testing.T) {
	type celsius float32
	type nested struct{ inner [1]struct{ v any } }
	var nestedNaN, nestedSlice nested
	nan := math.NaN()
	nestedNaN.inner[0].v, nestedSlice.inner[0].v = nan, []int{}

	wantBadKey(t, nan, math.Inf(1), "NaN")
	wantBadKey(t, celsius(nan), 0, "NaN")
	wantBadKey(t, complex(0, nan), 0, "NaN")
	wantBadKey(t, [2]float64{0, nan}, [2]float64{}, "NaN")
	wantBadKey(t, nestedNaN, nested{}, "NaN")
	wantBadKey(t, nestedSlice, nested{}, "slice")
	wantBadKey[any](t, nan, nil, "NaN")
	wantBadKey[any](t, []byte("a"), "a", "slice")
	wantBadKey[any](t, map[int]int{}, 0, "map")
	wantBadKey[any](t, func() {}, 0, "function")
}

func TestC7_AcquireBelongsToNoGoroutine(t *testing.T) {
	each(t, func(t *testing.T, l keyLock[string], s subject) {
		release, err := l.keyed.Acquire(t.Context(), l.key)
		locktest.Is(t, err, nil)
		wantStranger(t, l)
		locktest.Equal(t, "TryLock", l.TryLock(), false)
		refused, ok := l.keyed.TryAcquire(l.key)
		locktest.Equal(t, "a second TryAcquire", ok, false)
		refused()
		wantHeld(t, l)

		var second func()
		acquirer := locktest.Go(t, func() { second, _ = l.keyed.Acquire(t.Context(), l.key) }).Blocks()
		locktest.Elsewhere(t, release)
		acquirer.Wait()
		release()
		wantHeld(t, l)

		entrant := locktest.Go(t, func() { l.Do(func() {}) }).Blocks()
		locktest.Together(t, 4, func(int) { second() })
		entrant.Wait()
		s.wantFree(t, l)
	})
}

func TestC7_AcquireWaitsForTheCallersOwnLock(t *testing.T) {
	each(t, func(t *testing.T, l keyLock[string], s subject) {
		_, err := l.keyed.Acquire(locktest.Cancelled(), l.key)
		locktest.Is(t, err, context.Canceled)
		s.wantFree(t, l)

		l.Lock()
		_, ok := l.keyed.TryAcquire(l.key)
		locktest.Equal(t, "the holder's TryAcquire", ok, false)
		ctx, cancel := context.WithCancel(t.Context())
		acquirer := locktest.Go(t, func() {
			release, err := l.keyed.Acquire(ctx, l.key)
			locktest.Is(t, err, context.Canceled)
			release()
		}).Blocks()
		cancel()
		acquirer.Wait()
		locktest.Equal(t, "HoldCount", l.HoldCount(), 1)
		l.Unlock()
	})
}

func TestC7_AcquireWhileTheHolderWaits(t *testing.T) {
	each(t, func(t *testing.T, l keyLock[string], s subject) {
		ctx, cancel := context.WithCancel(t.Context())
		w := waiter(t, l, func() { locktest.Is(t, l.WaitContext(ctx), context.Canceled) })
		release, ok := l.keyed.TryAcquire(l.key)
		locktest.Equal(t, "TryAcquire", ok, true)
		cancel()
		w.Blocks()
		release()
		w.Wait()
	})
}

// A server runs the requests of one connection on one goroutine.
func TestC9_TryLockOfAKeyFailsForItsHolder(t *testing.T) {
	var keyed synchronized.Keyed[string]
	locktest.Equal(t, "TryLock of a free key", keyed.TryLock("job"), true)
	locktest.Equal(t, "the holder's TryLock", keyed.TryLock("job"), false)
	waiter := locktest.Go(t, func() { keyed.Do("job", nothing) }).Blocks()
	locktest.Equal(t, "the same with an entrant", keyed.TryLock("job"), false)
	locktest.Equal(t, "HoldCount", keyed.HoldCount("job"), 1)
	keyed.Unlock("job")
	waiter.Wait()

	var rw synchronized.RWKeyed[string]
	rw.Do("job", func() {
		locktest.Equal(t, "the writer's TryLock", rw.TryLock("job"), false)
		locktest.Equal(t, "the writer's TryRLock", rw.TryRLock("job"), false)
	})
	rw.RDo("job", func() {
		locktest.Equal(t, "a reader's TryLock", rw.TryLock("job"), false)
		locktest.Equal(t, "a reader's TryRLock", rw.TryRLock("job"), true)
		rw.RUnlock("job")
	})
	locktest.Equal(t, "the keys left", keyed.Len()+rw.Len(), 0)
}
