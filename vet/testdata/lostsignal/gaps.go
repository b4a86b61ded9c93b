package lostsignal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// An Oven's bell has no room for a ring that comes early. Its buzzer has.
type Oven struct {
	mu           sync.Mutex
	loaves       int
	bell, buzzer chan struct{}
}

func NewOven() *Oven { return &Oven{bell: make(chan struct{}), buzzer: make(chan struct{}, 1)} }

func (o *Oven) Bake() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.loaves++
	select {
	case o.bell <- struct{}{}: // want `this send is dropped if the waiter has unlocked`
	default:
	}
	select {
	case o.buzzer <- struct{}{}:
	default:
	}
}

func (o *Oven) Fetch(ctx context.Context) {
	o.mu.Lock()
	for o.loaves == 0 {
		o.mu.Unlock()
		select {
		case <-o.bell:
		case <-ctx.Done():
			return
		}
		o.mu.Lock()
	}
	for o.loaves == 1 {
		o.mu.Unlock()
		<-o.buzzer
		o.mu.Lock()
	}
	o.mu.Unlock()
}

type Dock struct {
	mu    sync.Mutex
	cond  *sync.Cond
	boats atomic.Int32
}

func (d *Dock) Sail() { d.mu.Lock(); d.boats.Add(-1); d.cond.Broadcast(); d.mu.Unlock() }

func (d *Dock) Cancellable(ctx context.Context) {
	go func() {
		<-ctx.Done()
		d.cond.Broadcast() // want `the end of a context is signalled without the lock`
	}()
	context.AfterFunc(ctx, func() {
		d.cond.Broadcast() // want `the end of a context is signalled without the lock`
	})
	context.AfterFunc(ctx, func() { d.mu.Lock(); d.cond.Broadcast(); d.mu.Unlock() })
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.boats.Load() > 0 && ctx.Err() == nil {
		d.cond.Wait()
	}
}

// The waiter's condition is in a local variable.
func Ration(jobs []func()) {
	var mu sync.Mutex
	var running atomic.Int32
	room := sync.NewCond(&mu)
	for _, job := range jobs {
		mu.Lock()
		for running.Load() > 3 {
			room.Wait()
		}
		running.Add(1)
		mu.Unlock()
		go func() {
			job()
			running.Add(-1)
			room.Signal() // want `running is changed without the lock`
		}()
	}
}

// A Sluice has a Cond for each side, and both sides wait for it to be shut.
type Sluice struct {
	mu              sync.Mutex
	inflow, outflow *sync.Cond
	shut            bool
}

func (s *Sluice) Fill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.shut {
		s.inflow.Wait()
	}
}

func (s *Sluice) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.shut {
		s.outflow.Wait()
	}
}

func (s *Sluice) ShutOneSide() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shut = true // want `wake the waiters of outflow`
	s.inflow.Broadcast()
}

func (s *Sluice) ShutBothSides() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shut = true
	s.inflow.Broadcast()
	s.outflow.Broadcast()
}

// A Lift's waiters are woken every second anyway.
type Lift struct {
	mu      sync.Mutex
	cond    *sync.Cond
	arrived bool
}

func (l *Lift) Arrive() { l.mu.Lock(); l.arrived = true; l.mu.Unlock() }

func (l *Lift) Chime() {
	for {
		time.Sleep(time.Second)
		l.cond.Broadcast()
	}
}

func (l *Lift) Ride() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.arrived {
		l.cond.Wait()
	}
}

// Taking a Cloakroom's peg frees nobody, since it only moves a waiter from one Wait to the other.
type Cloakroom struct {
	mu   sync.Mutex
	cond *sync.Cond
	pegs map[int]bool
}

func (c *Cloakroom) Hang(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if c.pegs[n] {
			c.cond.Wait()
		} else if len(c.pegs) > 9 {
			c.cond.Wait()
		} else {
			c.pegs[n] = true
			return
		}
	}
}
