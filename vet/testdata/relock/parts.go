package relock

import "sync"

// A Hub hands one of its lines to a method that holds its lock.
type Hub struct {
	mu    sync.Mutex
	lines map[*line]bool
}

type line struct{ hub *Hub }

func (h *Hub) Connect() { h.lines[&line{hub: h}] = true }
func (l *line) hangUp() { l.hub.mu.Lock(); l.hub.mu.Unlock() }

func (h *Hub) drop(l *line) {
	h.mu.Lock()
	defer h.mu.Unlock()
	l.hangUp() // want `h.mu is locked again while it is held, by hangUp`
}

// Nothing says that this function's hub is the line's.
func rehome(l *line, to *Hub) { to.mu.Lock(); l.hangUp(); to.mu.Unlock() }

// A Plug is known only by the one type that implements it.
type Plug interface{ Unplug() }

type Strip struct {
	mu    sync.Mutex
	Plugs []Plug
}

type cord struct{ strip *Strip }

func (s *Strip) Cord() any { return &cord{strip: s} }
func (c *cord) Unplug()    { c.strip.mu.Lock(); c.strip.mu.Unlock() }

// Unplug makes a Strip a Plug too, but one that only passes the call on.
func (s *Strip) Unplug() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.Plugs {
		p.Unplug() // want `s.mu is locked again while it is held, by Unplug -> c.strip.mu.Lock`
	}
}

// A Library has one catalogue, and its cursors point back to that.
type Library struct{ books *catalogue }

type catalogue struct{ mu sync.RWMutex }

type bookmark struct{ in *catalogue }

func (c *catalogue) mark() *bookmark { return &bookmark{in: c} }
func (b *bookmark) next()            { b.in.mu.RLock(); b.in.mu.RUnlock() }

func (l *Library) Copy(from *bookmark) {
	l.books.mu.Lock()
	defer l.books.mu.Unlock()
	from.next()
}

func (l *Library) Browse(find func(int) *bookmark) {
	b := find(0)
	l.books.mu.RLock()
	defer l.books.mu.RUnlock()
	b.next() // want `l.books.mu is locked for reading while it is held for reading, by next`
}

// Nothing says which of an Archive's catalogues a cursor is in.
type Archive struct{ old, recent *catalogue }

func (a *Archive) Browse(find func(int) *bookmark) {
	b := find(0)
	a.old.mu.RLock()
	defer a.old.mu.RUnlock()
	b.next()
}
