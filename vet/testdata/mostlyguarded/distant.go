package mostlyguarded

import "sync"

// A Berth is guarded by its Marina's lock, which it reaches by a pointer.
type Marina struct {
	mu     sync.Mutex
	leases map[string]*lease
}

type Berth struct {
	marina *Marina
	boats  map[string]bool
}

func (b *Berth) Moor(boat string) { b.marina.mu.Lock(); b.boats[boat] = true; b.marina.mu.Unlock() }
func (b *Berth) Cast(boat string) { b.marina.mu.Lock(); delete(b.boats, boat); b.marina.mu.Unlock() }
func (b *Berth) Has(boat string) bool {
	return b.boats[boat] // want `b.boats is read without b.marina.mu`
}

// A lease is found under the Marina's lock, and one function goes on using it after that.
type lease struct{ nights int }

func (m *Marina) find(boat string) *lease {
	l := m.leases[boat]
	return l
}

func (m *Marina) Stay(boat string) { m.mu.Lock(); l := m.find(boat); l.nights++; m.mu.Unlock() }
func (m *Marina) Pay(boat string)  { m.mu.Lock(); l := m.find(boat); l.nights--; m.mu.Unlock() }

func (m *Marina) Owes(boat string) int {
	m.mu.Lock()
	l := m.find(boat)
	m.mu.Unlock()
	return l.nights // want `l.nights is read without m.mu`
}

// A Skipper happens to change its boat under that boat's lock, which is not there for the Skipper.
type Skipper struct{ boat *Marina }

func (s *Skipper) Leave() { m := s.boat; m.mu.Lock(); s.boat = nil; m.mu.Unlock() }
func (s *Skipper) Swap()  { m := s.boat; m.mu.Lock(); s.boat = new(Marina); m.mu.Unlock() }
func (s *Skipper) Idle() bool {
	return s.boat == nil
}

// A Chart is drawn on first use, and never changes after that.
type Chart struct {
	mu     sync.Mutex
	depths *[8]int
}

func (c *Chart) Depth(at int) int {
	c.mu.Lock()
	if c.depths == nil {
		c.depths = new([8]int)
	}
	c.mu.Unlock()
	return c.depths[at]
}

func (c *Chart) Draw() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.depths == nil {
		c.depths = new([8]int)
	}
}

// A Buoy's helper has a comment that speaks of holding, but of no lock.
type Buoy struct {
	mu    sync.Mutex
	drift int
}

func (b *Buoy) Push()  { b.mu.Lock(); b.drift++; b.mu.Unlock() }
func (b *Buoy) Watch() { go b.signal() }

// signal reports how long the anchor has held.
func (b *Buoy) signal() { println(b.drift) } // want `b.drift is read without b.mu`
