package lock

import (
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// The calls in this file take and release a lock in any state, without waiting for a
// holder. The fast paths repeat their commonest cases.

// Enter takes the lock for id, and reports whether it did. It fails if it would have to
// wait for a holder, or if the queue is closed to newcomers.
func (l *Lock) Enter(id sys.ID, kind Kind) bool { return l.enter(id, kind, false) }

// Try is Enter for a caller that won't go on to wait, and it overtakes the queue of a fair
// class. A light release can be slow to show, so Try exposes it before giving up: if Try
// fails, the holder's release comes after the caller's earlier stores.
func (l *Lock) Try(id sys.ID, kind Kind) bool {
	if l.enter(id, kind, true) {
		return true
	}
	l.exposeRelease()
	if l.signal()&closed != 0 {
		// A cancelled waiter may have found the lock held, and be about to leave and open the
		// queue. Nobody would get the lock then, so wait for that waiter to give up the latch.
		l.latch().Unlock()
	}
	return l.enter(id, kind, true)
}

// enter carries out Enter and Try. barge lets the caller overtake the queue of a fair
// class.
func (l *Lock) enter(id sys.ID, kind Kind, barge bool) bool {
	for {
		r := l.record.Load()
		if r.favours(l, id) {
			if n := r.holds.Load(); n == 0 || kind == Monitor && n < MaxHolds {
				if r.storeHolds(n+1) || l.confirmEntry(r) {
					return true
				}
				continue
			}
		}
		var signal uint64
		if r != nil {
			signal = r.signal.Load()
		}
		switch w := l.load(); {
		case w.Biased():
			if l.takeBias(id) {
				return true
			}
		case !w.free():
			if kind != Monitor || w.Owner() != id {
				return false
			}
			l.reenter(w)
			return true
		case signal&closed != 0 && !(barge && signal&fair != 0):
			return false
		case (kind == Monitor || signal&classed != 0) && signal&unbiasable == 0 && sample(&samplersOf(id).entries):
			// This entry is one of the few that count towards earning a bias.
			if l.take(w, HeldBy(id, 1)|entering, signal) {
				l.extendStreak(id)
				return true
			}
		case l.take(w, HeldBy(id, 1), signal):
			return true
		}
	}
}

// take replaces the free word with w, and reports false if the word has changed meanwhile.
// signal is the record's signal, which says whether the hold must be careful.
func (l *Lock) take(free, w Word, signal uint64) bool {
	if signal&unbiasable != 0 || watch.Tracing.Get() {
		w |= careful
	}
	return l.word.CompareAndSwap(uint64(free), uint64(w))
}

// reenter adds a hold for the holder of w, which is not biased.
func (l *Lock) reenter(w Word) {
	n := l.holdsIn(w)
	if n == MaxHolds {
		panic(ErrTooManyHolds)
	}
	l.setHolds(w, n+1)
}

// Release gives up one hold. It reports false, and releases nothing, if there is no hold
// that id may give up.
func (l *Lock) Release(id sys.ID, kind Kind) bool {
	var backOff sys.BackOff
	for {
		if r := l.record.Load(); r.favours(l, id) {
			if n := r.holds.Load(); n > 0 {
				if r.storeHolds(n-1) || l.confirmExit(r) {
					return true
				}
				continue
			}
		}
		switch w := l.load(); {
		case w.free(), kind == Monitor && w.Owner() != id:
			return false
		case w.Biased():
			if !l.Held() {
				return false
			}
			l.latchThin(id).Unlock() // This moves the holds into the word, for the next round.
		case w&entering != 0:
			backOff.Wait()
		case w.holds() > 1:
			l.setHolds(w, l.holdsIn(w)-1)
			return true
		case w&marked != 0:
			l.Unmark()
		case w&careful == 0 && kind == Monitor:
			l.word.StoreLight(used)
			l.afterRelease(id)
			return true
		case l.word.CompareAndSwap(uint64(w), uint64(kind.idle())):
			l.heedSignal(id)
			return true
		}
	}
}

// Holds returns how many times id holds the lock. Only id may ask.
func (l *Lock) Holds(id sys.ID) int {
	switch w := l.load(); {
	case w.Owner() != id:
		return 0
	case !w.Biased():
		return l.holdsIn(w)
	}
	if r := l.record.Load(); r.favours(l, id) && r.limit.Load() != &noLimit {
		return int(r.holds.Load())
	}
	// The bias may have been revoked or have come with a copy, which only the latch can tell.
	if v := l.Inspect(); v.Word.Owner() == id {
		return v.Holds
	}
	return 0
}

// holdsIn returns the number of holds, including those that have spilled into the queue.
// The caller is the holder of w, which is not biased.
func (l *Lock) holdsIn(w Word) int {
	if w.holds() < WordHolds {
		return w.holds()
	}
	return l.Inspect().Holds
}

// setHolds changes the number of holds to n > 0. The caller is the holder of w, which is
// not biased.
func (l *Lock) setHolds(w Word, n int) {
	l.word.StoreLight(uint64(w&flagsMask | HeldBy(w.Owner(), n)))
	if n > WordHolds || w.holds() == WordHolds {
		latch := l.latch()
		l.spill(n)
		latch.Unlock()
	}
}

// Recount changes the holds of id, which holds the monitor, to n > 0.
func (l *Lock) Recount(id sys.ID, n int) {
	if l.load().Biased() {
		l.latchThin(id).Unlock()
	}
	l.setHolds(l.load(), n)
}

// Adopt sets up a lock that nobody else can reach yet. It gives the lock the class c, and
// leaves it held n times by id, or free if n is 0.
func (l *Lock) Adopt(c *Class, id sys.ID, n int) {
	if l.record.Load() != &c.shared {
		l.record.Store(&c.shared)
	}
	if n == 0 {
		l.word.StoreLight(0)
	} else {
		l.setHolds(HeldBy(id, 1)|careful, n)
	}
}
