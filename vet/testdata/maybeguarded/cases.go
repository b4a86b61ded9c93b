package maybeguarded

import "sync"

// A Tally's function locks for one use and not for the next.
type Tally struct {
	mu sync.Mutex
	n  int
}

func (t *Tally) Next() int {
	t.mu.Lock()
	t.n++
	t.mu.Unlock()
	return t.n // want `t.n is read without t.mu, which 1 of its 2 uses hold`
}

// Screen's helper has the lock from all callers but one.
type Screen struct {
	mu    sync.Mutex
	width int
}

func (s *Screen) Show()      { s.mu.Lock(); s.resize(); s.mu.Unlock() }
func (s *Screen) Blank()     { s.mu.Lock(); s.width = 0; s.mu.Unlock() }
func (s *Screen) Widen()     { s.mu.Lock(); s.width = 132; s.mu.Unlock() }
func (s *Screen) Width() int { s.mu.Lock(); defer s.mu.Unlock(); return s.width }
func (s *Screen) Fit()       { s.resize() }
func (s *Screen) resize()    { s.width = 80 } // want `s.width is written without s.mu`

// Only a Meter's own goroutine changes it.
type Meter struct {
	mu    sync.Mutex
	ticks []int
}

func (m *Meter) Watch(ticks chan int) { go m.record(ticks) }

func (m *Meter) record(ticks chan int) {
	for tick := range ticks {
		m.mu.Lock()
		m.ticks = append(m.ticks, tick)
		m.mu.Unlock()
	}
}

func (m *Meter) First() int { m.mu.Lock(); defer m.mu.Unlock(); return m.ticks[0] }
func (m *Meter) Report()    { println(m.count()) }
func (m *Meter) count() int { return len(m.ticks) } // want `m.ticks is read without m.mu`

// A Shelf has a use that mostlyguarded reports, and its helper's is a part of that finding.
type Shelf struct {
	mu    sync.Mutex
	items []string
}

func (s *Shelf) Add(item string) { s.mu.Lock(); s.items = append(s.items, item); s.mu.Unlock() }
func (s *Shelf) Len() int        { return len(s.items) }
func (s *Shelf) Empty() bool     { return s.count() == 0 }
func (s *Shelf) count() int      { return len(s.items) }
