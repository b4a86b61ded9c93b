//go:build !explore

package waits

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A heldMutex has a holder that never changes.
type heldMutex struct{ holder sys.ID }

func (m *heldMutex) Holder() sys.ID  { return m.holder }
func (*heldMutex) Readers() []sys.ID { return nil }

func (m *heldMutex) Describe() Description {
	return Description{Lock: names.At(unsafe.Pointer(m), "Mutex", "")}
}

// A hand-off names the waiter as the holder, and only then marks its wait as
// granted. It has the queue's latch all the while.
func TestAMutexInMidHandOffIsNoCycle(t *testing.T) {
	m := &heldMutex{sys.Self()}
	w, _ := Begin(t.Context(), m.holder, sys.Shared, Target{Queue: unsafe.Pointer(m), Lock: m, Subject: m})
	defer w.End(t.Context(), true)
	Queue(&w.Waiter)
	locktest.Equal(t, "the cycles with no hand-off under way", len(Survey().Cycles), 1)

	q := park.Lock(unsafe.Pointer(m))
	cycles := make(chan int, 1)
	go func() { cycles <- len(Survey().Cycles) }()
	buf := make([]byte, 1<<20)
	locktest.Until(t, "the survey has ended, or waits for the latch", func() bool {
		return len(cycles) > 0 || strings.Contains(string(buf[:runtime.Stack(buf, true)]), "park.Lock(")
	})
	w.Granted.Store(1)
	q.Unlock()
	locktest.Equal(t, "the cycles", <-cycles, 0)
}
