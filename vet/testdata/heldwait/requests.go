package heldwait

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A Bakery's customer withdraws its order after a time, or when the shop shuts.
type Bakery struct {
	mu                   sync.Mutex
	loaves, cakes, rolls map[int]chan int
	buns                 map[int]chan int
	tarts                sync.Map
	shut                 chan struct{}
}

func (b *Bakery) Shut() { close(b.shut) }

func (b *Bakery) Loaf(ctx context.Context, n int) {
	ready := make(chan int)
	b.mu.Lock()
	b.loaves[n] = ready
	b.mu.Unlock()
	defer func() { b.mu.Lock(); delete(b.loaves, n); b.mu.Unlock() }()
	select {
	case <-ready:
	case <-ctx.Done():
	}
}

func (b *Bakery) Cake(n int) {
	ready := make(chan int)
	b.mu.Lock()
	b.cakes[n] = ready
	b.mu.Unlock()
	select {
	case <-ready:
	case <-b.shut:
		b.mu.Lock()
		delete(b.cakes, n)
		b.mu.Unlock()
	}
}

func (b *Bakery) collect(ready chan int) {
	select {
	case <-ready:
	case <-b.shut:
	}
}

func (b *Bakery) Roll(n int) {
	ready := make(chan int)
	b.mu.Lock()
	b.rolls[n] = ready
	b.mu.Unlock()
	b.collect(ready)
	b.mu.Lock()
	delete(b.rolls, n)
	b.mu.Unlock()
}

// Bun's channel has room, so its baker never waits.
func (b *Bakery) Bun(ctx context.Context, n int) {
	ready := make(chan int, 1)
	b.mu.Lock()
	b.buns[n] = ready
	b.mu.Unlock()
	defer func() { b.mu.Lock(); delete(b.buns, n); b.mu.Unlock() }()
	select {
	case <-ready:
	case <-ctx.Done():
	}
}

// Tart never comes back for the lock, but its baker is stuck all the same.
func (b *Bakery) Tart(n int) {
	ready := make(chan string)
	b.tarts.Store(n, ready)
	select {
	case <-ready:
	case <-time.After(time.Second):
	}
}

func (b *Bakery) Bake(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.loaves[n] <- 1 // want `b.mu is held during the send on b.loaves\[n\], but`
	b.cakes[n] <- 1  // want `b.mu is held during the send on b.cakes\[n\], but`
	b.rolls[n] <- 1  // want `b.mu is held during the send on b.rolls\[n\], but`
	b.buns[n] <- 1
	ready, _ := b.tarts.Load(n)
	ready.(chan string) <- "" // want `which never ends if the receiver has given up`
}

// A Lookout takes one cry, and then locks to say so. A second can come in between, unless the first has left a mark.
type Lookout struct {
	mu          sync.Mutex
	cry, signal chan error
	down, told  bool
}

func NewLookout() *Lookout { return &Lookout{cry: make(chan error), signal: make(chan error)} }
func (l *Lookout) stand()  { l.mu.Lock(); l.down = true; l.mu.Unlock() }
func (l *Lookout) Watch()  { <-l.cry; l.stand() }
func (l *Lookout) Heed()   { <-l.signal; l.stand() }

func (l *Lookout) Cry() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		l.cry <- errors.ErrUnsupported // want `l.mu is held during the send on l.cry`
	}
}

func (l *Lookout) Signal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.told {
		l.told = true
		l.signal <- errors.ErrUnsupported
	}
}

// A Modem's answer can never come in time. Its echo is only delayed now and then.
type Modem struct {
	mu           sync.Mutex
	answer, echo chan int
	hungUp       chan struct{}
}

func NewModem(line func() int) *Modem {
	m := &Modem{answer: make(chan int, 1), echo: make(chan int, 1), hungUp: make(chan struct{})}
	go func() {
		for {
			m.mu.Lock()
			m.mu.Unlock()
			m.answer <- line()
		}
	}()
	go func() {
		for {
			if line() == 0 {
				m.mu.Lock()
				m.mu.Unlock()
			}
			m.echo <- line()
		}
	}()
	return m
}

func (m *Modem) Close() { m.mu.Lock(); close(m.hungUp); m.mu.Unlock() }

func (m *Modem) Ask(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.answer: // want `m.mu is held during the receive from m.answer`
	case <-ctx.Done():
	}
	select {
	case <-m.echo:
	case <-ctx.Done():
	}
	select {
	case <-m.hungUp:
	case <-time.After(time.Second):
	}
}

// A Herald keeps its listeners' channels as keys.
type Herald struct {
	mu        sync.Mutex
	listeners map[chan string]bool
}

func (h *Herald) join() chan string {
	news := make(chan string, 16)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listeners[news] = true
	return news
}

func (h *Herald) part(news chan string) { h.mu.Lock(); delete(h.listeners, news); h.mu.Unlock() }

func (h *Herald) Serve(tell func(string) error) {
	news := h.join()
	defer h.part(news)
	for item := range news {
		if tell(item) != nil {
			return
		}
	}
}

func (h *Herald) Proclaim() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for news := range h.listeners {
		news <- "" // want `h.mu is held during the send on news`
	}
}

// A Scribe's loop fails in a helper, and the helper's caller then locks.
type Scribe struct {
	mu    sync.Mutex
	lines chan string
}

func NewScribe(write func(string) error) *Scribe {
	s := &Scribe{lines: make(chan string, 8)}
	go func() {
		if s.copy(write) != nil {
			s.mu.Lock()
			s.mu.Unlock()
		}
	}()
	return s
}

func (s *Scribe) copy(write func(string) error) error {
	for line := range s.lines {
		if err := write(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scribe) Dictate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines <- "" // want `s.mu is held during the send on s.lines`
}

// A Bellhop has three bells with room for one ring. Only the first can be rung again before it is heard.
type Bellhop struct {
	mu                sync.Mutex
	full, first, once chan bool
	bags              int
	rung              atomic.Bool
}

func NewBellhop() *Bellhop {
	b := &Bellhop{full: make(chan bool, 1), first: make(chan bool, 1), once: make(chan bool, 1)}
	go func() {
		for {
			select {
			case <-b.full:
			case <-b.first:
			case <-b.once:
			}
			b.mu.Lock()
			b.bags = 0
			b.mu.Unlock()
		}
	}()
	return b
}

func (b *Bellhop) Ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.rung.Swap(true) {
		b.once <- true
	}
}

func (b *Bellhop) Load() {
	b.mu.Lock()
	defer b.mu.Unlock()
	idle := b.bags == 0
	b.bags++
	if idle {
		b.first <- true
	}
	if b.bags > 10 {
		b.full <- true // want `b.mu is held during the send on b.full`
	}
}

// A Wardrobe keeps its tickets in maps of maps, which start out as empty literals.
type Wardrobe struct {
	mu      sync.Mutex
	tickets map[string]map[int]chan string
}

func NewWardrobe() *Wardrobe {
	return &Wardrobe{tickets: map[string]map[int]chan string{"coats": {}}}
}

func (c *Wardrobe) Hand(rail string, n int, coat string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ticket, ok := c.tickets[rail][n]; ok {
		ticket <- coat // want `c.mu is held during the send on ticket`
	}
}

func (c *Wardrobe) Claim(ctx context.Context, rail string, n int) string {
	ticket := make(chan string)
	c.mu.Lock()
	c.tickets[rail][n] = ticket
	c.mu.Unlock()
	defer func() { c.mu.Lock(); delete(c.tickets[rail], n); c.mu.Unlock() }()
	select {
	case coat := <-ticket:
		return coat
	case <-ctx.Done():
		return ""
	}
}
