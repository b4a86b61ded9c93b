//go:build !explore

package lock

import (
	"testing"
	"testing/synctest"

	"github.com/go-synchronized/synchronized/internal/locktest"
	"github.com/go-synchronized/synchronized/internal/settings"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestA11_AGateThatABubbleHasShutRestsToo(t *testing.T) {
	if !sys.Tuned || settings.Env.NoBias {
		t.Skip("no gate opens here")
	}
	const g Gate = 7
	locktest.Until(t, "the kernel answers", func() bool { return sys.WantFence() != sys.FenceAsked })
	if sys.WantFence() == sys.FenceRefused {
		t.Skip("the kernel makes no fences")
	}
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
