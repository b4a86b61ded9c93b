package relock

import "sync"

// A Till's helpers return the function that unlocks it.
type Till struct {
	mu    sync.RWMutex
	cash  int
	later func()
}

func (t *Till) lock() func() { t.mu.Lock(); return t.mu.Unlock }

func (t *Till) rlock() (unlock func()) {
	t.mu.RLock()
	return func() { t.mu.RUnlock() }
}

func (t *Till) Cash() int { defer t.rlock()(); return t.cash }

func (t *Till) Double() {
	defer t.lock()()
	t.cash += t.Cash() // want `t.mu is locked again while it is held, by Cash -> rlock`
}

func (t *Till) Halve() {
	unlock := t.lock()
	t.cash /= 2
	unlock()
	t.Cash()
}

func (t *Till) Audit() {
	unlock := t.rlock()
	defer unlock()
	t.Double() // want `t.mu is locked for writing while it is held for reading, by Double`
}

// These give the function to other code, which may call it at any time.
func (t *Till) Lend(to func(func())) {
	unlock := t.lock()
	to(unlock)
	t.Cash()
}

func (t *Till) Keep() {
	t.later = t.lock()
	t.later()
	t.Cash()
}
