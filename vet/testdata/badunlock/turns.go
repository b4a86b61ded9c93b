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
