package badunlock

import "sync"

type Atlas struct{ mu sync.RWMutex }

func (a *Atlas) Edit() func() { a.mu.Lock(); return a.mu.Unlock }

func (a *Atlas) Consult() func() {
	a.mu.RLock()
	return a.mu.Unlock // want `a.mu is held for reading, but released with Unlock; use RUnlock`
}

func (a *Atlas) Borrow(write bool) func() {
	if write {
		a.mu.Lock()
		return a.mu.Unlock
	}
	a.mu.RLock()
	return a.mu.RUnlock
}
