// Package testhook has the calls that the command writes into a project's tests,
// by which a test binary is audited however it ends.
package testhook

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/diag/audit"
	"github.com/go-synchronized/synchronized/internal/diag/stack"
	"github.com/go-synchronized/synchronized/internal/graft/relay"
	"github.com/go-synchronized/synchronized/internal/graft/shake"
	"github.com/go-synchronized/synchronized/internal/settings"
)

// patience is how long goroutines that are still running get to settle.
const patience = 500 * time.Millisecond

// An M is a *testing.M.
type M interface{ Run() int }

// Audited returns an M that is audited when it has run, or just before it times out.
func Audited(m M) M { return audited{m} }

type audited struct{ M }

func (m audited) Run() int {
	if !flag.Parsed() {
		flag.Parse() // as Run is about to
	}
	if timeout := flag.Lookup("test.timeout").Value.(flag.Getter).Get().(time.Duration); timeout > 0 {
		defer time.AfterFunc(timeout-min(timeout/8, 2*time.Second), func() { inspect(0) }).Stop()
	}
	status := m.M.Run()
	inspect(patience)
	return status
}

// Finish is deferred by a TestMain, which may have had other code run its tests.
func Finish() {
	audits.Lock()
	done := audits.told != nil
	audits.Unlock()
	if !done {
		inspect(patience)
	}
}

// Test is called first by each test function, with that function's name. A call
// of one test function by another counts for nothing.
func Test(name string, t interface {
	Name() string
	Cleanup(func())
}) {
	if caller, _, _, _ := runtime.Caller(2); runtime.FuncForPC(caller).Name() != "testing.tRunner" || t.Name() != name {
		return
	}
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(relay.TestLabel, name)))
	shake.Begin(name)
	end := relay.BeginTest(name)
	if watching.CompareAndSwap(false, true) {
		watchFor(nil, stallTime()/2)
	}
	t.Cleanup(func() {
		// Package testing runs the cleanups of a test that panics, and then ends the program.
		if end(); panicking() {
			inspect(0)
		}
	})
}

func panicking() bool {
	pcs := make([]uintptr, 32)
	return slices.ContainsFunc(pcs[:runtime.Callers(0, pcs)], func(pc uintptr) bool {
		return runtime.FuncForPC(pc-1).Name() == "runtime.gopanic"
	})
}

var watching atomic.Bool

func stallTime() time.Duration { return cmp.Or(settings.Env.StallAfter, 5*time.Second) }

// watchFor ends the program if a test can never finish, rather than wait for
// the time-out. It looks only when the same tests are running as before, and
// ever more seldom. It has no goroutine meanwhile, which a test could notice.
func watchFor(before []uint64, pause time.Duration) {
	time.AfterFunc(pause, func() {
		running := relay.RunningTests()
		if len(running) == 0 || pause > 16*stallTime() {
			// A timer would keep the runtime from seeing that all goroutines are asleep.
			watching.Store(false)
			return
		}
		if !slices.Equal(running, before) {
			watchFor(running, stallTime()/2)
			return
		}
		if audit.MarkLeaks() {
			if all := stack.All(); slices.ContainsFunc(running, func(id uint64) bool { return all.Of(id).Leaked() }) {
				inspect(0)
				relay.End("has a test that can never finish")
			}
		}
		watchFor(running, 2*pause)
	})
}

var audits struct {
	sync.Mutex
	told map[uint64]bool // goroutines that have led a report
}

func inspect(patience time.Duration) {
	audits.Lock()
	defer audits.Unlock()
	if audits.told == nil {
		audits.told = map[uint64]bool{}
	}
	audit.Settle(patience)
	for _, r := range audit.Stuck() {
		if id := r.Parties[0].Goroutines[0]; !audits.told[id] {
			audits.told[id] = true
			relay.Show(r)
		}
	}
	if err := relay.SaveProfile(synchronized.WriteProfile); err != nil {
		fmt.Fprintln(os.Stderr, "synchronized: saving the lock profile:", err)
	}
	_ = relay.Send(relay.Message{Event: relay.Audited}) // There may be no command.
}
