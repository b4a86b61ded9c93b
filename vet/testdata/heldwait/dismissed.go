package heldwait

import (
	"context"
	"sync"
)

// A Hovercraft's Dock stops the receiver while a sender may have the lock.
type Hovercraft struct {
	mu     sync.Mutex
	cars   chan int
	docked chan struct{}
	trips  int
}

func NewHovercraft() *Hovercraft {
	f := &Hovercraft{cars: make(chan int), docked: make(chan struct{})}
	go f.sail()
	return f
}

func (f *Hovercraft) sail() {
	for {
		select {
		case <-f.cars:
		case <-f.docked:
			return
		}
	}
}

func (f *Hovercraft) Dock() {
	close(f.docked)
	f.mu.Lock()
	f.trips++
	f.mu.Unlock()
}

func (f *Hovercraft) Board(car int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cars <- car // want `f.mu is held during the send on f.cars, but other code stops the receiver and then needs that lock`
}

// A Tram turns senders away under the lock before it stops the receiver.
type Tram struct {
	mu     sync.Mutex
	riders chan int
	ctx    context.Context
	park   context.CancelFunc
	parked bool
}

func NewTram() *Tram {
	t := &Tram{riders: make(chan int)}
	t.ctx, t.park = context.WithCancel(context.Background())
	go t.roll()
	return t
}

func (t *Tram) roll() {
	for {
		select {
		case <-t.riders:
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *Tram) Park() {
	defer func() { t.mu.Lock(); t.riders = nil; t.mu.Unlock() }()
	t.mu.Lock()
	t.parked = true
	t.mu.Unlock()
	t.park()
}

func (t *Tram) Board(rider int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.parked {
		t.riders <- rider
	}
}

// A Barge has a second receiver, which nothing stops.
type Barge struct {
	mu     sync.Mutex
	crates chan int
	moored chan struct{}
}

func NewBarge() *Barge {
	b := &Barge{crates: make(chan int), moored: make(chan struct{})}
	go b.tow()
	go b.unload()
	return b
}

func (b *Barge) tow() {
	for {
		select {
		case <-b.crates:
		case <-b.moored:
			return
		}
	}
}

func (b *Barge) unload() {
	for range b.crates {
	}
}

func (b *Barge) Moor()          { close(b.moored); b.mu.Lock(); b.mu.Unlock() }
func (b *Barge) Stow(crate int) { b.mu.Lock(); b.crates <- crate; b.mu.Unlock() }

// A Gondola's senders are turned away by the caller of its stop.
type Gondola struct {
	mu      sync.Mutex
	riders  chan int
	done    chan struct{}
	senders sync.WaitGroup
	parked  bool
}

func NewGondola() *Gondola {
	g := &Gondola{riders: make(chan int), done: make(chan struct{})}
	go func() {
		for {
			select {
			case <-g.riders:
			case <-g.done:
				return
			}
		}
	}()
	return g
}

func (g *Gondola) Board(rider int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.parked {
		g.riders <- rider
	}
}

func (g *Gondola) mark() { g.mu.Lock(); g.parked = true; g.mu.Unlock() }
func (g *Gondola) Park() { g.mu.Lock(); g.parked = true; g.mu.Unlock(); g.stop() }
func (g *Gondola) stop() { close(g.done); g.mark() }

// A Rickshaw waits for its senders before it stops the receiver.
type Rickshaw struct {
	mu      sync.Mutex
	riders  chan int
	done    chan struct{}
	senders sync.WaitGroup
	parked  bool
}

func NewRickshaw() *Rickshaw {
	r := &Rickshaw{riders: make(chan int), done: make(chan struct{})}
	go func() {
		for {
			select {
			case <-r.riders:
			case <-r.done:
				return
			}
		}
	}()
	return r
}

func (r *Rickshaw) Board(rider int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.parked {
		r.riders <- rider
	}
}

func (r *Rickshaw) mark() { r.mu.Lock(); r.parked = true; r.mu.Unlock() }
func (r *Rickshaw) Park() { r.senders.Wait(); close(r.done); r.mark() }
