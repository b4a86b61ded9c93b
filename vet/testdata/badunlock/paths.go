package badunlock

import "sync"

type Pantry struct {
	mu    sync.Mutex
	stock map[string]int
}

// lacks gives up its caller's hold when it returns true.
func (p *Pantry) lacks(item string) bool {
	if p.stock[item] == 0 {
		p.mu.Unlock()
		return true
	}
	return false
}

func (p *Pantry) Take(item string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lacks(item) {
		return // want `p.mu is already unlocked at this return`
	}
	p.stock[item]--
}

func (p *Pantry) Borrow(item string) {
	p.mu.Lock()
	if p.lacks(item) {
		return
	}
	p.mu.Unlock()
}

func (p *Pantry) Restock(items []string) {
	for _, item := range items {
		p.mu.Lock()
		p.stock[item]++
		p.mu.Unlock()
		if item == "" {
			p.mu.Unlock() // want `p.mu is unlocked a second time`
		}
	}
}
