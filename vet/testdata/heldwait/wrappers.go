package heldwait

import "sync"

// An Airlock's work is counted off inside the helper that locks.
type Airlock struct {
	mu   sync.Mutex
	crew sync.WaitGroup
}

func (a *Airlock) sealed(f func()) { a.mu.Lock(); defer a.mu.Unlock(); f() }

func (a *Airlock) Walk(work func()) {
	a.sealed(func() { a.crew.Add(1) })
	defer a.sealed(func() { a.crew.Done() })
	work()
}

func (a *Airlock) Muster() {
	a.sealed(func() { a.crew.Wait() }) // want `a.mu is held during sealed -> f -> a.crew.Wait`
}

// A Hatchway counts its work off under another lock.
type Hatchway struct {
	mu, logMu sync.Mutex
	crew      sync.WaitGroup
}

func (h *Hatchway) logged(f func()) { h.logMu.Lock(); defer h.logMu.Unlock(); f() }
func (h *Hatchway) Muster()         { h.mu.Lock(); h.crew.Wait(); h.mu.Unlock() }

func (h *Hatchway) Walk(work func()) {
	h.crew.Add(1)
	defer h.logged(func() { h.crew.Done() })
	work()
}
