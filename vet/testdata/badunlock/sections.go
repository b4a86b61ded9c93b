package badunlock

import "sync"

// A Roster's functions each have a stray or a wrong unlock.
type Roster struct {
	mu    sync.RWMutex
	names []string
}

func (r *Roster) Present() (n int) {
	r.mu.RLock()
	for _, name := range r.names {
		if name == "" {
			r.mu.RUnlock()
			continue
		}
		n++
	}
	r.mu.RUnlock() // want `r.mu is unlocked a second time`
	return n
}

func (r *Roster) Trim(limit int) {
	r.mu.Lock()
	long := len(r.names) > limit
	r.mu.Unlock()
	if long {
		limit--
	}
	r.mu.Lock()
	if long {
		r.names = r.names[:limit]
		r.mu.Unlock()
	}
	r.mu.Unlock() // want `r.mu is unlocked a second time`
}

func (r *Roster) Refill(load func() []string) {
	r.mu.Lock()
	r.names = nil
	r.mu.Unlock()
	names := load()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(names) > 0 {
		r.names = names
		r.mu.Unlock()
	}
} // want `r.mu is already unlocked at this return`

func (r *Roster) Call(bell <-chan bool) {
	for range bell {
		r.mu.RLock()
		println(len(r.names))
		r.mu.Unlock() // want `r.mu is held for reading, but released with Unlock`
	}
}
