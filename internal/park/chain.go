package park

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
)

// A crowd that is readied at once goes through the scheduler's run queue, where a whole time
// slice of other work can come between every few dozen. But the goroutine that was readied
// last runs next, in the same slice. So a crowd can be woken in chains, in which each waiter
// readies the one after it.
//
// A waiter that goes on to ready another goroutine sends its follower to the back of the run
// queue, and then each link would cost a round of that queue. So a chain that falls behind
// this allowance is given up, and the rest of it is readied at once.
const forChain, forEachLink = 500 * time.Microsecond, 50 * time.Microsecond

// A link is a waiter's place in a chain.
type link struct {
	follower sys.Cell[*Waiter]
	due      sys.Cell[time.Duration] // when the allowance ends for this waiter, or 0 for the first
}

// WakeAfter is Wake, but leaves it to leader to unpark w. leader is nil, to begin a chain, or
// what the last call returned under this hold of l.
//
// It returns w if that can lead the next waiter, and otherwise nil. Only plain sleeps are chained.
// Any goroutine can end those, and a waiter with a context may have woken itself, and so be reused
// as soon as it is out of its list.
func (l *Latch) WakeAfter(w, leader *Waiter) (nextLeader *Waiter) {
	if w.parker.Kind() != sys.NonDurable {
		l.Wake(w)
		return nil
	}
	if leader == nil {
		l.Wake(w)
	} else {
		w.asleep.Set(false)
		leader.follower.Set(w)
	}
	return w
}

// Relay must follow each Sleep of a waiter that may be in a chain.
func (w *Waiter) Relay() {
	due := w.due.Get()
	w.due.Set(0)
	next := w.takeFollower()
	if next == nil {
		return
	}
	now := sys.Now()
	if due == 0 {
		due = now + forChain
	}
	if now < due {
		next.due.Set(due + forEachLink)
		next.parker.Unpark()
		return
	}
	for next != nil {
		after := next.takeFollower()
		next.parker.Unpark()
		next = after
	}
}

func (w *Waiter) takeFollower() *Waiter {
	next := w.follower.Get()
	w.follower.Set(nil)
	return next
}
