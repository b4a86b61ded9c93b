package lostsignal

import (
	"sync"
	"sync/atomic"
)

type Queue struct {
	mu     sync.Mutex
	cond   *sync.Cond
	n      int
	closed atomic.Bool
	stats  int
}

func (q *Queue) Take() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.n == 0 && !q.closed.Load() {
		q.cond.Wait()
	}
	q.n--
}

func (q *Queue) Put() {
	q.n++
	q.cond.Signal() // want `q.n is changed without the lock before this signal`
}

func (q *Queue) Close() {
	q.closed.Store(true)
	q.cond.Broadcast() // want `q.closed is changed without the lock`
}

func (q *Queue) SignalsAfterUnlocking() {
	q.mu.Lock()
	q.n++
	q.mu.Unlock()
	q.cond.Signal()
}

func (q *Queue) PassesThroughTheLock() {
	q.closed.Store(true)
	q.mu.Lock()
	q.mu.Unlock()
	q.cond.Broadcast()
}

func (q *Queue) put() { q.n++; q.cond.Signal() }

func (q *Queue) CallerLocks() { q.mu.Lock(); q.put(); q.mu.Unlock() }

func (q *Queue) ChangesSomethingElse() { q.stats++; q.cond.Signal() }
