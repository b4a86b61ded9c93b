package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Take takes the lock for c.ID. A plain call never fails. Any other fails only after
// waiting: when c.Ctx ends, or to break a deadlock.
func (l *Lock) Take(c *watch.Call, kind Kind) error {
	if l.Enter(c.ID, kind) || l.Spin(c.ID, kind) {
		return nil
	}
	return c.Finish(l.Queue(c))
}

// Spin tries for a lock that id has found taken, without sleeping.
func (l *Lock) Spin(id sys.ID, kind Kind) bool {
	return l.signal()&(closed|fair) == 0 && sys.Spin(&l.word, holdsMask|biased, func() bool { return l.Enter(id, kind) })
}

// Queue is Take by way of the entry queue. The caller must go on to finish c.
func (l *Lock) Queue(c *watch.Call) error {
	latch, w := l.enqueue(c)
	return w.End(l.takeTurn(latch, w, w.Done.Get(), false))
}

// enqueue puts the caller at the back of the entry queue, and returns with its latch.
func (l *Lock) enqueue(c *watch.Call) (*park.Latch, *watch.Wait) {
	since := sys.Now()
	w := watch.Begin(c, sys.Shared, since)
	latch := l.latchThin(c.ID)
	q := l.inflate()
	c.Count(q.class.Load().Watched(), since)
	w.Join(latch, &q.entrants)
	return latch, w
}

// takeTurn sees w through the entry queue, and gives up its latch. It reports
// false if done was closed, or w was doomed, before w had the lock. slept says
// that w has already been woken there.
func (l *Lock) takeTurn(latch *park.Latch, w *watch.Wait, done <-chan struct{}, slept bool) (got bool) {
	for q, cancelled := l.ownQueue(), false; ; slept = true {
		first := q.entrants.Front() == &w.Waiter
		// One that is cancelled takes it too, or a TryLock that it kept out would have failed for nobody.
		if word := l.load(); first && word.free() {
			got = l.take(word, HeldBy(w.ID(), 1), q.signal.Load())
		}
		if got || cancelled || w.Doomed() {
			w.Quit(got)
			if first {
				q.patience.Served(w.Since.Get(), q.entrants.Len())
			}
			l.unlatch(latch, q)
			return got
		}
		if first && slept {
			w.Since.Set(q.patience.Defeated(w.Since.Get()))
		}
		cancelled = !w.Sleep(done, (*entrant)(l))
		latch = w.Latch()
	}
}

// entrant is the hook for a sleep in the entry queue.
type entrant Lock

func (e *entrant) Depart(latch *park.Latch, w *park.Waiter) {
	l := (*Lock)(e)
	l.unlatch(latch, l.ownQueue())
	watch.Of(w).Blocked()
}
