package badunlock

import (
	"sync"

	"github.com/go-synchronized/synchronized"
)

type T struct {
	mu sync.Mutex
	rw sync.RWMutex
	n  int
}

func (t *T) Read() int {
	t.rw.RLock()
	defer t.rw.Unlock() // want `t.rw is held for reading, but released with Unlock; use RUnlock`
	return t.n
}

func Write(rw *synchronized.RWMutex, early bool) {
	rw.Lock()
	if early {
		rw.RUnlock() // want `rw is held for writing, but released with RUnlock; use Unlock`
		return
	}
	rw.Unlock()
}

func (t *T) Twice() {
	t.mu.Lock()
	t.mu.Unlock()
	if t.n > 0 {
		t.mu.Unlock() // want `t.mu is unlocked a second time`
	}
}

func (t *T) AlsoDeferred() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.n == 0 {
		t.mu.Unlock()
		return 0 // want `t.mu is already unlocked at this return, and a deferred call unlocks it again`
	}
	return 1
}

func (t *T) Typo() {
	t.mu.Lock()
	defer t.mu.Lock() // want `t.mu is locked again by a deferred call, and never unlocked; defer Unlock`
}

func (t *T) OnlyDeferred() {
	defer t.mu.Lock() // want `t.mu is locked by a deferred call, and never unlocked`
}
