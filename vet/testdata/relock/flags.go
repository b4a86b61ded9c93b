package relock

import "sync"

type Runway struct {
	mu      sync.Mutex
	cleared chan struct{}
	landed  int
}

// The turn that keeps the lock is the last.
func (r *Runway) Land() {
	clear := false
	for !clear {
		r.mu.Lock()
		select {
		case <-r.cleared:
			clear = true
		default:
			r.mu.Unlock()
		}
	}
	r.landed++
	r.mu.Unlock()
}

// A variable that keeps its first value is as good as a constant.
var loginPath, listPath = "/login", "/list"

type Portal struct {
	mu    sync.Mutex
	token string
}

func (p *Portal) fetch(path string) string {
	if path != loginPath {
		p.mu.Lock()
		defer p.mu.Unlock()
		return path + p.token
	}
	return path
}

func (p *Portal) Login() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token = p.fetch(loginPath)
}

func (p *Portal) List() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fetch(listPath) // want `p.mu is locked again while it is held, by fetch`
}

// A Tower asks a store of leases whether a gate is locked, which says nothing of its own lock.
type Tower struct {
	mu     sync.Mutex
	leased func(gate int) (bool, error)
}

func (t *Tower) assign() { t.mu.Lock(); t.mu.Unlock() }

func (t *Tower) route(gate int) {
	locked, err := t.leased(gate)
	if err != nil || locked {
		return
	}
	t.assign()
}

func (t *Tower) Route() { t.mu.Lock(); t.route(1); t.mu.Unlock() } // want `t.mu is locked again while it is held, by route -> assign`
