package lock

import (
	"github.com/go-synchronized/synchronized/internal/park"
	"github.com/go-synchronized/synchronized/internal/sys"
)

const watcherBits = 9

// watchers counts, by address, the queues that wait for a light release. Locks
// share counts, so a raised one may be about another lock. A queue that has
// raised one is Marked.
var watchers [1 << watcherBits]sys.Uint64

func (l *Lock) watchers() *sys.Uint64 {
	return &watchers[sys.Stripe(sys.Mix(l.address()), watcherBits)]
}

func (l *Lock) watched() bool { return l.watchers().Load() != 0 }

// watch makes sure that the holder of a Light word will notice q, unless its
// release is visible by the time watch returns.
func (l *Lock) watch(q *park.Queue) {
	q.Marked.Set(true)
	l.watchers().Add(1)
	sys.Fence()
	lightMode.noteLoss()
	r := l.ownRecord()
	r.history.Set(r.history.Get().lostLight())
	r.class.Get().count(LightLosses, 1)
}

func (l *Lock) unwatch(q *park.Queue) {
	if q.Marked.Get() {
		q.Marked.Set(false)
		l.watchers().Add(-1)
	}
}

// serveWatcher finishes a light release that someone may have been watching.
func (l *Lock) serveWatcher() {
	q := l.latch()
	if !q.Empty() {
		l.settle(q, 0)
	}
	q.Unlock()
}
