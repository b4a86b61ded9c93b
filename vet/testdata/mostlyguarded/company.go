package mostlyguarded

import "sync"

// Anyone may call a Jukebox's Play, which is the only function that writes its record.
type Jukebox struct {
	mu     sync.Mutex
	record string
}

func (j *Jukebox) Play(titles []string) {
	j.mu.Lock()
	j.record = titles[0]
	j.mu.Unlock()
	println(j.record) // want `j.record is read without j.mu`
}

// One goroutine runs a Bandstand, and locks for those who only look.
type Bandstand struct {
	mu   sync.Mutex
	tune string
}

func (c *Bandstand) Run(tunes []string) {
	c.mu.Lock()
	c.tune = tunes[0]
	c.mu.Unlock()
	println(c.tune)
}

// A Lobby makes a guest only if it finds none, so the one that it finds is shared.
type Lobby struct {
	mu     sync.Mutex
	guests map[string]*Guest
}

type Guest struct {
	mu     sync.Mutex
	visits int
}

func (g *Guest) Visit()      { g.mu.Lock(); g.visits++; g.mu.Unlock() }
func (g *Guest) Visits() int { g.mu.Lock(); defer g.mu.Unlock(); return g.visits }
func (g *Guest) Forget()     { g.mu.Lock(); g.visits = 0; g.mu.Unlock() }

func (l *Lobby) Greet(name string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	guest, ok := l.guests[name]
	if !ok {
		l.guests[name] = &Guest{}
		return l.guests[name].visits
	}
	return guest.visits // want `guest.visits is read without guest.mu`
}

// Closing a Sluice doesn't end the updates that are under way.
type Sluice struct {
	mu    sync.Mutex
	shut  bool
	boats map[string]int
}

func (s *Sluice) Enter(boat string) { s.mu.Lock(); s.boats[boat]++; s.mu.Unlock() }
func (s *Sluice) Leave(boat string) { s.mu.Lock(); delete(s.boats, boat); s.mu.Unlock() }

func (s *Sluice) Close() {
	s.mu.Lock()
	s.shut = true
	s.mu.Unlock()
	for boat := range s.boats { // want `s.boats is read without s.mu`
		println(boat)
	}
}

// A Drawbridge's Close turns the updates away first.
type Drawbridge struct {
	mu    sync.Mutex
	shut  bool
	boats map[string]int
}

func (d *Drawbridge) Enter(boat string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.shut {
		d.boats[boat]++
	}
}

func (d *Drawbridge) Close() {
	d.mu.Lock()
	d.shut = true
	d.mu.Unlock()
	for boat := range d.boats {
		println(boat)
	}
}

// A flag lets only one call of a Fuse's Light write its name.
type Fuse struct {
	mu   sync.Mutex
	lit  bool
	name string
}

func (f *Fuse) Light(names []string) {
	f.mu.Lock()
	if f.lit {
		f.mu.Unlock()
		return
	}
	f.lit, f.name = true, names[0]
	f.mu.Unlock()
	println(f.name)
}
