//go:build !explore

package sys_test

import (
	"fmt"
	"testing"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A caller that spins has no place in the queue yet, so one that comes later could go first.
func TestAFairLocksEntrantNeverSpins(t *testing.T) {
	if !sys.CanSpin() {
		t.Skip("nobody spins on one processor")
	}
	for _, fair := range []bool{false, true} {
		var (
			monitor synchronized.Monitor
			rw      synchronized.RWMutex
			keyed   synchronized.Keyed[int]
			rwKeyed synchronized.RWKeyed[int]
		)
		for _, l := range []interface{ SetClass(*synchronized.Class) }{&monitor, &rw, &keyed, &rwKeyed} {
			l.SetClass(synchronized.NewClass("", synchronized.ClassOptions{Fair: fair}))
		}
		for name, do := range map[string]func(func()){
			"Monitor": monitor.Do,
			"RWMutex": rw.Do,
			"Keyed":   func(f func()) { keyed.Do(0, f) },
			"RWKeyed": func(f func()) { rwKeyed.Do(0, f) },
		} {
			var entrant *locktest.Call
			do(func() {
				sys.SpunInVain()
				entrant = locktest.Go(t, func() { do(func() {}) }).Blocks()
				locktest.Equal(t, fmt.Sprintf("whether the entrant of a %s with Fair %v has spun", name, fair), sys.SpunInVain(), !fair)
			})
			entrant.Wait()
		}
	}
}
