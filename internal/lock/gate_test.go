//go:build !explore

package lock

import (
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

func needFences(t *testing.T) {
	t.Helper()
	if !sys.Tuned || settings.Env.NoBias {
		t.Skip("no gate opens here")
	}
	locktest.Until(t, "the kernel answers", func() bool { return sys.WantFence() != sys.FenceAsked })
	if sys.WantFence() == sys.FenceRefused {
		t.Skip("the kernel makes no fences")
	}
}

func TestA11_AGateThatABubbleHasShutRestsToo(t *testing.T) {
	needFences(t)
	const g Gate = 7
	g.Open()
	synctest.Test(t, func(*testing.T) { g.Shut() })
	began := sys.Now()
	locktest.Until(t, "the gate opens", func() bool {
		g.openIfRested()
		return g.IsOpen()
	})
	if rested := sys.Since(began); rested < gateRest {
		t.Errorf("it opened after %v", rested)
	}
}

func TestTakingATurnLeavesTheGateOpen(t *testing.T) {
	needFences(t)
	l := new(Lock)
	first, second := l.begin(watch.Plain, 1, Mutex), l.begin(watch.Plain, 2, Mutex)
	l.enqueue(first).Unlock()
	locktest.Equal(t, "whether the second entrant goes first", l.stepPlainly(second, false), false)
	l.Gate().Open()

	locktest.Equal(t, "whether the first gets the lock", l.takeTurn(l.latch(), first, nil, false), true)
	locktest.Equal(t, "whether the gate is open", l.Gate().IsOpen(), true)
	if l.signal()&wake == 0 {
		t.Fatal("the release will not wake the second")
	}

	l.Release(1, Mutex)
	second.ParkPlainly()
	locktest.Equal(t, "whether the second gets the lock", l.stepPlainly(second, true), true)
	_, _ = first.End(true), second.End(true)
}
