package order

import "sync"

type volume interface {
	Lock()
	Unlock()
	Path() string
}

// Two fields of one interface type are two locks.
type Archive struct {
	mu           sync.Mutex
	outer, inner volume
}

func (a *Archive) Pack() {
	a.outer.Lock()
	defer a.outer.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inner.Lock()
	defer a.inner.Unlock()
}
