//go:build explore

package lock

import (
	"fmt"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// The functions in this file stand in for the thousands of calls that bring a lock into a state, so
// that a scenario can begin there.

// SampleEntry makes id's next entry the sampled one, which sets entering.
func SampleEntry(id sys.ID) { samplersOf(id).entries.Set(samplePeriod - 1) }

// SampleBarrier makes id's next release behind a shut gate try to open it.
func SampleBarrier(id sys.ID) { samplersOf(id).barriers.Set(samplePeriod - 1) }

// Ripen makes id's next entry end a streak that is long enough for a bias.
func (l *Lock) Ripen(id sys.ID) {
	SampleEntry(id)
	s := &streaks[sys.Stripe(sys.Mix(l.Address()), streakBits)]
	s.lock.Set(int64(l.Address()))
	s.id.Set(int64(id))
	s.samples.Set(streakSamples<<maxLosses - 1)
}

// Deepen gives the holder n holds, and keeps any bias. Nobody may be using the lock.
func (l *Lock) Deepen(n int) {
	if w := l.load(); w.Biased() {
		l.record.Load().holds.Store(uint64(n))
	} else {
		l.setHolds(w, n)
	}
}

// Exhaust makes the successor overdue, if there is one.
func (l *Lock) Exhaust() {
	latch := l.latch()
	if q := l.queue(); q != nil && q.entrants.Len() > 0 {
		q.patience.starving.Set(true)
		q.patience.overdue.Set(true)
		l.updateSignal(q)
	}
	latch.Unlock()
}

// Hasten gives the queue, which must exist, a long streak of quick turns by testers.
func (l *Lock) Hasten() {
	defer l.latch().Unlock()
	l.queue().testers.streak.Set(longStreak)
	l.queue().testers.steps.Set(timeEvery)
}

// OverspendFences puts the budget in debt, until the clock jumps.
func OverspendFences() { paidUntil.Set(int64(sys.Now() + maxDebt)) }

// Closed reports whether newcomers must queue.
func (l *Lock) Closed() bool { return l.signal()&closed != 0 }

// Limited reports whether the lock has a bias that lets the favoured one past the latch.
func (l *Lock) Limited() bool {
	r := l.record.Load()
	return r.favours(l, l.load().Owner()) && l.load().Biased() && r.limit.Load().Load() != 0
}

// Residue describes what is wrong with l if it should be idle, or returns nil.
func (l *Lock) Residue() error {
	v := l.Inspect()
	defer l.latch().Unlock()
	switch {
	case v.Holds+v.Entering+v.Waiting != 0 || v.Word&entering != 0 || l.queue() != nil:
		return fmt.Errorf("the lock is not idle: holds %d, entering %d, waiting %d, word %v", v.Holds, v.Entering, v.Waiting, v.Word)
	case !v.Word.Biased() && l.liveBias() != nil:
		return fmt.Errorf("the lock is not idle: its record favours someone, but the word is %v", v.Word)
	case gates[l.Gate()].Load() == gateShutting:
		return fmt.Errorf("the lock is not idle: gate %d is half shut", l.Gate())
	}
	return nil
}
