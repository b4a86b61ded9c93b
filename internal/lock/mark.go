package lock

import "github.com/go-synchronized/synchronized/internal/watch"

// An observer that wants to time a hold marks it. No fast path releases a marked
// word, so the observer hears of the release. The holder's light store can wipe out
// a mark that is made in the same instant. That loses the observer a few
// nanoseconds of the hold, and changes nothing for the lock.

// Mark implements part of [watch.Subject].
func (l *Lock) Mark() watch.Marking {
	for {
		switch w := l.load(); {
		case w.free() || w&(biased|entering) != 0:
			return watch.Marking{}
		case w&marked != 0:
			return watch.Marking{Held: true, Known: true}
		case l.word.CompareAndSwap(uint64(w), uint64(w|marked)):
			return watch.Marking{Held: true}
		}
	}
}

// Unmark clears the mark, if there is one, and tells the observer that the hold is over.
// The caller is about to release the lock, and holds no latch.
func (l *Lock) Unmark() {
	w := l.load()
	cleared := w&marked != 0 && l.word.CompareAndSwap(uint64(w), uint64(w&^marked))
	if cleared {
		watch.Waits.Released(l.Address())
	}
}
