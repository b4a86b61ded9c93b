package conformance_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

// A namedLock is two ways to hold a lock that exclude each other, and what the
// diagnostics must call it.
type namedLock struct {
	held, wanted sync.Locker
	name         string
}

func eachNamedLock(t *testing.T, test func(*testing.T, namedLock)) {
	inPaths := func(l classedLock) {
		l.SetClass(synchronized.NewClass("paths", synchronized.ClassOptions{ShowKeys: true}))
	}
	hidden := " RWKeyed key " + names.Digest("key")
	key, rw, rwClassed := crowdedKey(t, 0), crowdedRWKey(t, 0), crowdedRWKey(t, 0)
	guarded, guardedClassed := new(guardedLock), new(guardedLock)
	inPaths(key)
	inPaths(rwClassed)
	inPaths(guardedClassed)
	for name, l := range map[string]namedLock{
		"Keyed,classed":   {key, key, ` Keyed key "key" (class "paths")`},
		"RWKeyed":         {rw, rw, hidden},
		"RWKeyed,read":    {rw.RLocker(), rw, hidden},
		"RWKeyed,reader":  {rw, rw.RLocker(), hidden},
		"RWKeyed,classed": {rwClassed, rwClassed, ` RWKeyed key "key" (class "paths")`},
		"Guarded":         {guarded, guarded, fmt.Sprintf(" Guarded %p", guarded)},
		"Guarded,classed": {guardedClassed, guardedClassed, fmt.Sprintf(` Guarded %p (class "paths")`, guardedClassed)},
	} {
		t.Run(name, func(t *testing.T) {
			leavesNothing(t)
			test(t, l)
		})
	}
}

func TestG1_ACycleNamesKeysAndClasses(t *testing.T) {
	eachNamedLock(t, func(t *testing.T, l namedLock) {
		in := diagnose(t, synchronized.Diagnostics{})
		var m synchronized.Monitor
		m.Lock()
		other := locktest.Go(t, func() { nestLocks(l.held, &m) }).Blocks()
		if reader, ok := l.wanted.(rwKeyReader[string]); ok {
			wantDeadlock(t, rwKeyLock[string](reader).RLockContext(t.Context()), l.name)
		} else {
			wantDeadlock(t, l.wanted.(cycleLock).LockContext(t.Context()), l.name)
		}
		m.Unlock()
		other.Wait()
		parties := in.only(synchronized.Deadlock).Parties
		locktest.Equal(t, "what the victim wants", " "+parties[0].Wants, l.name)
		locktest.Equal(t, "what the other holds", " "+parties[1].Holds, l.name)
		locktest.Equal(t, "whether that is a read hold", parties[1].Reading, isReader(l.held))
	})
}

func isReader(l sync.Locker) bool {
	_, ok := l.(rwKeyReader[string])
	return ok
}

func TestG4_AnInversionNamesKeysAndClasses(t *testing.T) {
	eachNamedLock(t, func(t *testing.T, l namedLock) {
		in := checked(t)
		var m synchronized.Monitor
		nestLocks(l.held, &m)
		nestLocks(&m, l.wanted)
		wantText(t, in.only(synchronized.OrderInversion).String(), l.name)
	})
}

func TestG5_AStallAndADumpNameKeysAndClasses(t *testing.T) {
	eachNamedLock(t, func(t *testing.T, l namedLock) {
		in := diagnose(t, synchronized.Diagnostics{Check: true, StallAfter: soon})
		l.held.Lock()
		entrant := locktest.Go(t, func() { nestLocks(l.wanted) }).Blocks()
		wantText(t, in.await(synchronized.Stall).String(), l.name)
		wantText(t, dump(t), l.name[1:]+": 1 known holder, 1 entering")
		l.held.Unlock()
		entrant.Wait()
	})
}

func TestG4_KeysOfOneRWKeyed(t *testing.T) {
	in := checked(t)
	var keyed synchronized.RWKeyed[string]
	a, b := rwKeyLock[string]{&keyed, "a"}, rwKeyLock[string]{&keyed, "b"}
	var inner synchronized.Mutex
	for _, keys := range [][]string{{"c", "d"}, {"d", "c"}} {
		locktest.Is(t, keyed.DoSet(t.Context(), keys[:1], keys[1:], succeed), nil)
	}
	nestLocks(a.RLocker(), &inner, a.RLocker())
	nestLocks(a, b.RLocker(), a.RLocker())
	in.wantNone()
	nestLocks(b, a.RLocker())
	wantText(t, in.only(synchronized.OrderInversion).String(), "RWKeyed key "+names.Digest("a"), "RWKeyed key "+names.Digest("b"))
}

// Anyone may end the hold that RAcquire took, so waiting for it makes no cycle.
func TestG3_NoCycleThroughRAcquire(t *testing.T) {
	in := diagnose(t, synchronized.Diagnostics{StallAfter: soon})
	l := crowdedRWKey(t, 0)
	releases := make(chan func(), 1)
	call := locktest.Go(t, func() {
		release, _ := l.keyed.TryRAcquire(l.key)
		releases <- release
		locktest.Is(t, l.DoContext(t.Context(), succeed), nil)
	})
	wantText(t, in.await(synchronized.Stall).String(), names.Digest("key"), "an Acquire by")
	wantText(t, dump(t), " 0 wait cycles")
	in.wantNone(synchronized.Deadlock)
	(<-releases)()
	call.Wait()
}
