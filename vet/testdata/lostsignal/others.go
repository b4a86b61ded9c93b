package lostsignal

import "sync"

// A Ferry has two kinds of waiter on one Cond.
type Ferry struct {
	mu      sync.Mutex
	changed sync.Cond
	aboard  int
	docked  bool
}

func (f *Ferry) AwaitDock() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !f.docked {
		f.changed.Wait()
	}
}

func (f *Ferry) Retire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for {
		if f.aboard == 0 || f.docked {
			f.docked = true
			return
		}
		f.changed.Wait()
	}
}

// DockIfEmpty knows that nobody is aboard to wait.
func (f *Ferry) DockIfEmpty() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.aboard == 0 {
		f.docked = true
	}
}

// Seize leaves the section, and so the signal, for Free to end.
func (f *Ferry) Seize() {
	f.mu.Lock()
	f.docked = true
}

func (f *Ferry) Free() {
	f.mu.Unlock()
	f.changed.Broadcast()
}

// A Barge's waiter tests through a helper of several statements.
type Barge struct {
	mu     sync.Mutex
	filled sync.Cond
	fuel   int
}

func (b *Barge) fuelled() bool {
	println("checking the tank")
	return b.fuel > 0
}

func (b *Barge) Sail() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.fuelled() {
		b.filled.Wait()
	}
}

func (b *Barge) Refuel() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fuel++ // want `b.fuel is changed with no Signal or Broadcast`
}

type Chute struct {
	mu      sync.Mutex
	ready   sync.Cond
	parcels []int
	shut    bool
}

func (c *Chute) Await() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.parcels) == 0 && !c.shut {
		c.ready.Wait()
	}
}

func (c *Chute) Drop(parcel int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shut {
		return
	}
	c.parcels = append(c.parcels, parcel) // want `c.parcels is changed with no Signal or Broadcast`
}

func (c *Chute) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shut = true // want `c.shut is changed with no Signal or Broadcast`
	c.parcels = nil
}

// A Loader's work is called as a value, by code that signals for it.
type Loader struct {
	cond   *sync.Cond
	loaded bool
}

var loadWith = load

func load(l *Loader) { l.cond.L.Lock(); l.loaded = true; l.cond.L.Unlock() }

func (l *Loader) Load() { loadWith(l); l.cond.Broadcast() }

func (l *Loader) Await() {
	l.cond.L.Lock()
	defer l.cond.L.Unlock()
	for !l.loaded {
		l.cond.Wait()
	}
}

// A Drawbridge's setter is given both values.
type Drawbridge struct {
	mu      sync.Mutex
	lowered sync.Cond
	down    bool
}

func (d *Drawbridge) Cross() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.down {
		d.lowered.Wait()
	}
}

func (d *Drawbridge) SetDown(down bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.down = down // want `d.down is changed with no Signal or Broadcast`
}

// Each Signal of a Spindle is for one slip, which the woken waiter shifts off it.
type Spindle struct {
	cond  *sync.Cond
	slips interface {
		Len() int
		Append(int)
		Shift() int
	}
}

func (s *Spindle) Put(slip int) {
	s.cond.L.Lock()
	defer s.cond.L.Unlock()
	s.slips.Append(slip)
	s.cond.Signal()
}

func (s *Spindle) Take() int {
	s.cond.L.Lock()
	defer s.cond.L.Unlock()
	for s.slips.Len() == 0 {
		s.cond.Wait()
	}
	return s.slips.Shift()
}
