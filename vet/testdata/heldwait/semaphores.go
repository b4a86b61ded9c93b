package heldwait

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A Garage frees a bay only under the lock that a driver waits with.
type Garage struct {
	mu   sync.Mutex
	bays *semaphore.Weighted
}

func (g *Garage) Park(ctx context.Context, fits bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bays.Acquire(ctx, 1) == nil && !fits { // want `g.mu is held during g.bays.Acquire`
		g.bays.Release(1)
	}
}

func (g *Garage) Leave() { g.mu.Lock(); g.bays.Release(1); g.mu.Unlock() }

// A Ferry's passengers give up their seats with no lock.
type Ferry struct {
	mu    sync.Mutex
	seats *semaphore.Weighted
}

func (f *Ferry) Cross(ctx context.Context) {
	f.mu.Lock()
	err := f.seats.Acquire(ctx, 1)
	f.mu.Unlock()
	if err == nil {
		f.seats.Release(1)
	}
}
