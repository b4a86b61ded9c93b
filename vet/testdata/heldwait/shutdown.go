package heldwait

import (
	"context"
	"sync"
	"time"
)

// A Gazette's Close is meant to free a publisher whose reader has left, but it waits for the publisher's lock.
type Gazette struct {
	mu     sync.RWMutex
	issues chan int
	closed chan struct{}
}

func (g *Gazette) Issues() <-chan int { return g.issues }
func (g *Gazette) Close()             { g.mu.Lock(); close(g.closed); g.mu.Unlock() }

func (g *Gazette) Publish() {
	g.mu.RLock()
	defer g.mu.RUnlock()
	select {
	case g.issues <- 1:
	case <-g.closed: // want `g.mu is held during the receive from g.closed`
	}
}

func (g *Gazette) PublishBriefly() {
	g.mu.RLock()
	defer g.mu.RUnlock()
	select {
	case g.issues <- 1:
	case <-g.closed:
	case <-time.After(time.Second):
	}
}

// A Beacon shuts down by cancelling a context.
type Beacon struct {
	mu      sync.Mutex
	Flashes chan int
	ctx     context.Context
	cancel  context.CancelFunc
}

func (b *Beacon) Light() { b.ctx, b.cancel = context.WithCancel(context.Background()) }
func (b *Beacon) Douse() { b.mu.Lock(); b.cancel(); b.mu.Unlock() }

func (b *Beacon) Flash() {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.Flashes <- 1:
	case <-b.ctx.Done(): // want `b.mu is held during the receive from b.ctx.Done\(\)`
	}
}

// A Siren cancels before it locks.
type Siren struct {
	mu     sync.Mutex
	Wails  chan int
	ctx    context.Context
	cancel context.CancelFunc
}

func (s *Siren) Arm()  { s.ctx, s.cancel = context.WithCancel(context.Background()) }
func (s *Siren) Hush() { s.cancel(); s.mu.Lock(); s.mu.Unlock() }

func (s *Siren) Wail() {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.Wails <- 1:
	case <-s.ctx.Done():
	}
}

// A Relay's reader stops it after an error, and so waits for itself, or for the Once of another goroutine that waits for it.
type Relay struct {
	stopping sync.Once
	readers  sync.WaitGroup
	read     func() error
}

func (r *Relay) Start() { r.readers.Go(r.readAll) }
func (r *Relay) fail()  { r.Stop() }

func (r *Relay) readAll() {
	for r.read() == nil {
	}
	r.fail()
}

func (r *Relay) Stop() {
	r.stopping.Do(func() {
		r.readers.Wait() // want `r.stopping is held during r.readers.Wait`
	})
}

// A Conveyor's loop keeps the lock that its Close needs.
type Conveyor struct {
	mu    sync.Mutex
	boxes chan int
}

func (c *Conveyor) Load(box int) { c.boxes <- box }
func (c *Conveyor) Close()       { c.mu.Lock(); close(c.boxes); c.mu.Unlock() }

func (c *Conveyor) Start() { go c.roll() }

// Clear drains what it has closed.
func (c *Conveyor) Clear() {
	c.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for range c.boxes {
	}
}

func (c *Conveyor) roll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for box := range c.boxes { // want `c.mu is held during the receive from c.boxes`
		println(box)
	}
}

// A Flume's own goroutine takes every send until the end, so no sender depends on Close.
type Flume struct {
	mu     sync.Mutex
	sacks  chan int
	closed chan struct{}
}

func NewFlume() *Flume {
	f := &Flume{sacks: make(chan int), closed: make(chan struct{})}
	go func() {
		for {
			select {
			case <-f.sacks:
			case <-f.closed:
				return
			}
		}
	}()
	return f
}

func (f *Flume) Close() { f.mu.Lock(); close(f.closed); f.mu.Unlock() }

func (f *Flume) Drop(sack int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case f.sacks <- sack:
	case <-f.closed:
	}
}

// An Aqueduct's goroutine passes each value on, and only Close frees it from a reader who has left.
type Aqueduct struct {
	mu      sync.Mutex
	in, Out chan int
	closed  chan struct{}
}

func NewAqueduct() *Aqueduct {
	a := &Aqueduct{in: make(chan int), Out: make(chan int), closed: make(chan struct{})}
	go func() {
		for {
			select {
			case water := <-a.in:
				select {
				case a.Out <- water:
				case <-a.closed:
					return
				}
			case <-a.closed:
				return
			}
		}
	}()
	return a
}

func (a *Aqueduct) Close() { a.mu.Lock(); close(a.closed); a.mu.Unlock() }

func (a *Aqueduct) Pour(water int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case a.in <- water:
	case <-a.closed: // want `a.mu is held during the receive from a.closed`
	}
}
