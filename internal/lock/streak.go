package lock

import "github.com/go-synchronized/synchronized/internal/sys"

// A lock earns a bias when enough of its sampled entries in a row are by one
// goroutine. Each bias that it loses doubles the number.
const (
	streakSamples = 16
	maxLosses     = 6
	streakBits    = 10
)

// streaks has the latest streak of entries for each hash of a lock's address.
var streaks [1 << streakBits]struct{ lock, id, samples sys.Hint }

// extendStreak counts a sampled entry by id, which has just taken the word with the
// entering bit set. It either biases the lock to id or clears that bit.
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

// earnBias biases the lock to id if a streak of this many samples is enough and nothing
// forbids it, and reports whether it did.
func (l *Lock) earnBias(id sys.ID, samples int64) bool {
	defer l.latch().Unlock()
	r := l.record.Load()
	c := r.classOrDefault()
	switch {
	case r.displaces():
		return false // The lock has a queue, so someone else wants it.
	case c.policy.Get().Bias != BiasAdaptive, r.isOwn(l) && samples < streakSamples<<r.losses.Get():
		return false
	case inDebt(sys.Now()), sys.WantFence() == sys.FenceRefused:
		return false
	}
	l.favour(id, c.epoch.Load())
	return true
}
