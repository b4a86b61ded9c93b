package heldwait

import (
	"context"
	"io"
	"sync"
)

// A Wire's writer gives up after an error, and needs the lock to say so.
type Wire struct {
	mu     sync.Mutex
	frames chan []byte
	broken bool
}

func NewWire(w io.Writer) *Wire {
	c := &Wire{frames: make(chan []byte)}
	go func() {
		for frame := range c.frames {
			if _, err := w.Write(frame); err != nil {
				c.mu.Lock()
				c.broken = true
				c.mu.Unlock()
				return
			}
		}
	}()
	return c
}

func (c *Wire) Send(frame []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.broken {
		c.frames <- frame // want `c.mu is held during the send on c.frames`
	}
}

// A Cable's writer tells the senders before it takes the lock.
type Cable struct {
	mu     sync.Mutex
	frames chan []byte
	cut    chan struct{}
}

func NewCable(w io.Writer) *Cable {
	c := &Cable{frames: make(chan []byte), cut: make(chan struct{})}
	go func() {
		for frame := range c.frames {
			if _, err := w.Write(frame); err != nil {
				c.fail()
				return
			}
		}
	}()
	return c
}

func (c *Cable) fail() { close(c.cut); c.mu.Lock(); c.mu.Unlock() }

func (c *Cable) Send(frame []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.frames <- frame:
	case <-c.cut:
	}
}

// A Tap's goroutine ends with a context that the senders know nothing of.
type Tap struct {
	mu    sync.Mutex
	drops chan int
	dry   bool
}

func NewTap(ctx context.Context) *Tap {
	t := &Tap{drops: make(chan int)}
	go t.drip(ctx)
	return t
}

func (t *Tap) drip(ctx context.Context) {
	defer func() { t.mu.Lock(); t.dry = true; t.mu.Unlock() }()
	for {
		select {
		case <-t.drops:
		case <-ctx.Done():
			return
		}
	}
}

func (t *Tap) Pour() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.dry {
		t.drops <- 1 // want `t.mu is held during the send on t.drops`
	}
}

// A Valve's goroutine leaves only when it is told to, and by then nobody sends.
type Valve struct {
	mu    sync.Mutex
	drops chan int
	quit  chan struct{}
	shut  bool
}

func NewValve() *Valve {
	v := &Valve{drops: make(chan int), quit: make(chan struct{})}
	go v.drip()
	return v
}

func (v *Valve) drip() {
	defer func() { v.mu.Lock(); v.mu.Unlock() }()
	for open := true; ; {
		select {
		case _, open = <-v.drops:
			if !open {
				return
			}
		case <-v.quit:
			return
		}
	}
}

func (v *Valve) Shut() { v.mu.Lock(); v.shut = true; v.mu.Unlock(); close(v.quit) }

func (v *Valve) Pour() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.shut {
		v.drops <- 1
	}
}
