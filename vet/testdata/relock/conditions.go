package relock

import "sync"

type Sensor struct {
	mu      sync.Mutex
	sensing bool
	mode    int
}

func (s *Sensor) Halt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sensing = false
}

func (s *Sensor) send() {
	if s.sensing {
		s.Halt()
	}
}

// Conditions are not evaluated, so this would be reported even after a Halt.
func (s *Sensor) Configure() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send() // want `s.mu is locked again while it is held, by send -> Halt -> s.mu.Lock; that deadlocks \(relock\)`
}

func (s *Sensor) launch() {
	switch s.mode {
	case 1:
		s.mu.Lock()
		s.sensing = true
		s.mu.Unlock()
	}
}

func (s *Sensor) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.launch() // want `s.mu is locked again while it is held, by launch -> s.mu.Lock`
}

// Two branches that go by one thing are taken to be alternatives.
func (s *Sensor) ByMode(mode func() int) {
	if mode() == 1 {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	if mode() == 2 {
		s.mu.Lock()
		s.mu.Unlock()
	}
}

func (s *Sensor) Either(locking bool) {
	if locking {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	if !locking {
		s.Halt()
	}
}

// Nothing keeps a shared sensor from failing.
func (s *Sensor) Read(shared bool, read func() error) {
	if shared {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	if read() != nil {
		s.Halt() // want `s.mu can still be held when it is locked again, by Halt`
	}
}

func (s *Sensor) haltUnless(done bool) {
	if !done {
		s.Halt()
	}
}

func (s *Sensor) Calibrate(shared bool) {
	if shared {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	s.haltUnless(shared)
}

func (s *Sensor) Sample(level func() int) {
	quiet := false
	if level() > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		quiet = true
	}
	if !quiet {
		s.Halt()
	}
}

// A Gauge's two locks are kept apart by a getter, an early return or a copy.
type Gauge struct {
	mu    sync.Mutex
	scale int
}

func (g *Gauge) coarse() bool { return g.scale > 0 }

func (g *Gauge) touch() {
	g.mu.Lock()
	g.mu.Unlock()
}

func (g *Gauge) touchFine(hot bool) {
	if g.scale > 0 {
		return
	}
	if hot {
		g.touch()
	}
}

func (g *Gauge) Read(hot bool) {
	if g.scale > 0 {
		g.mu.Lock()
		defer g.mu.Unlock()
	}
	if !g.coarse() {
		g.touch()
	}
	g.touchFine(hot)
	scale := g.scale
	if scale == 0 {
		g.touch()
	}
}

// A Klaxon locks according to a flag that its caller has just set.
type Klaxon struct {
	mu       sync.Mutex
	silenced bool
}

func (s *Klaxon) sound() {
	if !s.silenced {
		s.mu.Lock()
		s.mu.Unlock()
	}
}

func (s *Klaxon) Drill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silenced = true
	s.sound()
}

func (s *Klaxon) Alarm() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silenced = true
	s.silenced = false
	s.sound() // want `s.mu is locked again`
}
