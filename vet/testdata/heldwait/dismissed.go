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
	t.mu.Lock()
	t.parked = true
	t.mu.Unlock()
	t.park()
	t.mu.Lock()
	t.riders = nil
	t.mu.Unlock()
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
