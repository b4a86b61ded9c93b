package mostlyguarded

import (
	"container/ring"
	"sync"
)

// A use is safe only if it shares some lock with each write.
type Switchboard struct {
	linesMu, callsMu sync.Mutex
	calls, lines     map[int]bool
}

func (s *Switchboard) Dial(n int) { s.callsMu.Lock(); s.calls[n] = true; s.callsMu.Unlock() }
func (s *Switchboard) Drop(n int) { s.callsMu.Lock(); delete(s.calls, n); s.callsMu.Unlock() }

func (s *Switchboard) Cut(n int) {
	s.linesMu.Lock()
	defer s.linesMu.Unlock()
	s.callsMu.Lock()
	defer s.callsMu.Unlock()
	delete(s.calls, n)
	delete(s.lines, n)
}

func (s *Switchboard) Engaged(n int) bool {
	s.linesMu.Lock()
	defer s.linesMu.Unlock()
	return s.calls[n] // want `s.calls is read without s.callsMu`
}

func (s *Switchboard) Wired(n int) bool {
	s.callsMu.Lock()
	defer s.callsMu.Unlock()
	return s.lines[n]
}

// A literal that another package calls has what is held where it is passed.
type Carousel struct {
	mu     sync.Mutex
	seats  *ring.Ring
	riders map[any]int
	laps   map[any]int
}

func (c *Carousel) Ride(who string) { c.mu.Lock(); c.riders[who]++; c.laps[who]++; c.mu.Unlock() }

func (c *Carousel) Riders() (n int) {
	c.seats.Do(func(who any) { n += c.riders[who] }) // want `c.riders is read without c.mu`
	return n
}

func (c *Carousel) Laps() (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seats.Do(func(who any) { n += c.laps[who] })
	return n
}

// One goroutine writes a Barometer under the read hold, while others read it under theirs.
type Barometer struct {
	mu         sync.RWMutex
	rise, fall int
}

func (b *Barometer) Record()   { b.mu.Lock(); b.rise++; b.fall++; b.mu.Unlock() }
func (b *Barometer) Rise() int { b.mu.RLock(); defer b.mu.RUnlock(); return b.rise }

func (b *Barometer) Watch() {
	go func() {
		b.mu.RLock()
		defer b.mu.RUnlock()
		b.rise = 0 // want `b.rise is written with only a read hold`
		b.fall = 0
	}()
}
