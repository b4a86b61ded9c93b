package lock

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// testers is what a queue knows of the awaiters that have joined its entrants.
//
// A release stirs every awaiter, which must then test its condition again. Most become testers, so that a
// crowd goes one at a time, and not all of it at every release. Where processors are busy, a step of the
// entry queue can take a round of the scheduler. Three rules keep that from setting the program's pace:
//
//   - An awaiter in its first wait is woken instead, and enters as a newcomer. If it queued, each turn of two
//     busy goroutines would wait for the tests of an idle crowd. It does queue in a fair class, behind anyone
//     who is no tester, and during a streak of testers that find what they wait for, as at a barrier.
//   - A tester that lacks a processor closes the queue only after testersWait, unless someone who is no tester is in line.
//     It has probably nothing to do, and closing would put to sleep all who have.
//   - After a slow step, entrants are woken ahead of their turns, as a file's waiters are. Each turn pays for
//     two such wake-ups, so they can double with each round, and yet slow holds can't make them quadratic.
type testers struct {
	count  sys.Cell[int]  // how many of the entrants are testers
	streak sys.Cell[int]  // turns since an awaiter last tested in vain after a second or later wait
	credit sys.Cell[int]  // how many may be woken ahead
	steps  sys.Cell[uint] // that had to wake the next entrant, since the last slow one
}

const (
	// longStreak is more turns than a consumer and a producer make between the tests of an idle crowd.
	longStreak = 4
	// testersWait is longer than Go lets a goroutine run, so it mostly ends a wait only where Go can't preempt one.
	testersWait = 25 * time.Millisecond
	// Reading the clock would add a tenth to a turn, so once timeEvery steps have been quick, that many are timed as one.
	timeEvery = 8
)

// othersInLine reports whether anyone but testers is in the entry queue or in a file.
func (q *queue) othersInLine() bool { return q.entrants.Len()+q.roused.Get() > q.testers.count.Get() }

// stirAwaiters empties the list of awaiters, and reports whether it moved any to the entry queue.
func (q *queue) stirAwaiters(latch *park.Latch) (moved bool) {
	allQueue := q.signal.Load()&fair != 0 || q.testers.streak.Get() == longStreak || q.othersInLine()
	for q.awaiters.Len() > 0 {
		if w := watch.Of(q.awaiters.Front()); allQueue || w.Again.Get() {
			w.Stirred.Set(true)
			w.Stepped.Set(0)
			w.Join(latch, q.line(latch))
			q.testers.count.Set(q.testers.count.Get() + 1)
			moved = true
		} else {
			latch.Dismiss(&w.Waiter)
		}
	}
	return moved
}

// endTurn follows the tester w's leaving the entry queue, with the lock.
func (q *queue) endTurn(latch *park.Latch, w *watch.Wait) {
	t := &q.testers
	w.Stirred.Set(false)
	t.count.Set(t.count.Get() - 1)
	t.streak.Set(min(t.streak.Get()+1, longStreak))
	t.credit.Set(min(t.credit.Get()+2, q.entrants.Len()))
	next := q.entrants.Front()
	if q.entrants.Len() < 2 || !next.Asleep() {
		return // There is nobody to wake ahead, or that has been done.
	}
	steps := t.steps.Get() + 1
	if (steps <= timeEvery || steps%timeEvery == 0) && isSlow(w) {
		wakeAhead(latch, &q.entrants, t.credit.Get())
		t.credit.Set(0)
		t.steps.Set(0)
		return
	}
	t.steps.Set(steps)
	watch.Of(next).Stepped.Set(w.Stepped.Get())
	if steps > timeEvery && t.streak.Get() == longStreak && !q.othersInLine() {
		// The turns are quick and not in vain, so w is about to release the lock. Doing that release's work now
		// spares it the latch, which is a tenth of a turn. If w waits again instead, the stirred test
		// needlessly. That can't go on, since any awaiter's third wait ends the streak.
		q.stirAwaiters(latch)
		latch.Relay(next)
		q.patience.expect(w.ID())
	}
}
