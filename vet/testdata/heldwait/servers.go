package heldwait

import "sync"

// A Clerk's queue carries functions, one of which needs the lock.
type Clerk struct {
	mu    sync.Mutex
	tasks chan func()
}

func NewClerk() *Clerk {
	c := &Clerk{tasks: make(chan func(), 32)}
	go func() {
		for task := range c.tasks {
			task()
		}
	}()
	return c
}

func (c *Clerk) File() { c.tasks <- func() { c.mu.Lock(); c.mu.Unlock() } }

func (c *Clerk) Stamp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tasks <- func() {} // want `c.mu is held during the send on c.tasks`
}

// A Porter's one goroutine receives in two places, and needs the lock only between those of the loop.
type Porter struct {
	mu   sync.Mutex
	bags chan int
}

func NewPorter() *Porter {
	p := &Porter{bags: make(chan int)}
	go p.carry()
	return p
}

func (p *Porter) next() int { return <-p.bags }

func (p *Porter) carry() {
	for bag := p.next(); bag > 0; bag = p.next() {
		p.mu.Lock()
		p.mu.Unlock()
	}
}

func (p *Porter) Hand(bag int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bags <- bag // want `p.mu is held during the send on p.bags`
}

// A Station reads its aerial's channel through an interface and an exported getter.
type Source interface {
	Signals() <-chan int
	Stop()
}

type Aerial struct {
	signals chan int
	busy    sync.WaitGroup
}

func (a *Aerial) Signals() <-chan int { return a.signals }
func (a *Aerial) Stop()               { a.busy.Wait() }

func NewAerial() *Aerial {
	a := &Aerial{signals: make(chan int)}
	a.busy.Go(func() { a.signals <- 1 })
	return a
}

type Station struct {
	mu     sync.Mutex
	source Source
}

func (s *Station) Tune() {
	go func() {
		for range s.source.Signals() {
			s.mu.Lock()
			s.mu.Unlock()
		}
	}()
}

func (s *Station) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.source.Stop() // want `s.mu is held during Stop -> a.busy.Wait`
}

// An Inlet's Close is meant to end a delivery that nobody reads, but needs the lock first.
type Inlet struct {
	mu      sync.RWMutex
	packets chan int
}

func NewInlet() *Inlet     { return &Inlet{packets: make(chan int)} }
func (i *Inlet) Read() int { return <-i.packets }
func (i *Inlet) Close()    { i.mu.Lock(); close(i.packets); i.mu.Unlock() }

func (i *Inlet) Deliver(n int) {
	i.mu.RLock()
	defer i.mu.RUnlock()
	i.packets <- n // want `i.mu is held during the send on i.packets`
}

// A Drain's own goroutine goes on receiving until the close.
type Drain struct {
	mu      sync.RWMutex
	packets chan int
}

func NewDrain() *Drain {
	d := &Drain{packets: make(chan int)}
	go func() {
		for range d.packets {
		}
	}()
	return d
}

func (d *Drain) Deliver(n int) { d.mu.RLock(); d.packets <- n; d.mu.RUnlock() }
func (d *Drain) Close()        { d.mu.Lock(); close(d.packets); d.mu.Unlock() }

// A Cloakroom's places are given back only under its lock, one by one or all together.
type Cloakroom struct {
	mu     sync.Mutex
	places chan bool
	coats  []int
}

func (c *Cloakroom) release() { c.places <- true }
func (c *Cloakroom) Return()  { c.mu.Lock(); c.release(); c.mu.Unlock() }

func (c *Cloakroom) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for range c.coats {
		c.release()
	}
}

func (c *Cloakroom) Hang() {
	c.mu.Lock()
	defer c.mu.Unlock()
	<-c.places // want `c.mu is held during the receive from c.places`
}

// Each of a Caller's replies has a channel with room for it.
type Caller struct {
	mu      sync.Mutex
	pending map[int]chan int
}

func (c *Caller) Reply(id int) { c.mu.Lock(); reply := c.pending[id]; reply <- id; c.mu.Unlock() }

func (c *Caller) Start() {
	go func() {
		for id := 0; ; id++ {
			reply := make(chan int, 1)
			c.mu.Lock()
			c.pending[id] = reply
			c.mu.Unlock()
			<-reply
			c.mu.Lock()
			delete(c.pending, id)
			c.mu.Unlock()
		}
	}()
}
