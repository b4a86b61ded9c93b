package mostlyguarded

import (
	"os"
	"sync"
)

// A setter under the lock and a getter without it have just enough points. Each type here
// differs from that by one sign, or has two uses that are alike but for one.

type Tripod struct {
	mu   sync.Mutex
	tilt int
}

func (t *Tripod) Set(n int) { t.mu.Lock(); t.tilt = n; t.mu.Unlock() }
func (t *Tripod) Tilt() int { return t.tilt } // want `t.tilt is read without t.mu`

// Most of an Easel's methods pass over its lock.
type Easel struct {
	mu         sync.Mutex
	tilt, size int
}

func (e *Easel) Set(n int) { e.mu.Lock(); e.tilt, e.size = n, n; e.mu.Unlock() }
func (e *Easel) Tilt() int { return e.tilt }
func (e *Easel) Size() int { return e.size }

// A Lamp has a value that is read at start-up, one that is read for debugging, one that is
// set at start-up, one that is read at the end, and one that is read as an argument's.
type Lamp struct {
	mu                             sync.Mutex
	glow, fuse, hue, id, ash, wick int
}

func (l *Lamp) SetGlow(n int)   { l.mu.Lock(); l.glow = n; l.mu.Unlock() }
func (l *Lamp) SetFuse(n int)   { l.mu.Lock(); l.fuse = n; l.mu.Unlock() }
func (l *Lamp) SetHue(n int)    { l.mu.Lock(); l.hue = n; l.mu.Unlock() }
func (l *Lamp) Register(n int)  { l.mu.Lock(); l.id = n; l.mu.Unlock() }
func (l *Lamp) SetAsh(n int)    { l.mu.Lock(); l.ash = n; l.mu.Unlock() }
func (l *Lamp) SetWick(n int)   { l.mu.Lock(); l.wick = n; l.mu.Unlock() }
func (l *Lamp) Glow() int       { return l.glow } // want `l.glow is read without l.mu`
func (l *Lamp) Connect() int    { return l.fuse }
func (l *Lamp) DumpHue()        { println(l.hue) }
func (l *Lamp) Identifier() int { return l.id }
func (l *Lamp) Close() int      { return l.ash }
func WickOf(l *Lamp) int        { return l.wick }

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

// A Rack's helpers are called once and in a loop.
type Rack struct {
	mu           sync.Mutex
	coats, boots int
}

func (r *Rack) SetCoats(n int) { r.mu.Lock(); r.coats = n; r.mu.Unlock() }
func (r *Rack) SetBoots(n int) { r.mu.Lock(); r.boots = n; r.mu.Unlock() }
func (r *Rack) hasCoats() bool { return r.coats > 0 } // want `r.coats is read without r.mu`
func (r *Rack) hasBoots() bool { return r.boots > 0 }

func (r *Rack) Empty() {
	println(r.hasBoots())
	for r.hasCoats() {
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

// A Mixer's SetAll locks for many fields, and its SetGain for one.
type Mixer struct {
	mu                               sync.Mutex
	gain, bass, middle, treble, echo int
}

func (m *Mixer) SetGain(n int) { m.mu.Lock(); m.gain = n; m.mu.Unlock() }
func (m *Mixer) Loudness() int { return m.gain } // want `m.gain is read without m.mu`
func (m *Mixer) Depth() int    { return m.bass }

func (m *Mixer) SetAll(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bass, m.middle, m.treble, m.echo = n, n, n, n
}

// A Lift's floor is written by its own goroutine, and its load by a caller's.
type Lift struct {
	mu          sync.Mutex
	floor, load int
}

func (l *Lift) Call()       { go l.move() }
func (l *Lift) Board()      { l.weigh() }
func (l *Lift) move()       { l.mu.Lock(); l.floor++; l.mu.Unlock() }
func (l *Lift) weigh()      { l.mu.Lock(); l.load++; l.mu.Unlock() }
func (l *Lift) Show()       { println(l.high(), l.heavy()) }
func (l *Lift) high() bool  { return l.floor > 9 } // want `l.floor is read without l.mu`
func (l *Lift) heavy() bool { return Weight(l) > 9 }
func Weight(l *Lift) int    { return l.load }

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

// The way to the read of a Well's depth is short, and that to its width is long.
type Well struct {
	mu           sync.Mutex
	depth, width int
}

func (w *Well) Dig()        { w.mu.Lock(); w.depth++; w.mu.Unlock() }
func (w *Well) Ream()       { w.mu.Lock(); w.width++; w.mu.Unlock() }
func (w *Well) Show()       { println(w.deep()) }
func (w *Well) deep() bool  { return w.depth > 9 } // want `w.depth is read without w.mu`
func (w *Well) Fits() bool  { return fits(w) }
func fits(w *Well) bool     { return w.roomy() }
func (w *Well) roomy() bool { return wide(w) }
func wide(w *Well) bool     { return w.width > 9 }

// A Loom's weft is written only on the way from its constructor, and its warp at any time.
type Loom struct {
	mu         sync.Mutex
	warp, weft int
}

func NewLoom(old *Loom) *Loom { old.thread(); return new(Loom) }
func (l *Loom) Mend()         { l.knot() }
func (l *Loom) thread()       { l.mu.Lock(); l.weft++; l.mu.Unlock() }
func (l *Loom) knot()         { l.mu.Lock(); l.warp++; l.mu.Unlock() }
func (l *Loom) Weft() int     { return l.weft }
func (l *Loom) Warp() int     { return l.warp } // want `l.warp is read without l.mu`

// A Poll is filled by a callback before anyone else has it.
type Poll struct {
	mu    sync.Mutex
	votes []int
}

func Ask(each func(vote func(int))) *Poll {
	p := new(Poll)
	each(func(n int) { p.mu.Lock(); p.votes = append(p.votes, n); p.mu.Unlock() })
	return p
}

func (p *Poll) Votes() []int { return p.votes }
