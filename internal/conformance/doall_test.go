package conformance_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A lockSet is some monitors, and the DoAll that takes them by index.
type lockSet struct {
	locks []reentrantLock
	doAll func(ctx context.Context, which []int, f func() error) error
}

func pick[T any](from []T, which []int) (picked []T) {
	for _, i := range which {
		picked = append(picked, from[i])
	}
	return picked
}

func eachSet(t *testing.T, test func(*testing.T, lockSet)) {
	objects := func() []any {
		pair := new(struct{ first, second int })
		return []any{pair, &pair.first, new(withMonitor), eagerMonitor(eagerClass()), make(chan int), new(synchronized.Monitor)}
	}
	unchanged := func(t *testing.T, same bool) {
		if !same {
			t.Error("DoAll changed the caller's slice")
		}
	}
	t.Run("objects", func(t *testing.T) {
		leavesNothing(t)
		objs := objects()
		set := lockSet{doAll: func(ctx context.Context, which []int, f func() error) error {
			arg := pick(objs, which)
			defer func() { unchanged(t, slices.Equal(arg, pick(objs, which))) }()
			return synchronized.DoAll(ctx, arg, f)
		}}
		for _, obj := range objs {
			set.locks = append(set.locks, objectLock{obj})
		}
		test(t, set)
	})
	t.Run("Owner", func(t *testing.T) {
		leavesNothing(t)
		objs, owners := objects(), new(owners)
		set := lockSet{doAll: func(ctx context.Context, which []int, f func() error) error {
			return owners.mine().DoAll(ctx, pick(objs, which), f)
		}}
		for _, obj := range objs {
			set.locks = append(set.locks, ownerLock{obj, owners})
		}
		test(t, set)
	})
	t.Run("Keyed", func(t *testing.T) {
		leavesNothing(t)
		keyed, keys := crowdedKey(t, 0).keyed, []string{"", "a", "b", "c", "d", "e"}
		set := lockSet{doAll: func(ctx context.Context, which []int, f func() error) error {
			arg := pick(keys, which)
			defer func() { unchanged(t, slices.Equal(arg, pick(keys, which))) }()
			return keyed.DoAll(ctx, arg, f)
		}}
		for _, key := range keys {
			set.locks = append(set.locks, keyLock[string]{keyed, key})
		}
		test(t, set)
	})
	t.Run("RWKeyed", func(t *testing.T) {
		leavesNothing(t)
		keyed, keys := crowdedRWKey(t, 0).keyed, []string{"", "a", "b", "c", "d", "e"}
		set := lockSet{doAll: func(ctx context.Context, which []int, f func() error) error {
			write, read := pick(keys, which), pick(keys, which[len(which)/2:])
			defer func() {
				unchanged(t, slices.Equal(write, pick(keys, which)) && slices.Equal(read, write[len(which)/2:]))
			}()
			return keyed.DoSet(ctx, write, read, f)
		}}
		for _, key := range keys {
			set.locks = append(set.locks, rwKeyLock[string]{keyed, key})
		}
		test(t, set)
	})
}

func (set lockSet) wantHolds(t *testing.T, want ...int) {
	t.Helper()
	var got []int
	for _, l := range set.locks {
		got = append(got, l.HoldCount())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the hold counts are %v, want %v", got, want)
	}
}

var wholeSet = []int{0, 1, 2, 3, 4, 5}

func TestB8_DoAllHoldsTheSet(t *testing.T) {
	eachSet(t, func(t *testing.T, set lockSet) {
		own := errors.New("the body's own")
		set.locks[2].Lock()
		locktest.Is(t, set.doAll(t.Context(), []int{5, 0, 2, 5, 1, 0, 0, 3, 2, 5}, func() error {
			set.wantHolds(t, 1, 1, 2, 1, 0, 1)
			return own
		}), own)
		set.wantHolds(t, 0, 0, 1, 0, 0, 0)
		set.locks[2].Unlock()

		locktest.Is(t, set.doAll(t.Context(), nil, func() error { return own }), own)
		for _, which := range [][]int{nil, wholeSet} {
			locktest.Is(t, set.doAll(locktest.Cancelled(), which, func() error { return own }), context.Canceled)
		}
	})
}

func TestB8_DoAllReleasesHoweverItEnds(t *testing.T) {
	eachSet(t, func(t *testing.T, set lockSet) {
		own := errors.New("the body's own")
		locktest.Panics(t, own, func() { _ = set.doAll(t.Context(), wholeSet, func() error { panic(own) }) })
		locktest.Elsewhere(t, func() { _ = set.doAll(t.Context(), wholeSet, func() error { runtime.Goexit(); return nil }) })
		for _, l := range set.locks {
			locktest.Panics(t, synchronized.ErrNotOwner, func() {
				_ = set.doAll(t.Context(), wholeSet, func() error { l.Unlock(); return nil })
			})
			set.wantHolds(t, 0, 0, 0, 0, 0, 0)
		}
	})
}

func TestB8_FailedDoAllHoldsNothingNew(t *testing.T) {
	eachSet(t, func(t *testing.T, set lockSet) {
		for _, busy := range set.locks[1:] {
			ctx, cancel := context.WithCancel(t.Context())
			busy.Lock()
			call := locktest.Go(t, func() {
				set.locks[0].Do(func() {
					locktest.Is(t, set.doAll(ctx, wholeSet, func() error { return nil }), context.Canceled)
					set.wantHolds(t, 1, 0, 0, 0, 0, 0)
				})
			}).Blocks()
			cancel()
			call.Wait()
			busy.Unlock()
		}
	})
}

func TestB8_DoAllNeverDeadlocks(t *testing.T) {
	eachSet(t, func(t *testing.T, set lockSet) {
		const workers, rounds, size = 4, 500, 3
		counts := make([]int, len(set.locks))
		locktest.Together(t, workers, func(worker int) {
			rng := rand.New(rand.NewPCG(8, uint64(worker)))
			for range rounds {
				which := rng.Perm(len(counts))[:size]
				locktest.Is(t, set.doAll(t.Context(), which, func() error {
					for _, i := range which {
						counts[i]++
					}
					runtime.Gosched()
					return nil
				}), nil)
			}
		})
		sum := 0
		for _, n := range counts {
			sum += n
		}
		locktest.Equal(t, "the sum", sum, workers*rounds*size)
	})
}

func TestB8_TwoObjectsWithOneMonitor(t *testing.T) {
	leavesNothing(t)
	x, ch := new(withMonitor), make(chan int)
	objs := []any{x, ch, &x.Monitor, (<-chan int)(ch), &sharesMonitor{Monitor: &x.Monitor}}
	locktest.Is(t, synchronized.DoAll(t.Context(), objs, func() error {
		for _, obj := range objs {
			locktest.Equal(t, "HoldCount", synchronized.HoldCount(obj), 1)
		}
		return nil
	}), nil)
}

func TestB8_OneBadMemberHoldsNothing(t *testing.T) {
	leavesNothing(t)
	body := func() error { t.Error("the body ran"); return nil }
	x := new(withMonitor)
	locktest.Panics(t, synchronized.ErrNotLockable, func() { _ = synchronized.DoAll(t.Context(), []any{x, new(int), "text"}, body) })
	locktest.Equal(t, "HoldCount", x.HoldCount(), 0)

	var keyed synchronized.Keyed[any]
	locktest.Panics(t, synchronized.ErrNotLockable, func() { _ = keyed.DoAll(t.Context(), []any{1, "a", []int{}}, body) })
	locktest.Equal(t, "Len", keyed.Len(), 0)
}

func TestB8_DoAllTakesMutexesAndReadWriteLocks(t *testing.T) {
	each(t, func(t *testing.T, l anyLock, s subject) {
		switch l.(type) {
		case anyMutex, *synchronized.RWMonitor:
		default:
			return
		}
		type doAll = func(context.Context, []any, func() error) error
		for _, doAll := range []doAll{synchronized.DoAll, synchronized.NewOwner("guest").DoAll} {
			with := func(inside func(), objs ...any) {
				t.Helper()
				own := errors.New("the body's own")
				locktest.Panics(t, own, func() {
					_ = doAll(t.Context(), append(objs, new(int)), func() error { wantHeld(t, l); inside(); panic(own) })
				})
				s.wantFree(t, l)
			}
			with(nothing, l, l)
			if rw, ok := l.(rwLock); ok {
				with(func() { wantReadable(t, rw, true) }, rw.RLocker(), rw.RLocker())
				with(func() { wantReadable(t, rw, false) }, rw.RLocker(), rw, rw.RLocker())
			}
		}
	})
}

// Each lock is the busy one in turn, so it comes at every place in the set's order.
func TestB8_FailedDoAllHoldsNoMutex(t *testing.T) {
	leavesNothing(t)
	rwMonitor, readMutex, readMonitor := new(synchronized.RWMonitor), new(synchronized.RWMutex), new(synchronized.RWMonitor)
	locks := []anyLock{new(synchronized.Mutex), new(synchronized.RWMutex), rwMonitor, readMutex, readMonitor}
	set := []any{locks[0], locks[1], rwMonitor, readMutex.RLocker(), readMonitor.RLocker()}
	for _, busy := range locks {
		ctx, cancel := context.WithCancel(t.Context())
		busy.Do(func() {
			call := locktest.Go(t, func() { locktest.Is(t, synchronized.DoAll(ctx, set, neverRuns(t)), context.Canceled) }).Blocks()
			cancel()
			call.Wait()
		})
	}
	rwMonitor.RDo(func() { locktest.Is(t, synchronized.DoAll(t.Context(), set, neverRuns(t)), synchronized.ErrUpgrade) })
	locktest.Panics(t, synchronized.ErrNotLockable, func() { _ = synchronized.DoAll(t.Context(), append(set, new(sync.Mutex)), neverRuns(t)) })
	for _, l := range locks {
		subject{}.wantFree(t, l)
	}
}

func TestG4_DoAllOfMutexesRaisesNoAlarmAndLeavesNoHold(t *testing.T) {
	in := checked(t)
	mutex, rwMutex, rwMonitor := new(synchronized.Mutex), new(synchronized.RWMutex), new(synchronized.RWMonitor)
	var other synchronized.Mutex
	for _, doAll := range []func(context.Context, []any, func() error) error{synchronized.DoAll, synchronized.NewOwner("guest").DoAll} {
		for _, set := range [][]any{{mutex, rwMutex, rwMonitor}, {rwMonitor.RLocker(), rwMutex.RLocker(), mutex}} {
			locktest.Is(t, doAll(t.Context(), set, func() error { wantText(t, dump(t), " 3 locks"); return nil }), nil)
			wantText(t, dump(t), " 0 locks")
		}
	}
	nestLocks(&other, mutex)
	in.wantNone()
	_ = synchronized.DoAll(t.Context(), []any{mutex, rwMutex}, func() error { other.Do(nothing); return nil })
	in.only(synchronized.OrderInversion)
}
