package lock

import (
	"github.com/go-synchronized/synchronized/internal/diag/waits"
	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The three lists of an inflated lock. The first entrant is the successor: once
// woken it keeps its place, and no other is woken until it has left.
func entrants(q *park.Queue) *park.List { return &q.Lists[0] }
func waitSet(q *park.Queue) *park.List  { return &q.Lists[1] }
func awaiters(q *park.Queue) *park.List { return &q.Lists[2] }

// admit puts w at the back of the entry queue.
func admit(q *park.Queue, w *park.Waiter) {
	entrants(q).Push(w)
	waits.Queue(w)
}

func admitAll(q *park.Queue, from *park.List) {
	for from.Len() > 0 {
		admit(q, from.Front())
	}
}

// An intent is what the caller of settle wants besides a consistent word.
type intent uint8

const (
	release  intent = 1 << iota // give up all of the holder's holds
	handOver                    // give a free lock to the successor, starving or not
)

// settle brings the word into line with q, and serves the successor if the lock
// is free. It does no harm at any time, but q must not be empty if the word may
// be biased.
func (l *Lock) settle(q *park.Queue, want intent) {
	for {
		w := l.load()
		next := w
		if want&release != 0 {
			next = w.WithHolds(0)
		} else if w.Is(mark.Light) && w.Held() {
			if q.Empty() {
				l.unwatch(q)
			} else if !q.Marked.Get() {
				l.watch(q)
				continue
			}
			return
		}

		successor := entrants(q).Front()
		serve := successor != nil && !next.Held()
		grant := serve && (want&handOver != 0 || insists(successor) || l.Class().Fair())
		first, others := successor, entrants(q).Len()
		if grant {
			next = (mark.Owned(successor.ID.Get()) | mark.Mixed).WithHolds(1)
			first, others = successor.Next(), others-1
		}

		next = next.WithStreak(0) &^ (mark.Inflated | mark.Wake | mark.Waiting)
		if others+waitSet(q).Len()+awaiters(q).Len() > 0 {
			next = next&^mark.Light | mark.Inflated
		}
		if waitSet(q).Len() > 0 {
			next |= mark.Waiting
		}
		if awaiters(q).Len() > 0 {
			next |= mark.Wake
		}
		if first != nil {
			if awake := first.Woken() || serve && !grant; awake && !insists(first) {
				next = next.WithStreak(mark.MaxStreak - overtakesAllowed(first))
			} else {
				next |= mark.Wake
			}
		}
		if next != w && !l.swap(w, next) {
			continue
		}

		l.unwatch(q)
		if (w ^ next).Is(mark.Inflated) {
			l.noteInflation(next.Is(mark.Inflated))
		}
		if serve {
			q.Wake(successor)
		}
		if grant {
			l.Class().count(HandOffs, 1)
			if successor.Starving.Get() {
				l.Class().count(Starvations, 1)
			}
			successor.Leave()
			successor.Granted.StoreLight(1) // From here it may be recycled.
		}
		return
	}
}

// insists reports whether the next release must hand the lock to w.
func insists(w *park.Waiter) bool { return w.Starving.Get() || w.Spinning.Get() }

func (l *Lock) noteInflation(inflated bool) {
	if !inflated {
		l.Class().count(Deflations, 1)
		return
	}
	l.Class().count(Inflations, 1)
	if r := l.record.Load(); r.describes(l) {
		r.history.Set(r.history.Get().interrupted())
	}
}

// overtakesAllowed returns how many newcomers may pass a woken successor before
// one of them checks on it. It starts small, in case each holds the lock long.
func overtakesAllowed(successor *park.Waiter) int {
	return min(1<<min(2*successor.Reviews.Get(), 8), mark.MaxStreak)
}

// releaseToQueue gives up the last hold when someone may need waking.
func (l *Lock) releaseToQueue() bool {
	q := l.latch()
	w := l.load()
	if !w.Held() {
		q.Unlock()
		return false // Two goroutines unlocked one hold of a mutex.
	}
	admitAll(q, awaiters(q))
	// If the queue didn't set Wake, a spinner did.
	first := entrants(q).Front()
	asked := w.Is(mark.Wake) && (first == nil || first.Woken() && !insists(first))
	if asked && first != nil {
		first.NoteOvertaken() // settle restarts the streak that would have led to this.
	}
	l.settle(q, release)
	if q.Unlock(); asked {
		sys.Pause(opening)
	}
	return true
}
