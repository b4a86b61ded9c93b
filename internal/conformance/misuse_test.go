package conformance_test

import (
	"context"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// Each lock is held elsewhere, so a call that took it before it looked would hang.
func TestANilFunctionPanicsBeforeAnythingIsLocked(t *testing.T) {
	leavesNothing(t)
	ctx, obj, o := t.Context(), new(int), synchronized.NewOwner("guest")
	guarded, key, rwKey := new(guardedLock), crowdedKey(t, 0), crowdedRWKey(t, 0)
	calls := []func(){
		func() { synchronized.Get[int](obj, nil) },
		func() { _ = synchronized.DoAll(ctx, []any{obj}, nil) },
		func() { _ = o.DoAll(ctx, []any{obj}, nil) },
		func() { _ = new(synchronized.Monitor).Await(ctx, nil) },
		func() { guarded.g.Do(nil) },
		func() { _ = guarded.g.DoContext(ctx, nil) },
		func() { _ = guarded.g.When(ctx, nil, leaveAsIs) },
		func() { _ = guarded.g.When(ctx, always, nil) },
		func() { _ = key.keyed.DoAll(ctx, []string{key.key}, nil) },
		func() { rwKey.Do(nil) },
		func() { _ = rwKey.DoContext(ctx, nil) },
		func() { _ = rwKey.keyed.DoSet(ctx, []string{rwKey.key}, nil, nil) },
	}
	locks := []anyLock{objectLock{obj}, guarded, key}
	for _, rw := range []rwLock{rwKey, new(synchronized.RWMutex), new(synchronized.RWMonitor)} {
		calls = append(calls, func() { rw.RDo(nil) }, func() { _ = rw.RDoContext(ctx, nil) })
		locks = append(locks, rw)
	}
	for _, l := range locks {
		l.Lock()
		defer l.Unlock()
	}
	for _, call := range calls {
		locktest.Elsewhere(t, func() { locktest.Panics(t, nil, call, "nil function") })
	}
}

func TestA2_NilContextPanicsInASetOrAWait(t *testing.T) {
	leavesNothing(t)
	var none context.Context
	guarded, rwKey := new(guardedLock), crowdedRWKey(t, 0)
	for _, call := range []func(){
		func() { _ = guarded.g.When(none, always, leaveAsIs) },
		func() { _ = rwKey.RDoContext(none, succeed) },
		func() { _ = rwKey.keyed.DoSet(none, []string{"a"}, []string{"b"}, succeed) },
		func() { _, _ = rwKey.keyed.RAcquire(none, "a") },
	} {
		locktest.Panics(t, nil, call)
	}
	subject{}.wantFree(t, guarded)
}
