package badunlock

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
)

type Stile struct {
	mu      sync.RWMutex
	walkers int
}

func (s *Stile) Count() int {
	s.mu.TryRLock() // want `s.mu is tried and the result is dropped`
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.walkers
}

func (s *Stile) Climb() {
	s.mu.TryLock() // want `s.mu is tried and the result is dropped`
	defer s.mu.Unlock()
	s.walkers++
}

// Free leaves the lock free, whoever had it.
func (s *Stile) Free() {
	s.mu.TryLock()
	s.mu.Unlock()
}

// Patiently waits for as long as it takes, and so can't fail.
func Patiently(mu *synchronized.Mutex) {
	mu.LockContext(context.Background())
	defer mu.Unlock()
}
