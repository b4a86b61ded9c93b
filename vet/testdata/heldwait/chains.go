package heldwait

import (
	"io"
	"net"
	"sync"
	"time"
)

type Spool struct {
	mu     sync.Mutex
	queue  chan int
	sized  chan int
	Public chan int
	quit   chan struct{}
	n      int
}

func NewSpool() *Spool {
	s := &Spool{queue: make(chan int, 8), sized: make(chan int, 8), Public: make(chan int), quit: make(chan struct{})}
	go s.drain()
	return s
}

func (s *Spool) count() { s.mu.Lock(); s.n++; s.mu.Unlock() }

func (s *Spool) drain() {
	for {
		select {
		case <-s.queue:
		case <-s.sized:
		case <-s.Public:
		}
		s.count()
	}
}

func (s *Spool) Close() { close(s.quit) }

func (s *Spool) Put() {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.queue <- 2: // want `s.mu is held during the send on s.queue`
	case <-s.quit:
	}
	select {
	case s.queue <- 3:
	case <-time.After(time.Second):
	}
	select {
	case s.queue <- 4:
	default:
	}
	if len(s.sized) < cap(s.sized) {
		s.sized <- 1
	}
	s.Public <- 1 // want `s.mu is held during the send on s.Public`
	s.queue <- 1  // It has the same cause as the first.
}

type Ship struct {
	mu   sync.Mutex
	hold *hold
}

type hold struct {
	ship  *Ship
	empty chan struct{}
}

func Launch() *Ship {
	s := &Ship{}
	s.hold = &hold{ship: s, empty: make(chan struct{})}
	go s.hold.unload()
	return s
}

func (h *hold) announce() { close(h.empty) }

func (h *hold) unload() {
	h.ship.mu.Lock()
	h.ship.mu.Unlock()
	h.announce()
}

func (s *Ship) Dock() {
	s.mu.Lock()
	defer s.mu.Unlock()
	<-s.hold.empty // want `s.mu is held during the receive from s.hold.empty`
}

func TwoBehind(mu *sync.Mutex) {
	var wg sync.WaitGroup
	relay := make(chan int)
	wg.Go(func() { relay <- 1 })
	go func() {
		for range relay {
			mu.Lock()
			mu.Unlock()
		}
	}()
	mu.Lock()
	defer mu.Unlock()
	wg.Wait() // want `mu is held during wg.Wait`
}

func LocksOnlyAtTheStart(mu *sync.Mutex) {
	work := make(chan int)
	go func() {
		mu.Lock()
		mu.Unlock()
		for range work {
		}
	}()
	mu.Lock()
	defer mu.Unlock()
	work <- 1
}

type Crew struct {
	mu sync.Mutex
	wg sync.WaitGroup
}

func (c *Crew) spawn(f func()) {
	c.wg.Add(1)
	go func() {
		defer c.wg.Done()
		f()
	}()
}

func (c *Crew) row() { c.mu.Lock(); c.mu.Unlock() }

func (c *Crew) Start() { c.spawn(c.row) }

func (c *Crew) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wg.Wait() // want `c.mu is held during c.wg.Wait`
}

type Calls struct {
	mu     sync.Mutex
	active sync.WaitGroup
}

// Call is counted only once it has had the lock.
func (c *Calls) Call() {
	c.mu.Lock()
	c.active.Add(1)
	c.mu.Unlock()
	defer c.active.Done()
}

func (c *Calls) Drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active.Wait()
}

type Nested struct {
	outer, inner sync.Mutex
	changed      *sync.Cond
	ready        bool
}

func NewNested() *Nested {
	n := &Nested{}
	n.changed = sync.NewCond(&n.inner)
	return n
}

func (n *Nested) await() {
	n.changed.L.Lock()
	defer n.changed.L.Unlock()
	for !n.ready {
		n.changed.Wait()
	}
}

func (n *Nested) Alone() { n.await() }

func (n *Nested) Inside() {
	n.outer.Lock()
	defer n.outer.Unlock()
	n.await() // want `n.outer is held during await -> n.changed.Wait`
}

func (n *Nested) Set() {
	n.outer.Lock()
	defer n.outer.Unlock()
	n.inner.Lock()
	defer n.inner.Unlock()
	n.ready = true
	n.changed.Broadcast()
}

type Line struct {
	mu          sync.Mutex
	late, early net.Conn
}

func (l *Line) Fill(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = io.ReadFull(l.late, p)
	_, _ = l.early.Read(p)
}

func (l *Line) Close() {
	l.mu.Lock() // want `l.mu is needed before the connection is closed, but is held during io.ReadFull`
	defer l.mu.Unlock()
	l.late.Close()
}

func (l *Line) CloseEarly() {
	l.early.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
}

type Door struct {
	mu   sync.Mutex
	open bool
}

func (d *Door) Open() { d.mu.Lock(); d.open = true; d.mu.Unlock() }

func (d *Door) Knock() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.open {
		time.Sleep(time.Second) // want `d.mu is held while this loop waits for d.open`
	}
	for !d.open {
		d.mu.Unlock()
		time.Sleep(time.Second)
		d.mu.Lock()
	}
}

// A Journal's callers each send a request under a read hold, and wait for its reply.
type Journal struct {
	mu             sync.RWMutex
	put, stored    chan int
	empty, emptied chan int
}

func NewJournal() *Journal {
	s := &Journal{put: make(chan int), stored: make(chan int), empty: make(chan int), emptied: make(chan int)}
	go s.loop()
	return s
}

func (s *Journal) loop() {
	for {
		select {
		case n := <-s.put:
			s.stored <- n
		case n := <-s.empty:
			s.emptied <- n
		}
	}
}

func (s *Journal) Put() int   { s.mu.RLock(); defer s.mu.RUnlock(); s.put <- 1; return <-s.stored }
func (s *Journal) Empty() int { s.mu.RLock(); defer s.mu.RUnlock(); s.empty <- 1; return <-s.emptied }
func (s *Journal) Pause()     { s.mu.Lock(); s.mu.Unlock() }

// A Rover's Calibrate locks again before it waits, which is relock's to report.
type Rover struct {
	mu      sync.Mutex
	packets chan int
}

func NewRover() *Rover {
	r := &Rover{packets: make(chan int)}
	go func() {
		for range r.packets {
			r.mu.Lock()
			r.mu.Unlock()
		}
	}()
	return r
}

func (r *Rover) send()      { r.mu.Lock(); r.mu.Unlock(); r.packets <- 1 }
func (r *Rover) Calibrate() { r.mu.Lock(); r.send(); r.mu.Unlock() }
