package lostsignal

import (
	"sync"
	"sync/atomic"
)

// A Tape's reader looks at the flag, and only then takes the lock to wait.
type Tape struct {
	mu    sync.Mutex
	wound *sync.Cond
	ready atomic.Bool
}

func (t *Tape) Wind() { t.mu.Lock(); t.ready.Store(true); t.wound.Broadcast(); t.mu.Unlock() }

func (t *Tape) Read() {
	if !t.ready.Load() {
		t.mu.Lock()
		t.wound.Wait() // want `t.ready is checked before the lock is taken for this wait`
		t.mu.Unlock()
	}
}

func (t *Tape) ReadCarefully() {
	if !t.ready.Load() {
		t.mu.Lock()
		for !t.ready.Load() {
			t.wound.Wait()
		}
		t.mu.Unlock()
	}
}

// A Syncer's Stop wakes the waiter before there is anything for it to see.
type Syncer struct {
	news *sync.Cond
	quit chan struct{}
}

func (s *Syncer) Follow() {
	s.news.L.Lock()
	defer s.news.L.Unlock()
	for {
		s.news.Wait()
		select {
		case <-s.quit:
			return
		default:
		}
	}
}

func (s *Syncer) Stop() {
	s.news.Broadcast()
	close(s.quit) // want `s.quit is changed with no Signal or Broadcast`
}

// A Router's flag is in a type of its own, and is set without the lock.
type AtomicBool struct{ set atomic.Bool }

func (b *AtomicBool) Value() bool       { return b.set.Load() }
func (b *AtomicBool) SetValue(set bool) { b.set.Store(set) }

type Router struct {
	work    *sync.Cond
	closing AtomicBool
}

func (r *Router) Dispatch() {
	r.work.L.Lock()
	defer r.work.L.Unlock()
	for !r.closing.Value() {
		r.work.Wait()
	}
}

func (r *Router) Shutdown() {
	r.closing.SetValue(true)
	r.work.Broadcast() // want `r.closing is changed without the lock before this signal`
}
