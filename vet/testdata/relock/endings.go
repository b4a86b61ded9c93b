package relock

import (
	"sort"
	"sync"
)

// A Sundial locks again in ways that no caller can rule out.
type Sundial struct {
	mu      sync.Mutex
	hours   []int
	onDusk  func()
	written error
}

func (s *Sundial) Reset()       { s.mu.Lock(); s.hours = nil; s.mu.Unlock() }
func (s *Sundial) write() error { return s.written }
func (s *Sundial) hour(i int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hours[i]
}

func (s *Sundial) Rearm() {
	s.mu.Lock()
	defer func() { // want `s.mu is locked again while it is held, by a function in Rearm -> Reset`
		s.Reset()
		s.mu.Unlock()
	}()
}

func (s *Sundial) RearmAfter() {
	s.mu.Lock()
	defer func() {
		s.mu.Unlock()
		s.Reset()
	}()
}

func (s *Sundial) Sort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	sort.Slice(s.hours, func(i, j int) bool { return s.hour(i) < s.hour(j) }) // want `s.mu is locked again`
}

func (s *Sundial) trim() {
	if len(s.hours) > 24 {
		s.Reset()
	}
}

func (s *Sundial) save() {
	if s.write() != nil {
		s.Reset()
	}
}

func (s *Sundial) dusk() {
	if s.onDusk != nil {
		s.onDusk()
	}
}

func (s *Sundial) Watch() { s.onDusk = s.Reset }
func (s *Sundial) Trim()  { s.mu.Lock(); s.trim(); s.mu.Unlock() } // want `s.mu is locked again`
func (s *Sundial) Save()  { s.mu.Lock(); s.save(); s.mu.Unlock() } // want `s.mu is locked again`
func (s *Sundial) Dusk()  { s.mu.Lock(); s.dusk(); s.mu.Unlock() } // want `s.mu is locked again`
