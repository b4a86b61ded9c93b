//go:build race

package conformance_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
)

func TestA7_CheckHidesNoRace(t *testing.T) {
	races := checkRaces(t)
	races.wantRace(t, func(data *int) {
		diagnose(t, synchronized.Diagnostics{Check: true, Profile: true, StallAfter: never})
		shown := showingKeys[any]()
		// busy adds edges to the order graph, and sleeps with a stall timer.
		busy := func() {
			m := new(synchronized.Monitor)
			nestLocks(new(synchronized.Mutex), new(synchronized.RWMutex).RLocker(), objectLock{new(int)},
				keyLock[int]{new(synchronized.Keyed[int]), 0}, keyLock[any]{shown, new(int)}, m)
			m.Do(func() {
				go m.Do(m.Notify)
				m.Wait()
			})
		}
		unordered(func() {
			increment(data)
			busy()
		}, func() {
			busy()
			increment(data)
		})
	})
	// An edge through a sync.Pool hides only some of the tries.
	if n := strings.Count(races.output, "WARNING: DATA RACE"); races.output != "" && n < raceTries-1 {
		t.Errorf("only %d of %d races were reported", n, raceTries)
	}
}

// The reporter reads names that were made by a goroutine that it doesn't follow.
func TestA7_AReportIsNoRace(t *testing.T) {
	in := checked(t)
	keyed := showingKeys[any]()
	var m synchronized.Mutex
	name := func(s string) string { return string(append([]byte(s), '!')) }
	unordered(func() {
		locks := []sync.Locker{keyLock[any]{keyed, name("a")}, &m}
		other := new(synchronized.Mutex)
		other.SetClass(synchronized.NewClass(name("class"), synchronized.ClassOptions{}))
		nestLocks(locks...)
		other.Lock()
		keyed.Lock(name("b"))
		t.Cleanup(other.Unlock)
	}, func() {
		locktest.Elsewhere(t, func() { wantText(t, dump(t), `key "b!"`, `class "class!"`) })
		nestLocks(&m, keyLock[any]{keyed, "a!"})
		in.only(synchronized.OrderInversion)
	})
}
