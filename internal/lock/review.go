package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// A cheaper mode costs a fence to leave, about as much as a thousand atomic
// acquisitions, so a lock must first go several times that long without needing
// to. Each loss doubles the wait, unless the mode had lasted.
const (
	streaksToEarn = 32 // of mark.MaxStreak acquisitions each
	maxLosses     = 10
	lasted        = 100 * time.Millisecond
)

// review starts a new streak on a free lock whose streak is full, and moves the
// lock to the mode that it has earned. It reports whether that left id holding
// the lock.
//
// It starts from a free word because only then is no light store in flight.
func (l *Lock) review(id sys.ID) bool {
	q := l.latch()
	defer q.Unlock()
	w := l.load()
	if w.Held() || !w.Due() {
		return false
	}
	if !q.Empty() {
		if successor := entrants(q).Front(); successor != nil {
			successor.NoteOvertaken()
		}
		l.settle(q, 0)
		return false
	}
	next := w.WithStreak(0) &^ mark.Mixed
	if c := l.Class(); c.policy.Get().Bias != BiasOff {
		r := l.ownRecord()
		h := r.history.Get().after(!w.Is(mark.Mixed) && w.Owner() == id)
		canBias := c.policy.Get().Bias == BiasAdaptive && earned(h.solo, h.biasLosses)
		canLight := !c.Fair() && !w.Is(mark.Light) && earned(h.calm, h.lightLosses)
		promote := (canBias || canLight) && sys.WantFence()
		if promote {
			h.promoted = sys.Now()
		}
		r.history.Set(h)
		if promote && canBias {
			return l.bias(w, id, c.epoch.Load())
		}
		if promote {
			next |= mark.Light
			c.count(Lightenings, 1)
		}
	}
	return l.swap(w, next.Entered(id))
}

func earned(streaks uint16, losses uint8) bool {
	// The first test spares most reviews the clock.
	return streaks >= streaksToEarn<<losses && streaks >= streaksToEarn<<min(losses+pressure(), maxLosses)
}

// after returns h one full streak later.
func (h history) after(solo bool) history {
	const most = streaksToEarn << maxLosses
	h.calm = min(h.calm+1, most)
	h.solo = min(h.solo+1, most)
	if !solo {
		h.solo = 0
	}
	return h
}

// interrupted returns h after someone has had to sleep.
func (h history) interrupted() history {
	h.solo, h.calm = 0, 0
	return h
}

func (h history) lostBias() history {
	h.biasLosses = h.oneMore(h.biasLosses)
	return h.interrupted()
}

func (h history) lostLight() history {
	h.lightLosses = h.oneMore(h.lightLosses)
	return h.interrupted()
}

func (h history) oneMore(losses uint8) uint8 {
	if sys.Now()-h.promoted >= lasted {
		return max(losses, 2) - 1
	}
	return min(losses+1, maxLosses)
}
