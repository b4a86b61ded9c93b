package maybeguarded

import (
	"bufio"
	"io"
	"sync"
)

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
func (s *Screen) resize()    { s.width = 80 } // want `s.width is written without s.mu`

// A Shelf has a use that mostlyguarded reports, and its helper's is a part of that finding.
type Shelf struct {
	mu    sync.Mutex
	items []string
}

func (s *Shelf) Add(item string) { s.mu.Lock(); s.items = append(s.items, item); s.mu.Unlock() }
func (s *Shelf) Top() string     { s.mu.Lock(); defer s.mu.Unlock(); return s.items[0] }
func (s *Shelf) Len() int        { return len(s.items) }
func (s *Shelf) Empty() bool     { return s.count() == 0 }
func (s *Shelf) count() int      { return len(s.items) }

// A Crew's leader, which is no map, is read bare only by a helper that is given the Crew.
type Crew struct {
	mu     sync.Mutex
	leader string
}

func (c *Crew) Follow(news chan string) { go c.follow(news) }

func (c *Crew) follow(news chan string) {
	for name := range news {
		c.mu.Lock()
		c.leader = name
		c.mu.Unlock()
	}
}

func (c *Crew) Leads(name string) bool { c.mu.Lock(); defer c.mu.Unlock(); return c.leader == name }
func (c *Crew) Greet()                 { println(title(c)) }
func title(c *Crew) string             { return c.leader } // want `c.leader is read without c.mu`

// A Port's interface and channel may be set only before it is in use.
type Port struct {
	mu   sync.Mutex
	out  io.Writer
	done chan bool
}

func (p *Port) SetOut(out io.Writer)   { p.mu.Lock(); p.out = out; p.mu.Unlock() }
func (p *Port) SetDone(done chan bool) { p.mu.Lock(); p.done = done; p.mu.Unlock() }
func (p *Port) Out() io.Writer         { return p.out }  // want `p.out is read without p.mu`
func (p *Port) Done() chan bool        { return p.done } // want `p.done is read without p.mu`

// A Scanner may have one user, whose read hold is for the sake of something else.
type Scanner struct {
	mu sync.RWMutex
	in *bufio.Reader
}

func (s *Scanner) Swap(in *bufio.Reader) { s.mu.Lock(); s.in = in; s.mu.Unlock() }
func (s *Scanner) Skip()                 { s.mu.RLock(); s.in.ReadByte(); s.mu.RUnlock() } // want `s.in is written with only a read hold`
