package lock

import (
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

var (
	SpinFirst, SpinRounds, SuccRounds, SuccFirst = 16, 4, 2, 16
)

const spinBits = 8

var spinFailures [1 << spinBits]sys.Uint64

func (l *Lock) spin(id sys.ID, kind Kind) bool {
	for i := range SpinRounds {
		sys.Pause(SpinFirst << i)
		if w := l.load(); !w.Held() && l.Try(id, kind) {
			return true
		}
	}
	return false
}

func (l *Lock) spinAsSuccessor(me *park.Waiter) bool {
	for i := range SuccRounds {
		if me.Granted.Load() != 0 {
			return true
		}
		if !l.load().Is(mark.HoldsMask) {
			return false
		}
		sys.Pause(SuccFirst << i)
	}
	return me.Granted.Load() != 0
}
