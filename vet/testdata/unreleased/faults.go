package unreleased

import (
	"context"
	"errors"
	"sync"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/queued"
)

var errBad = errors.New("bad")

type Server struct {
	mu   sync.Mutex
	rw   synchronized.RWMutex
	mon  synchronized.Monitor
	spin queued.SpinLock
	keys synchronized.Keyed[string]
	bad  bool
}

func (s *Server) Early() error {
	s.mu.Lock()
	if s.bad {
		return errBad // want `returns with s.mu still held \(locked at faults.go:24\), though other paths release it; call Unlock first, or defer it`
	}
	s.mu.Unlock()
	return nil
}

func (s *Server) Last() error {
	s.mu.Lock()
	if s.bad {
		s.mu.Unlock()
		return errBad
	}
	return nil // want `returns with s.mu still held`
}

func (s *Server) End() {
	s.spin.Lock()
	if s.bad {
		s.spin.Unlock()
	}
} // want `can return with s.spin still held`

func (s *Server) LateDefer() {
	s.rw.RLock()
	if s.bad {
		return // want `call RUnlock first`
	}
	defer s.rw.RUnlock()
}

func (s *Server) Worker() {
	for {
		s.mu.Lock()
		if s.bad {
			return // want `returns with s.mu still held`
		}
		s.mu.Unlock()
	}
}

func (s *Server) Select(done, work chan int) {
	s.mu.Lock()
	select {
	case <-done:
		return // want `returns with s.mu still held`
	case <-work:
	}
	s.mu.Unlock()
}

func (s *Server) Context(ctx context.Context) error {
	if err := s.mon.LockContext(ctx); err != nil {
		return err
	}
	if s.bad {
		return errBad // want `returns with s.mon still held`
	}
	s.mon.Unlock()
	return nil
}

func (s *Server) Try() {
	ok := s.mu.TryLock()
	if !ok {
		return
	}
	if s.bad {
		return // want `returns with s.mu still held`
	}
	s.mu.Unlock()
}

func (s *Server) Reentered() {
	s.mon.Lock()
	defer s.mon.Unlock()
	s.mon.Lock()
	if s.bad {
		return // want `returns with s.mon still held`
	}
	s.mon.Unlock()
}

func (s *Server) Key(k string) {
	s.keys.Lock(k)
	if s.bad {
		return // want `returns with s.keys\[k\] still held`
	}
	s.keys.Unlock(k)
}

func Object(obj *int) {
	synchronized.Enter(obj)
	if *obj == 0 {
		return // want `returns with obj still held.*call Exit first`
	}
	synchronized.Exit(obj)
}

func Closure(l sync.Locker, bad bool) {
	go func() {
		l.Lock()
		if bad {
			return // want `returns with l still held`
		}
		l.Unlock()
	}()
}

func (s *Server) begin() { s.mu.Lock() }
func (s *Server) end()   { s.mu.Unlock() }

func (s *Server) Wrapped() {
	s.begin()
	if s.bad {
		return // want `returns with s.mu still held`
	}
	s.end()
}

// lockChecked returns with s.mu held if it succeeds.
func (s *Server) lockChecked(n int) error {
	s.mu.Lock()
	if s.bad {
		s.mu.Unlock()
		return errBad
	}
	if n < 0 {
		return errBad // want `returns with s.mu still held`
	}
	return nil
}

func (s *Server) Acquired(ctx context.Context, k string) error {
	release, err := s.keys.Acquire(ctx, k)
	if err != nil {
		return err
	}
	if s.bad {
		return errBad // want `returns with s.keys\[k\] still held.*call its release function first`
	}
	release()
	return nil
}

// With no result, no caller could tell whether it has the lock.
func (s *Server) LockMaybe() {
	s.rw.Lock()
	if s.bad {
		return // want `returns with s.rw still held`
	}
	s.rw.Unlock()
}

// Neither of these makes s.mu a lock that functions hand to each other, which
// would hide the findings above.

func Together(servers []*Server) {
	for i := range servers {
		servers[i].mu.Lock()
	}
	for i := range servers {
		servers[i].mu.Unlock()
	}
}

func (s *Server) Sometimes(held bool) {
	s.mu.Lock()
	defer func() {
		if held {
			s.mu.Unlock()
		}
	}()
}
