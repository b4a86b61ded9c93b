package check

import (
	"runtime"
	"testing"

	"github.com/go-synchronized/synchronized/internal/diag/names"
	"github.com/go-synchronized/synchronized/internal/sys"
)

func TestCallsAboutOneLockLookAtNoOtherHolds(t *testing.T) {
	Start()
	defer Stop()
	c := Active()
	const others, readers = 5000, 300
	tag, keyed := NewTag(names.LockName{Place: 1}, nil), NewTag(names.LockName{}, nil)
	for i := range others {
		c.Got(c.InTable(keyed, uint64(100+i), i), sys.ID(1e6+i), Exclusive, 0)
		if i < readers {
			c.Got(tag.Ref(), sys.ID(2e6+i), AnyRead, 0)
		}
	}
	// All but a few now claim to be read holds on the lock, so a call that goes through all holds counts them.
	c.eachStripe(func(s *stripe) {
		for n := range s.holds.All() {
			if n.Value.slot.Get() == fewHolds {
				n.Value.lock.Set(tag.Ref())
				n.Value.mode.Set(AnyRead)
			}
		}
	})
	if n := len(c.Holds(1)); n != readers {
		t.Errorf("Holds looked at %d holds, want %d", n, readers)
	}
	c.DropAnyRead(1, sys.Self())
	if n, left := len(c.Holds(1)), len(c.Holds(0)); n != 0 || left != others {
		t.Errorf("DropAnyRead left %d holds on the lock and %d in all, want 0 and %d", n, left, others)
	}
	runtime.KeepAlive([]*Tag{tag, keyed})
}
