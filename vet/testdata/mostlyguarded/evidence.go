package mostlyguarded

import (
	"os"
	"sync"
)

// Each type here has one kind of witness, beside a use that lacks it.

// Gate has a flag.
type Gate struct {
	mu     sync.Mutex
	closed bool
}

func (g *Gate) Shut()        { g.mu.Lock(); g.closed = true; g.mu.Unlock() }
func (g *Gate) Closed() bool { g.mu.Lock(); defer g.mu.Unlock(); return g.closed }
func (g *Gate) Pass() bool   { return !g.closed } // want `g.closed is read without g.mu`
func (g *Gate) Peek() bool   { return g.closed }  // It is a part of the finding above.

// Dial has a setter, and a value that is set once.
type Dial struct {
	mu         sync.Mutex
	level, pin int
}

func (d *Dial) Turn(level int) { d.mu.Lock(); d.level = level; d.mu.Unlock() }
func (d *Dial) Nudge()         { d.mu.Lock(); d.level++; d.mu.Unlock() }
func (d *Dial) Level() int     { return d.level } // want `d.level is read without d.mu`
func (d *Dial) High() bool     { d.mu.Lock(); defer d.mu.Unlock(); return d.level > 5 }
func (d *Dial) Pin() int       { return d.pin }
func (d *Dial) OnTick() int    { return d.level }

func (d *Dial) Bind(pin int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pin == 0 {
		d.pin = pin
	}
}

// Link has a lock that is named for one of the fields that it covers.
type Link struct {
	connMu      sync.Mutex
	conn, spare *os.File
}

func (l *Link) Redial(dial func() *os.File) {
	l.connMu.Lock()
	l.conn, l.spare = dial(), dial()
	l.connMu.Unlock()
}

func (l *Link) Hang()           { l.connMu.Lock(); l.conn = nil; l.connMu.Unlock() }
func (l *Link) Up() bool        { l.connMu.Lock(); defer l.connMu.Unlock(); return l.conn != nil }
func (l *Link) Spare() *os.File { return l.spare }
func (l *Link) HasSpare() bool  { return l.spare != nil }
func (l *Link) HasConn() bool   { return l.conn != nil } // want `l.conn is read without l.connMu`
func (l *Link) Conn() *os.File  { return l.conn }

// Voter's getter locks for what a goroutine writes.
type Voter struct {
	mu          sync.Mutex
	term, quota int
	name        string
}

func (v *Voter) Term() int { v.mu.Lock(); defer v.mu.Unlock(); return v.term + v.quota + len(v.name) }

func (v *Voter) Stale(term int) bool { v.mu.Lock(); defer v.mu.Unlock(); return term < v.term }
func (v *Voter) Fresh(term int) bool { v.mu.Lock(); defer v.mu.Unlock(); return term > v.term }

func (v *Voter) Campaign(terms chan int) { go v.follow(terms) }
func (v *Voter) SetQuota(quota int)      { v.quota = quota }

func (v *Voter) follow(terms chan int) {
	for term := range terms {
		v.term = term // want `v.term is written without v.mu`
	}
}

func (v *Voter) SetName(name string) {
	v.mu.Lock()
	println(v.term)
	v.mu.Unlock()
	v.name = name // One getter is too little to show that this is done while v is in use.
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
func (s *Screen) Narrow()    { s.mu.Lock(); s.width--; s.mu.Unlock() }
func (s *Screen) Fit()       { s.resize() }
func (s *Screen) resize()    { s.width = 80 } // Only maybeguarded reports this.

// Sweeper is written under a read hold by anyone, and by its one goroutine.
type Sweeper struct {
	mu           sync.RWMutex
	swept, asked int
}

func (s *Sweeper) Launch() { go s.sweep() }
func (s *Sweeper) Zero()   { s.mu.Lock(); s.swept, s.asked = 0, 0; s.mu.Unlock() }
func (s *Sweeper) sweep()  { s.mu.RLock(); s.swept++; s.mu.RUnlock() }
func (s *Sweeper) Ask()    { s.mu.RLock(); s.asked = 1; s.mu.RUnlock() } // want `s.asked is written with only a read hold`

// Seat has a method with the name of a lock that is held around its field.
type Seat struct{ turns int }

func (s *Seat) A()  {}
func (s *Seat) B()  {}
func (s *Seat) mu() {}

func (g *Gate) Admit(s *Seat) { g.mu.Lock(); s.turns++; g.mu.Unlock() }

// Catalog is used bare only in a phase that an assertion or a comment marks.
type Catalog struct {
	mu     sync.Mutex
	sealed bool
	items  []int
}

func (c *Catalog) Add(n int) { c.mu.Lock(); c.items = append(c.items, n); c.mu.Unlock() }
func (c *Catalog) Seal()     { c.mu.Lock(); c.sealed = true; c.mu.Unlock() }

// Items can be read after c.Seal is called.
func (c *Catalog) Items() []int { return c.items }

func (c *Catalog) Check() {
	if !c.sealed {
		panic("not sealed")
	}
}

// A Walker has its collection's lock, which doesn't cover the Walker. A Tab has a lock of its own.
type Walker struct {
	shared *sync.RWMutex
	index  int
}

type Tab struct {
	mu  *sync.RWMutex
	sum int
}

func (w *Walker) Next() { w.shared.RLock(); w.index++; w.shared.RUnlock() }
func (t *Tab) Settle()  { t.mu.Lock(); t.sum = 0; t.mu.Unlock() }
func (t *Tab) Charge()  { t.mu.RLock(); t.sum++; t.mu.RUnlock() } // want `t.sum is written with only a read hold`
