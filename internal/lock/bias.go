package lock

import (
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// bias turns the free word w into a bias to id with one hold, and reports
// whether the word was still w. The caller holds the latch, and nobody waits.
func (l *Lock) bias(w mark.Word, id sys.ID, epoch uint64) bool {
	if !l.swap(w, mark.Owned(id)|mark.Biased) {
		return false
	}
	r := l.newRecord()
	r.holds.Store(1)
	r.epoch.Store(epoch)
	r.favoured.Store(uint64(id))
	l.record.Store(r)
	r.class.Get().count(Biases, 1)
	return true
}

// liveRecord returns the record of a biased word if it favours anyone. It
// doesn't when the lock is biasable, or is a copy. The caller holds the latch.
func (l *Lock) liveRecord() *record {
	if r := l.record.Load(); r.describes(l) && r.favoured.Load() != 0 {
		return r
	}
	return nil
}

// takeBias deals with a biased word that id can't enter by. It reports true if
// the bias was free for the taking and id now holds the lock. Otherwise it
// leaves the word unbiased.
func (l *Lock) takeBias(id sys.ID) bool {
	q := l.latch()
	defer q.Unlock()
	w := l.load()
	if !w.Is(mark.Biased) {
		return false
	}
	holds, lapsed := l.revoke(w, id)
	if c := l.Class(); holds == 0 && lapsed {
		if epoch, ok := c.offersBias(); ok {
			return l.bias(w, id, epoch)
		}
	}
	l.unbias(w, holds)
	return false
}

// revoke ends the bias in w on behalf of id, and returns the favoured
// goroutine's holds. lapsed reports that there was no current bias to end. The
// caller holds the latch, and must go on to replace the word.
func (l *Lock) revoke(w mark.Word, id sys.ID) (holds int, lapsed bool) {
	r := l.liveRecord()
	if r == nil {
		// A copy must drop the original's record. Copied back, it would pair a
		// word that isn't biased with a record that still favours someone.
		if r = l.record.Load(); r != nil && !r.describes(l) {
			l.record.Store(&r.class.Get().shared)
		}
		return 0, true
	}
	c := r.class.Get()
	r.favoured.Store(0)
	mustFence := w.Owner() != id
	if lapsed = r.epoch.Load() < c.fenced.Load(); lapsed {
		// For an idle lock, the fence that ended its epoch has done the work of this one.
		if mustFence = mustFence && r.holds.Load() != 0; mustFence && c.policy.Get().Bias != BiasEager {
			biasMode.noteLoss()
		}
	} else if c.noteRevocation(mustFence) {
		mustFence = false
	}
	if mustFence {
		sys.Fence()
	}
	r.history.Set(r.history.Get().lostBias())
	holds = int(r.holds.Load())
	r.seen.Set(uint32(holds))
	return holds, lapsed
}

// unbias replaces the revoked word w with a thin or unlocked one.
func (l *Lock) unbias(w mark.Word, holds int) {
	if holds >= mark.Spilled {
		l.record.Load().spill.Store(uint64(holds))
	}
	l.word.Store(uint64((mark.Owned(w.Owner()) | mark.Mixed).WithHolds(holds)))
}

// makeThin revokes any bias on behalf of id. The caller holds the latch.
func (l *Lock) makeThin(id sys.ID) {
	if w := l.load(); w.Is(mark.Biased) {
		holds, _ := l.revoke(w, id)
		l.unbias(w, holds)
	}
}

// unbiasHeld prepares a release by id that can't go through the record. It
// reports false, and changes nothing, if the lock is biased and free.
func (l *Lock) unbiasHeld(id sys.ID) bool {
	q := l.latch()
	defer q.Unlock()
	// A hold that the caller may release happened before this call, so its
	// store is visible without a fence.
	if w := l.load(); w.Is(mark.Biased) && l.biasedHolds() == 0 {
		return false
	}
	l.makeThin(id)
	return true
}

// biasedHolds returns the hold count of a biased word. The caller holds the latch.
func (l *Lock) biasedHolds() int {
	if r := l.liveRecord(); r != nil {
		return int(r.holds.Load())
	}
	return 0
}

// confirmExit reports whether the caller's last store to r.holds took effect,
// after its own check could not say. If not, the lock is as it was before the store,
// and no longer biased by r.
func (l *Lock) confirmExit(r *record) bool {
	q := l.latch()
	defer q.Unlock()
	return r.counted()
}

// confirmEntry is confirmExit for an entry. It also brings a bias from an older
// epoch up to date, so that the next entry is fast.
func (l *Lock) confirmEntry(r *record) bool {
	q := l.latch()
	defer q.Unlock()
	if id := r.favoured.Load(); id != 0 {
		c := r.class.Get()
		if epoch, ok := c.offersBias(); ok || c.policy.Get().Bias == BiasAdaptive {
			r.epoch.Store(epoch)
		} else {
			l.makeThin(sys.ID(id))
		}
	}
	return r.counted()
}

// counted reports whether the revoker of r saw, or will see, its hold count as
// it is now. The caller holds the latch.
func (r *record) counted() bool {
	return r.favoured.Load() != 0 || uint64(r.seen.Get()) == r.holds.Load()
}
