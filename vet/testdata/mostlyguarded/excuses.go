package mostlyguarded

import "sync"

// Nothing in this file is a finding.

// Form's lock covers its text only by chance, in the literals of one function.
type Form struct {
	mu   sync.Mutex
	text string
}

func (f *Form) Key(erase bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	add := func() { f.text += "a" }
	cut := func() { f.text = f.text[1:] }
	add()
	if erase {
		cut()
	}
}

func (f *Form) Text() string { return f.text }
func (f *Form) Width() int   { return len(f.text) }

// A Device's write hold shuts out every user of its Ring.
type Device struct {
	mu   sync.RWMutex
	ring *Ring
}

type Ring struct {
	mu   sync.Mutex
	next int
}

func (r *Ring) pop()    { r.mu.Lock(); r.next++; r.mu.Unlock() }
func (r *Ring) Rewind() { r.next-- }

func (d *Device) Drain() { d.mu.RLock(); d.ring.pop(); d.mu.RUnlock() }
func (d *Device) Reset() { d.mu.Lock(); d.ring.Rewind(); d.mu.Unlock() }

// Entry has fields that keep their values while it is in use.
type Entry struct {
	mu     sync.Mutex
	value  any
	size   int
	mount  *int
	owner  *Device
	client bool
}

func (e *Entry) SetClient(client bool) { e.client = client }

func (e *Entry) Fill(load func() (any, int)) {
	for e.Describe() == nil {
		e.mu.Lock()
		if e.value == nil {
			e.value, e.size = load()
		}
		e.mu.Unlock()
	}
}

func (e *Entry) Describe() []any {
	e.mu.Lock()
	defer e.mu.Unlock()
	return []any{e.size, e.mount, e.owner, e.client}
}

func (e *Entry) Unmount() { e.mu.Lock(); e.mount = nil; e.mu.Unlock() }

func (d *Device) Adopt(e *Entry)   { e.mu.Lock(); e.owner = d; e.mu.Unlock() }
func (d *Device) Readopt(e *Entry) { e.mu.Lock(); e.owner = d; e.mu.Unlock() }

func (e *Entry) Size() int      { return e.size }
func (e *Entry) Mount() *int    { return e.mount }
func (e *Entry) Owner() *Device { return e.owner }

// Journal's writers take turns by a token, as well as by its lock.
type Journal struct {
	mu    sync.Mutex
	turn  chan struct{}
	pages int
}

func (j *Journal) Append() {
	j.turn <- struct{}{}
	j.mu.Lock()
	j.pages++
	j.mu.Unlock()
	<-j.turn
}

func (j *Journal) Pages() int { j.mu.Lock(); defer j.mu.Unlock(); return j.pages }

func (j *Journal) Begin() int {
	j.turn <- struct{}{}
	return j.pages
}

// Shelf is used bare only where a name says that nobody else has it.
type Shelf struct {
	mu    sync.Mutex
	books []string
}

func (s *Shelf) Put(book string) { s.mu.Lock(); s.books = append(s.books, book); s.mu.Unlock() }
func (s *Shelf) Take()           { s.mu.Lock(); s.books = s.books[1:]; s.mu.Unlock() }
func (s *Shelf) Drop()           { s.mu.Lock(); s.books = s.books[2:]; s.mu.Unlock() }

func (s *Shelf) Collapse()         { s.emptyWithoutLock() }
func (s *Shelf) emptyWithoutLock() { s.books = s.books[:0] }

func restoreShelf(s *Shelf) { s.books = append(s.books, "saved") }
func Reopen(s *Shelf)       { restoreShelf(s) }

func buildShelf(from func() *Shelf) *Shelf { return from() }

func Stock(from func() *Shelf) *Shelf {
	s := buildShelf(from)
	s.books = append(s.books, "first")
	return s
}

type Prober interface {
	// SetLabel must be called before Probe.
	SetLabel(string)
}

// Pinger's setter locks, but its interface keeps it for set-up.
type Pinger struct {
	mu    sync.Mutex
	label string
}

func (p *Pinger) SetLabel(label string) { p.mu.Lock(); p.label = label; p.mu.Unlock() }
func (p *Pinger) Probe() string         { return p.label }

// Hub's table is used bare by helpers, and once its workers have ended.
type Hub struct {
	mu    sync.Mutex
	busy  sync.WaitGroup
	peers map[int]bool
}

func (h *Hub) Join(n int)  { h.mu.Lock(); h.peers[n] = true; h.prune(); h.mu.Unlock() }
func (h *Hub) Leave(n int) { h.mu.Lock(); delete(h.peers, n); h.mu.Unlock() }
func (h *Hub) Kick()       { h.mu.Lock(); delete(h.peers, 1); h.mu.Unlock() }
func (h *Hub) prune()      { delete(h.peers, 0) }

func (h *Hub) Wipe()         { h.unlockedWipe() }
func (h *Hub) unlockedWipe() { clear(h.peers) }

func (h *Hub) Launch() { go h.work() }

func (h *Hub) work() {
	h.busy.Wait()
	println(len(h.peers))
}

// Cursor's offset is written only on behalf of commit, which its callers keep to one at a time.
type Cursor struct {
	mu     sync.Mutex
	offset int
}

func (c *Cursor) Offset() int { c.mu.Lock(); defer c.mu.Unlock(); return c.offset }
func (c *Cursor) advance()    { c.mu.Lock(); c.offset++; c.mu.Unlock() }
func (c *Cursor) commit() int { c.advance(); return c.offset }
func (c *Cursor) Save() int   { return c.commit() }
func (c *Cursor) Sync() int   { return c.commit() }

// Batch is filled by way of a helper, which anyone can reach.
type Batch struct {
	mu    sync.Mutex
	nodes []int
}

func (b *Batch) add(n int) { b.mu.Lock(); b.nodes = append(b.nodes, n); b.mu.Unlock() }
func (b *Batch) Fill()     { b.add(1) }
func (b *Batch) Len() int  { return len(b.nodes) } // want `b.nodes is read without b.mu`

// Members leaves locking to its callers.
type Members struct {
	sync.Mutex
	names []string
}

func Enrol(m *Members)      { m.Lock(); m.names = append(m.names, "new"); m.Unlock() }
func (m *Members) Len() int { return len(m.names) }

// Desk's papers are used bare by a painter, by a helper with a borrowed hold, and where a comment allows it.
type Desk struct {
	mu     sync.Mutex
	lent   chan bool
	papers []int
}

func (d *Desk) Put()   { d.mu.Lock(); d.papers = append(d.papers, 1); d.mu.Unlock() }
func (d *Desk) Shred() { d.mu.Lock(); d.papers = d.papers[1:]; d.mu.Unlock() }
func (d *Desk) Burn()  { d.mu.Lock(); d.papers = d.papers[2:]; d.mu.Unlock() }

func (d *Desk) painter() func() int { return func() int { return len(d.papers) } }

func (d *Desk) count() int  { return len(d.papers) }
func (d *Desk) Borrow() int { <-d.lent; return d.count() }

func (d *Desk) Archive() int {
	// There is no need to protect the papers, which are final by now.
	return len(d.papers)
}

// Wire's window is used before the connection is in use. Its sink is used under a lock that its writer doesn't take.
type Wire struct {
	mu, writing sync.Mutex
	sink        func()
	window      int
}

func (w *Wire) OnWrite(sink func()) { w.mu.Lock(); w.sink = sink; w.mu.Unlock() }
func (w *Wire) Write()              { w.writing.Lock(); w.sink(); w.writing.Unlock() } // want `w.sink is read without w.mu`
func (w *Wire) Consume()            { w.mu.Lock(); w.window--; w.mu.Unlock() }
func (w *Wire) Accept() int         { return w.window }

// A Ledger has a method that is only for when nothing else runs.
type Ledger struct {
	mu   sync.Mutex
	rows map[int]int
}

func (l *Ledger) Book(n int) { l.mu.Lock(); l.rows[n]++; l.mu.Unlock() }

// Rows must not be called concurrent with Book.
func (l *Ledger) Rows() int { return len(l.rows) }

// An option locks from habit, though only the constructor runs it.
type Retrier struct {
	mu    sync.Mutex
	tries int
}

func WithTries(n int) func(*Retrier) {
	return func(r *Retrier) {
		r.mu.Lock()
		r.tries = n
		r.mu.Unlock()
	}
}

func (r *Retrier) Tries() int { return r.tries }
