package low

import "sync"

// A Gong sounds its hook under its lock.
type Gong struct {
	mu   sync.Mutex
	hook func()
}

func (g *Gong) OnStrike(hook func()) { g.hook = hook }
func (g *Gong) Damp()                { g.mu.Lock(); g.mu.Unlock() }
func (g *Gong) Strike()              { g.mu.Lock(); g.hook(); g.mu.Unlock() }
