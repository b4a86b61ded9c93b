package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// Each loss of a mode doubles the streaks that earn it, unless it had lasted.
const (
	maxLosses = 10
	lasted    = 100 * time.Millisecond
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
		canBias := c.policy.Get().Bias == BiasAdaptive && biasMode.earned(h.solo, h.biasLosses)
		canLight := !c.Fair() && !w.Is(mark.Light) && lightMode.earned(h.calm, h.lightLosses)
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

// after returns h one full streak later.
func (h history) after(solo bool) history {
	const most = streaksToBias << maxLosses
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
