package badunlock

import "sync"

type Pruner struct {
	mu    sync.Mutex
	items map[string]bool
}

// Prune's continue was meant for an outer loop.
func (p *Pruner) Prune(paths []string) {
	p.mu.Lock()
	clear(p.items)
	p.mu.Unlock()

	p.mu.Lock()
	for _, path := range paths {
		if !p.items[path] {
			p.mu.Unlock()
			continue
		}
		delete(p.items, path)
	}
	p.mu.Unlock() // want `p.mu is unlocked a second time`
}

// A Chute's loop lets go of the lock for each parcel, and forgets to take it back after an empty one.
type Chute struct {
	mu      sync.Mutex
	parcels []func()
}

func (c *Chute) Empty() {
	c.mu.Lock()
	for len(c.parcels) > 0 {
		deliver := c.parcels[0]
		c.parcels = c.parcels[1:]
		c.mu.Unlock()
		if deliver == nil {
			continue
		}
		deliver()
		c.mu.Lock()
	}
	c.mu.Unlock() // want `c.mu is unlocked a second time`
}
