package lostsignal

import (
	"sync"
	"sync/atomic"
)

type Pool struct {
	mu          sync.Mutex
	freed       sync.Cond
	used, limit int
	err         error
	users       int32
}

func NewPool() *Pool {
	p := &Pool{}
	p.freed.L = &p.mu
	p.limit++
	return p
}

func (p *Pool) full() bool { return p.used >= p.limit }

func (p *Pool) Get() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		if p.err != nil {
			return p.err
		}
		if !p.full() && atomic.LoadInt32(&p.users) == 0 {
			break
		}
		p.freed.Wait()
	}
	p.used++
	return nil
}

func (p *Pool) giveBack() { p.used-- }

func (p *Pool) Put() { p.mu.Lock(); p.giveBack(); p.mu.Unlock(); p.freed.Signal() }

func (p *Pool) Reserve() { p.mu.Lock(); p.used++; p.err = nil; p.mu.Unlock() }

func (p *Pool) Discard() { p.mu.Lock(); p.used--; p.mu.Unlock() } // want `p.used is changed with no Signal or Broadcast`

func (p *Pool) Grow(n int) { p.mu.Lock(); p.limit += n; p.mu.Unlock() } // want `p.limit is changed with no Signal`

func (p *Pool) Fail(err error) { p.mu.Lock(); p.err = err; p.mu.Unlock() } // want `p.err is changed with no Signal`

func (p *Pool) Arrive() { atomic.AddInt32(&p.users, 1) }

func (p *Pool) Leave() {
	atomic.AddInt32(&p.users, -1)
	p.freed.Broadcast() // want `p.users is changed without the lock`
}

type Turns struct {
	moved *sync.Cond
	now   int
}

func (t *Turns) Await(ticket int) {
	t.moved.L.Lock()
	defer t.moved.L.Unlock()
	for t.now < ticket {
		t.moved.Wait()
	}
}

func (t *Turns) Next(all bool) {
	t.moved.L.Lock()
	defer t.moved.L.Unlock()
	t.now++
	if all {
		t.moved.Broadcast()
		return
	}
	t.moved.Signal() // want `Signal wakes one waiter of moved, but they wait for different things`
}

type Slot struct {
	shared, piped *sync.Cond
	full          bool
}

func (s *Slot) Put() {
	for s.full {
		s.shared.Wait()
	}
	s.shared.Signal() // want `they wait for different things`
}

func (s *Slot) Take() {
	for !s.full {
		s.shared.Wait()
	}
}

func (s *Slot) Write() {
	for s.full {
		s.piped.Wait()
	}
	s.piped.Signal()
}

func (s *Slot) Read() {
	for !s.full {
		s.piped.Wait()
	}
}

func (p *Pool) setUsers(n int32) { atomic.StoreInt32(&p.users, n) }

func (p *Pool) Evict(n int32) {
	p.setUsers(n)
	p.freed.Broadcast() // want `p.users is changed without the lock`
}
