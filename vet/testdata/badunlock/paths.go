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

type Larder struct {
	mu   sync.Mutex
	jars int
}

func (l *Larder) Open() {
	l.mu.Lock()
	if l.jars == 0 {
		l.mu.Unlock()
	}
	l.mu.Unlock() // want `l.mu is unlocked a second time`
}

func (l *Larder) Pause(wait chan int) {
	l.mu.Lock()
	if wait != nil {
		l.mu.Unlock()
	}
	if wait != nil {
		l.mu.Lock()
	}
	l.mu.Unlock()
}

type Cellar struct {
	mu   sync.Mutex
	jars int
}

func (l *Cellar) Count() int {
	defer l.mu.Unlock() // want `l.mu is unlocked, but neither this function nor a caller locks it`
	return l.jars
}

// Stock can't be called with the lock, since it goes on to take it.
func (l *Larder) Stock(n int) {
	if n == 0 {
		l.mu.Unlock() // want `l.mu is unlocked, but neither this function nor a caller locks it`
		return
	}
	l.mu.Lock()
	l.jars += n
	l.mu.Unlock()
}

// Air gives up its caller's hold on every path, and takes it back on one.
func (l *Larder) Air(stay bool) {
	if !stay {
		l.mu.Unlock()
		return
	}
	l.mu.Unlock()
	l.mu.Lock()
}
