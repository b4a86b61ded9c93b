package conformance_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// holdsOn returns the caller's write and read holds on each key, as "1/0 0/2".
func holdsOn[K comparable](keyed *synchronized.RWKeyed[K], keys ...K) (text string) {
	for _, key := range keys {
		text += fmt.Sprintf(" %d/%d", keyed.HoldCount(key), keyed.ReadHoldCount(key))
	}
	return text[1:]
}

func neverRuns(t *testing.T) func() error {
	return func() error { t.Error("the body ran"); return nil }
}

func TestB8_DoSetWritesSomeKeysAndReadsOthers(t *testing.T) {
	each(t, func(t *testing.T, l rwKeyLock[string], s subject) {
		at := func(key string) rwLock { return rwKeyLock[string]{l.keyed, key} }
		locktest.Is(t, l.keyed.DoSet(t.Context(), []string{"w", "both", "w"}, []string{"r", "both", "r"}, func() error {
			locktest.Equal(t, "the holds", holdsOn(l.keyed, "w", "both", "r", "neither"), "1/0 1/0 0/1 0/0")
			wantReadable(t, at("both"), false)
			wantReadable(t, at("r"), true)
			wantHeld(t, at("r"))
			return l.keyed.DoSet(t.Context(), []string{"w"}, []string{"both", "r"}, func() error {
				locktest.Equal(t, "the holds in a second set", holdsOn(l.keyed, "w", "both", "r"), "2/0 1/1 0/2")
				return nil
			})
		}), nil)
	})
}

// Each key is the upgrade in turn, so it comes at every place in the set's order.
func TestE3_DoSetCannotUpgrade(t *testing.T) {
	each(t, func(t *testing.T, l rwKeyLock[string], s subject) {
		keys := []string{"a", "b", "c", "d"}
		for _, key := range keys {
			before := l.keyed.Len()
			locktest.Is(t, l.keyed.DoSet(t.Context(), nil, []string{key}, func() error {
				locktest.Is(t, l.keyed.DoSet(t.Context(), keys, []string{"e", key}, neverRuns(t)), synchronized.ErrUpgrade)
				wantNoUpgrade(t, rwKeyLock[string]{l.keyed, key})
				locktest.Equal(t, "the holds", holdsOn(l.keyed, key), "0/1")
				locktest.Equal(t, "the number of keys in use", l.keyed.Len()-before, 1)
				return nil
			}), nil)
		}
	})
}

// A waiting writer holds back readers, so even sets that only read need the order.
func TestB8_DoSetNeverDeadlocks(t *testing.T) {
	each(t, func(t *testing.T, l rwKeyLock[string], s subject) {
		keys, cells := []string{"a", "b", "c", "d", "e"}, map[string]*cell{}
		for _, key := range keys {
			cells[key] = &cell{t: t, lock: l}
		}
		locktest.Together(t, 4, func(worker int) {
			rng := rand.New(rand.NewPCG(9, uint64(worker)))
			for range 200 {
				set, writes := pick(keys, rng.Perm(len(keys))[:3]), rng.IntN(3)
				var uses []func(func())
				for i, key := range set {
					if i < writes {
						uses = append(uses, cells[key].write)
					} else {
						uses = append(uses, cells[key].read)
					}
				}
				locktest.Is(t, l.keyed.DoSet(t.Context(), set[:writes], set[writes:], useAll(uses, runtime.Gosched)), nil)
			}
		})
	})
}

func TestC7_RWKeyedAcquireBelongsToNoGoroutine(t *testing.T) {
	each(t, func(t *testing.T, l rwKeyLock[string], s subject) {
		refused := func(release func(), ok bool) {
			t.Helper()
			locktest.Equal(t, "whether the try succeeded", ok, false)
			release()
		}
		write, err := l.keyed.Acquire(t.Context(), l.key)
		locktest.Is(t, err, nil)
		wantStranger(t, l)
		refused(l.keyed.TryAcquire(l.key))
		refused(l.keyed.TryRAcquire(l.key))
		locktest.Equal(t, "the caller's TryRLock", l.TryRLock(), false)

		var first func()
		reader := locktest.Go(t, func() { first, _ = l.keyed.RAcquire(t.Context(), l.key) }).Blocks()
		locktest.Elsewhere(t, write)
		reader.Wait()
		write()
		second, _ := l.keyed.TryRAcquire(l.key)
		third, _ := l.keyed.TryRAcquire(l.key)
		locktest.Equal(t, "the caller's holds", holdsOn(l.keyed, l.key), "0/0")
		locktest.Panics(t, synchronized.ErrNotOwner, l.RUnlock)
		wantReadable(t, l, true)
		refused(l.keyed.TryAcquire(l.key))

		writer := locktest.Go(t, func() { l.Do(nothing) })
		for _, release := range []func(){first, second, third} {
			writer.Blocks()
			locktest.Together(t, 3, func(int) { release() })
		}
		writer.Wait()
		s.wantFree(t, l)
	})
}

func TestC7_RAcquireDoesNotPassAWriterAsItsCallerWould(t *testing.T) {
	each(t, func(t *testing.T, l rwKeyLock[string], s subject) {
		diagnose(t, synchronized.Diagnostics{})
		synctest.Test(t, func(t *testing.T) {
			acquire := func(ctx context.Context) error {
				release, err := l.keyed.RAcquire(ctx, l.key)
				release()
				return err
			}
			locktest.Is(t, acquire(locktest.Cancelled()), context.Canceled)
			l.RDo(func() {
				locktest.Is(t, acquire(t.Context()), nil)
				go l.DoContext(t.Context(), succeed)
				synctest.Wait()
				l.RDo(nothing)
				locktest.Elsewhere(t, func() { timesOut(t, acquire) })
				soon, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				locktest.Is(t, acquire(soon), synchronized.ErrDeadlock) // The writer waits for the caller.
			})
			synctest.Wait()
		})
	})
}

func TestC6_RWKeyedRefusesBadKeys(t *testing.T) {
	ctx := t.Context()
	for phrase, bad := range map[string]any{"NaN": math.NaN(), "slice": []int{}} {
		var keyed synchronized.RWKeyed[any]
		l := rwKeyLock[any]{&keyed, bad}
		keyed.RDo("good", func() {
			for _, call := range []func(){
				l.Lock, l.Unlock, l.RLock, l.RUnlock,
				func() { l.TryLock() },
				func() { l.TryRLock() },
				func() { l.HoldCount() },
				func() { l.ReadHoldCount() },
				func() { l.Do(nothing) },
				func() { l.RDo(nothing) },
				func() { _ = l.LockContext(ctx) },
				func() { _ = l.RLockContext(ctx) },
				func() { _ = l.DoContext(ctx, neverRuns(t)) },
				func() { _ = l.RDoContext(ctx, neverRuns(t)) },
				func() { keyed.TryAcquire(bad) },
				func() { keyed.TryRAcquire(bad) },
				func() { _, _ = keyed.Acquire(ctx, bad) },
				func() { _, _ = keyed.RAcquire(ctx, bad) },
				func() { _ = keyed.DoSet(ctx, []any{1, bad}, []any{"good"}, neverRuns(t)) },
				func() { _ = keyed.DoSet(ctx, []any{1}, []any{"good", bad}, neverRuns(t)) },
			} {
				locktest.Panics(t, synchronized.ErrNotLockable, call, phrase)
			}
			locktest.Equal(t, "the good key's holds", holdsOn[any](&keyed, "good"), "0/1")
			locktest.Equal(t, "Len", keyed.Len(), 1)
		})
	}
}

func TestAKeyedLocksClassCountsTheWaitsOfEveryKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := synchronized.NewClass("paths", synchronized.ClassOptions{})
		keyed, rw := new(synchronized.Keyed[int]), new(synchronized.RWKeyed[int])
		keyed.SetClass(c)
		rw.SetClass(c)
		for _, l := range []anyLock{keyLock[int]{keyed, 1}, keyLock[int]{keyed, 2}, rwKeyLock[int]{rw, 1}} {
			l.Do(func() {
				go l.DoContext(t.Context(), succeed)
				time.Sleep(time.Second)
			})
		}
		rw.Do(2, func() {
			go rw.RDoContext(t.Context(), 2, succeed)
			time.Sleep(time.Second)
		})
		synctest.Wait()
		locktest.Equal(t, "Waits", c.Stats().Waits, 4)
		locktest.Equal(t, "TimeWaited", c.Stats().TimeWaited, 4*time.Second)
	})
}
