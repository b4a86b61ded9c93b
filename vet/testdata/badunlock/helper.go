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
