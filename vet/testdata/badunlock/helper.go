package badunlock

import "sync"

// A Ledger's lock is taken by a helper that is given its address.
type Ledger struct{ commits sync.Mutex }

func takeSoon(mu *sync.Mutex) bool {
	taken := make(chan bool)
	go func() { taken <- mu.TryLock() }()
	return <-taken
}

func (l *Ledger) Commit() {
	if !takeSoon(&l.commits) {
		return
	}
	defer l.commits.Unlock()
}

// A Locket's helper returns the function that unlocks it.
type Locket struct {
	mu    sync.Mutex
	opens int
}

func (l *Locket) lock() func() { l.mu.Lock(); return l.mu.Unlock }

func (l *Locket) Open() { defer l.lock()(); l.opens++ }

func (l *Locket) Shut() {
	defer l.lock() // want `l.mu is locked by a deferred call, and never unlocked; add \(\)`
	l.opens--
}
