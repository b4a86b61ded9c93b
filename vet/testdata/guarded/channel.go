package guarded

import "sync"

type Errand struct {
	mu   sync.Mutex
	done chan struct{} // guarded by mu
}

func (e *Errand) Run() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.done = make(chan struct{})
	go func() { close(e.done) }()
}

func (e *Errand) Wait() { <-e.done } // want `e.done is read without e.mu`

// A Deadline's comment is on its lock.
type Deadline struct {
	mu      sync.Mutex // guards expired
	expired chan struct{}
}

func (d *Deadline) Renew() { d.mu.Lock(); d.expired = make(chan struct{}); d.mu.Unlock() }

func (d *Deadline) Expire() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expired = make(chan struct{})
	go func() { close(d.expired) }()
}
