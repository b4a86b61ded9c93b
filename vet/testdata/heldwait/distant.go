package heldwait

import "sync"

// A Quarry's wait and its worker's acquisition are each several calls deep.
type Quarry struct {
	mu      sync.Mutex
	workers sync.WaitGroup
	stones  int
}

func (q *Quarry) Dig() {
	q.workers.Add(1)
	go func() {
		defer q.workers.Done()
		q.blast()
	}()
}

func (q *Quarry) blast() { q.haul() }
func (q *Quarry) haul()  { q.weigh() }
func (q *Quarry) weigh() { q.mu.Lock(); q.stones++; q.mu.Unlock() }

func (q *Quarry) Abandon() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dismiss() // want `q.mu is held during dismiss -> recall -> muster -> q.workers.Wait`
}

func (q *Quarry) dismiss() { q.recall() }
func (q *Quarry) recall()  { q.muster() }
func (q *Quarry) muster()  { q.workers.Wait() }
