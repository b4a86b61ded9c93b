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
