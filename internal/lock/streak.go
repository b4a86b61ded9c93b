package lock

import "github.com/go-synchronized/synchronized/internal/sys"

// A lock earns a bias when enough of its sampled entries in a row are by one
// goroutine. Each bias that it loses doubles the number.
const (
	streakSamples = 16
	maxLosses     = 6
	streakBits    = 10
)

// streaks has the latest streak at each hash of an address.
var streaks [1 << streakBits]struct{ lock, id, samples sys.Hint }

// extendStreak counts a sample, and finishes id's entering of the lock.
func (l *Lock) extendStreak(id sys.ID) {
	s := &streaks[sys.Stripe(sys.Mix(l.Address()), streakBits)]
	if s.lock.Get() != int64(l.Address()) || s.id.Get() != int64(id) {
		s.lock.Set(int64(l.Address()))
		s.id.Set(int64(id))
		s.samples.Set(0)
	}
	s.samples.Set(s.samples.Get() + 1)
	if s.samples.Get()%streakSamples == 0 && l.earnBias(id, s.samples.Get()) {
		s.samples.Set(0)
	} else {
		l.word.StoreLight(l.word.Load() &^ entering)
	}
}

// earnBias favours id if its streak is long enough.
func (l *Lock) earnBias(id sys.ID, samples int64) bool {
	defer l.latch().Unlock()
	r := l.record.Load()
	c := r.classOrDefault()
	switch {
	case r.displaces():
		return false // Someone waits.
	case c.policy.Get().Bias != BiasAdaptive, r.isOwn(l) && samples < streakSamples<<r.losses.Get():
		return false
	case inDebt(sys.Now()), sys.WantFence() == sys.FenceRefused:
		return false
	}
	l.favour(id, c.epoch.Load())
	return true
}
