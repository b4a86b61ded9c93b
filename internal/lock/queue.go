package lock

import (
	"context"
	"time"

	"github.com/go-synchronized/synchronized/internal/mark"
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

// The three lists of an inflated lock. The first entrant is the successor: once
// woken it keeps its place, and no other is woken until it has left.
func entrants(q *park.Queue) *park.List { return &q.Lists[0] }
func waitSet(q *park.Queue) *park.List  { return &q.Lists[1] }
func awaiters(q *park.Queue) *park.List { return &q.Lists[2] }

// Newcomers may overtake the successor until it is starving. The counts are for
// a clock that stands still, as a testing/synctest bubble's does.
const (
	patience   = time.Millisecond / 2
	maxDefeats = 16  // times that it wakes to find the lock taken
	maxReviews = 256 // streaks that pass while it is woken but not running
)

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
		grant := serve && (want&handOver != 0 || successor.Starving.Get() || l.Class().policy.Get().Fair)
		first, others := successor, entrants(q).Len()
		if grant {
			next = (mark.Owned(successor.ID.Get()) | mark.Mixed).WithHolds(1)
			first, others = successor.Next(), others-1
		}

		next = next.WithStreak(0) &^ (mark.Inflated | mark.Wake)
		if others+waitSet(q).Len()+awaiters(q).Len() > 0 {
			next = next&^mark.Light | mark.Inflated
		}
		if awaiters(q).Len() > 0 {
			next |= mark.Wake
		}
		if first != nil {
			if awake := first.Woken() || serve && !grant; awake && !first.Starving.Get() {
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
			successor.Leave()
			successor.Granted.StoreLight(1) // From here it may be recycled.
		}
		return
	}
}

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
	return min(1<<min(successor.Reviews.Get(), 8), mark.MaxStreak)
}

// noteOvertaken is that check. It is what saves a successor that was woken but
// can't get a processor, because the newcomer has it.
func noteOvertaken(successor *park.Waiter) {
	if successor == nil {
		return
	}
	now, reviews := sys.Now(), successor.Reviews.Get()
	if reviews == 0 {
		successor.Since.Set(now)
	}
	successor.Reviews.Set(reviews + 1)
	if now-successor.Since.Get() >= patience || reviews >= maxReviews {
		successor.Starving.Set(true)
	}
}

// releaseToQueue gives up the last hold when someone may need waking.
func (l *Lock) releaseToQueue() bool {
	q := l.latch()
	defer q.Unlock()
	if !l.load().Held() {
		return false // Two goroutines unlocked one hold of a mutex.
	}
	entrants(q).PushAll(awaiters(q))
	l.settle(q, release)
	return true
}

// contend takes the lock after Try has failed.
func (l *Lock) contend(ctx context.Context, id sys.ID, kind Kind) error {
	c := l.Class()
	if !c.policy.Get().Fair && l.spin(id, kind) {
		return nil
	}
	how, done := park.KindFor(ctx, sys.Shared)
	me := park.NewWaiter(id, how)
	since := sys.Now()

	q := l.latch()
	l.makeThin(id)
	entrants(q).Push(me)
	l.settleAs(q, me)
	entered := l.enterFrom(me, done, q.Park(me, done), since)
	me.Free()

	c.noteWait(since)
	if !entered {
		return ctx.Err()
	}
	return nil
}

// settleAs is settle for a running entrant, which takes a free lock if it is
// the successor.
func (l *Lock) settleAs(q *park.Queue, me *park.Waiter) {
	if entrants(q).Front() == me {
		l.settle(q, handOver)
	} else {
		l.settle(q, 0)
	}
}

// enterFrom sees an entrant through from its first Park, which reported woken.
// It reports false if done was closed before the lock was granted.
func (l *Lock) enterFrom(me *park.Waiter, done <-chan struct{}, woken bool, since time.Duration) bool {
	for defeats := 0; ; defeats++ {
		if woken && l.spinAsSuccessor(me) {
			return true
		}
		q := l.latch()
		if me.Granted.Load() != 0 {
			q.Unlock()
			return true
		}
		if !woken {
			me.Leave()
			l.settle(q, 0)
			q.Unlock()
			return false
		}
		if defeats >= maxDefeats || sys.Now()-since >= patience {
			me.Starving.Set(true)
			l.Class().count(Starvations, 1)
		}
		me.Rearm()
		l.settle(q, handOver)
		woken = q.Park(me, done)
	}
}
