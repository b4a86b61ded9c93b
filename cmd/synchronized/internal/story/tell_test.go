package story

import (
	"strings"
	"testing"

	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/judge"
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
)

func TestOnlyAWaitIsSaidNeverToReturn(t *testing.T) {
	const cond, spinLock = 100, 200
	step := func(goroutine, op, object uint64, code string) judge.Step {
		return judge.Step{Goroutine: goroutine, Op: op, Object: object, Line: judge.Frame{File: "a.go", Function: code}}
	}
	text, _ := Tell([]judge.Step{
		step(1, wire.OpLock, 1, "mu.Lock()"),
		step(1, wire.OpGo, 0, "go f()"),
		step(2, wire.OpSignal, cond, "c.Signal()"),
		step(3, wire.OpCondWait, cond, "c.Wait()"),
		step(3, wire.OpAtomic, spinLock, "spin.Store(0)"),
	}, []uint64{1, 3}, func(f judge.Frame) (place, code string) { return f.File, f.Function })
	if strings.Count(text, "<-") != 2 || !strings.Contains(text, "c.Signal()   <- too early") || !strings.Contains(text, "c.Wait()   <- never returns") {
		t.Errorf("the story is\n%s", text)
	}
}
