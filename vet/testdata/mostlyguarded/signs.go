package mostlyguarded

import (
	"os"
	"sync"
)

// Each type here has uses that are alike but for one sign, which decides whether they are reported.

// Most of an Easel's methods pass over its lock. A Tripod's don't.
type Easel struct {
	mu         sync.Mutex
	tilt, size int
}

func (e *Easel) Set(n int) { e.mu.Lock(); e.tilt, e.size = n, n; e.mu.Unlock() }
func (e *Easel) Tilt() int { return e.tilt }
func (e *Easel) Size() int { return e.size }

type Tripod struct {
	mu   sync.Mutex
	tilt int
}

func (t *Tripod) Set(n int) { t.mu.Lock(); t.tilt = n; t.mu.Unlock() }
func (t *Tripod) Tilt() int { return t.tilt } // want `t.tilt is read without t.mu`

// A Lamp has an option, a value that is read at start-up, one that is read for debugging, and one that is set at start-up.
type Lamp struct {
	mu                         sync.Mutex
	Watts, glow, hue, fuse, id int
}

func (l *Lamp) SetWatts(n int)  { l.mu.Lock(); l.Watts = n; l.mu.Unlock() }
func (l *Lamp) SetGlow(n int)   { l.mu.Lock(); l.glow = n; l.mu.Unlock() }
func (l *Lamp) SetHue(n int)    { l.mu.Lock(); l.hue = n; l.mu.Unlock() }
func (l *Lamp) SetFuse(n int)   { l.mu.Lock(); l.fuse = n; l.mu.Unlock() }
func (l *Lamp) Register(n int)  { l.mu.Lock(); l.id = n; l.mu.Unlock() }
func (l *Lamp) Glow() int       { return l.glow } // want `l.glow is read without l.mu`
func (l *Lamp) Power() int      { return l.Watts }
func (l *Lamp) Connect() int    { return l.fuse }
func (l *Lamp) DumpHue()        { println(l.hue) }
func (l *Lamp) Identifier() int { return l.id }

// A Scale's function locks for one read of its load and not for the next, and never for its tare.
type Scale struct {
	mu         sync.Mutex
	load, tare int
}

func (s *Scale) Put(load, tare int) { s.mu.Lock(); s.load, s.tare = load, tare; s.mu.Unlock() }
func (s *Scale) Show()              { println(s.net(), s.gross()) }

func (s *Scale) net() int {
	s.mu.Lock()
	empty := s.load == 0
	s.mu.Unlock()
	if empty {
		return 0
	}
	return s.load // want `s.load is read without s.mu`
}

func (s *Scale) gross() int { return s.tare }

// A loop over a Rack's slice lasts longer than one read.
type Rack struct {
	mu           sync.Mutex
	coats, boots []string
}

func (r *Rack) SetCoats(coats []string) { r.mu.Lock(); r.coats = coats; r.mu.Unlock() }
func (r *Rack) SetBoots(boots []string) { r.mu.Lock(); r.boots = boots; r.mu.Unlock() }

func (r *Rack) Coats(visit func(string)) {
	for _, coat := range r.coats { // want `r.coats is read without r.mu`
		visit(coat)
	}
}

func (r *Rack) Boots(visit func(string)) {
	if len(r.boots) > 0 {
		visit("boots")
	}
}

// A Spool's one file is only called, and its other is handed out.
type Spool struct {
	mu      sync.Mutex
	in, out *os.File
}

func (s *Spool) SetIn(f *os.File)  { s.mu.Lock(); s.in = f; s.mu.Unlock() }
func (s *Spool) SetOut(f *os.File) { s.mu.Lock(); s.out = f; s.mu.Unlock() }
func (s *Spool) In() *os.File      { return s.in } // want `s.in is read without s.mu`
func (s *Spool) Sync() error       { return s.out.Sync() }

// A Mixer's Preset locks for many fields, and its SetGain for one.
type Mixer struct {
	mu                         sync.Mutex
	Gain                       int
	Bass, middle, treble, echo int
}

func (m *Mixer) SetGain(n int) { m.mu.Lock(); m.Gain += n; m.mu.Unlock() }
func (m *Mixer) Loudness() int { return m.Gain } // want `m.Gain is read without m.mu`
func (m *Mixer) Depth() int    { return m.Bass }

func (m *Mixer) Preset(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Bass += n
	m.middle, m.treble, m.echo = n, n, n
}

// Two exported methods lead to the write of a Lift's floor, and one to that of its load.
type Lift struct {
	mu          sync.Mutex
	floor, load int
}

func (l *Lift) Up()         { l.move(1) }
func (l *Lift) Down()       { l.move(0) }
func (l *Lift) Board()      { l.weigh(1) }
func (l *Lift) move(n int)  { l.mu.Lock(); l.floor = n; l.mu.Unlock() }
func (l *Lift) weigh(n int) { l.mu.Lock(); l.load = n; l.mu.Unlock() }
func (l *Lift) Floor() int  { return l.floor } // want `l.floor is read without l.mu`
func (l *Lift) Weight() int { return l.load }

// The function that sets an Oven's heat starts a goroutine, so the Oven is in use by then.
type Oven struct {
	mu          sync.Mutex
	heat, shelf int
}

func (o *Oven) Bake(heat int)  { o.mu.Lock(); o.heat = heat; o.mu.Unlock(); go o.hum() }
func (o *Oven) Move(shelf int) { o.mu.Lock(); o.shelf = shelf; o.mu.Unlock() }
func (o *Oven) hum()           {}
func (o *Oven) Show()          { println(o.hot(), o.high()) }
func (o *Oven) hot() bool      { return o.heat > 100 } // want `o.heat is read without o.mu`
func (o *Oven) high() bool     { return o.shelf > 1 }

// One of a Well's helpers is also called under the lock, so a condition may keep its other caller safe.
type Well struct {
	mu           sync.Mutex
	depth, width int
}

func (w *Well) Dig(n int)  { w.mu.Lock(); w.depth += n; w.width += n; println(w.wide()); w.mu.Unlock() }
func (w *Well) Fill()      { w.mu.Lock(); w.depth, w.width = 0, 0; w.mu.Unlock() }
func (w *Well) Show()      { println(w.deep(), w.wide()) }
func (w *Well) deep() bool { return w.depth > 9 } // want `w.depth is read without w.mu`
func (w *Well) wide() bool { return w.width > 9 }

// A Loom's one read is in a short function, and its other in a long one.
type Loom struct {
	mu         sync.Mutex
	warp, weft int
}

func (l *Loom) AddWarp() { l.mu.Lock(); l.warp++; l.mu.Unlock() }
func (l *Loom) AddWeft() { l.mu.Lock(); l.weft++; l.mu.Unlock() }

func (l *Loom) Check() {
	println("warp")
	println(l.warp) // want `l.warp is read without l.mu`
}

func (l *Loom) Weave() {
	println(l.weft, `
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
		-|-|-|-|
		|-|-|-|-
	`)
}
