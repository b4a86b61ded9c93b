package lostsignal

import "sync"

// Any number of goroutines can wait for a Latch to open.
type Latch struct {
	mu   sync.Mutex
	cond *sync.Cond
	open bool
}

func (l *Latch) Await() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.open {
		l.cond.Wait()
	}
}

func (l *Latch) Lift() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = true
	l.cond.Signal() // want `Signal wakes one waiter of cond, but l.open ends the wait of all`
}

// Each waiter of a Relay wakes the next.
type Relay struct {
	mu   sync.Mutex
	cond *sync.Cond
	open bool
}

func (r *Relay) Await() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.open {
		r.cond.Wait()
	}
	r.cond.Signal()
}

func (r *Relay) Lift() { r.mu.Lock(); r.open = true; r.cond.Signal(); r.mu.Unlock() }

// A Lease's waiters still can't go on when its last reader becomes its owner.
type Lease struct {
	mu      sync.Mutex
	cond    *sync.Cond
	owner   string
	readers int
}

func (l *Lease) Await() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.owner != "" || l.readers > 0 {
		l.cond.Wait()
	}
}

func (l *Lease) Upgrade(owner string) { l.mu.Lock(); l.owner, l.readers = owner, 0; l.mu.Unlock() }
