//go:build !explore

package sys

import "sync"

// A Latch guards the engine's own data. Its holder runs no user code and waits
// for no user lock.
type Latch struct{ mu sync.Mutex }

// Lock takes the latch.
func (l *Latch) Lock() {
	hide()
	l.mu.Lock()
	show()
}

// Unlock gives the latch up.
func (l *Latch) Unlock() {
	hide()
	l.mu.Unlock()
	show()
}
