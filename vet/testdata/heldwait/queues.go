package heldwait

import "sync"

// A Sorter's queue fills, even though only some calls send to it.
type Sorter struct {
	mu      sync.Mutex
	pending int
	work    chan int
}

func NewSorter() *Sorter {
	s := &Sorter{work: make(chan int, 100)}
	go s.sort()
	return s
}

func (s *Sorter) Add(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n > 0 {
		s.work <- n // want `s.mu is held during the send on s.work`
	}
}

func (s *Sorter) sort() {
	for range s.work {
		s.mu.Lock()
		s.pending--
		s.mu.Unlock()
	}
}

// A Feeder's quit channel goes to other code, but only to be received from.
type Feeder struct {
	mu   sync.Mutex
	out  chan int
	quit chan struct{}
}

func NewFeeder(watch func(quit <-chan struct{})) *Feeder {
	f := &Feeder{out: make(chan int), quit: make(chan struct{})}
	watch(f.quit)
	go f.drain()
	return f
}

func (f *Feeder) Stop() { close(f.quit) }

func (f *Feeder) Feed(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case f.out <- n: // want `f.mu is held during the send on f.out`
	case <-f.quit:
	}
}

func (f *Feeder) drain() {
	for range f.out {
		f.mu.Lock()
		f.mu.Unlock()
	}
}

// A Hoist's call takes one lock again, and waits under another.
type Hoist struct {
	mu, rope sync.Mutex
	raised   chan bool
}

func NewHoist() *Hoist {
	h := &Hoist{raised: make(chan bool)}
	go h.wind()
	return h
}

func (h *Hoist) wind() {
	h.rope.Lock()
	h.rope.Unlock()
	close(h.raised)
}

func (h *Hoist) Lift() {
	h.rope.Lock()
	defer h.rope.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.await() // want `h.rope is held during await`
}

func (h *Hoist) await() {
	<-h.raised
	h.mu.Lock()
	h.mu.Unlock()
}

// A Courier's select never waits, since its one send has room.
type Courier struct {
	mu   sync.Mutex
	stop chan struct{}
}

func (c *Courier) Send() <-chan int {
	receipt := make(chan int, 1)
	go func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		select {
		case <-c.stop:
		case receipt <- 1:
		}
	}()
	return receipt
}

func (c *Courier) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.stop)
}

// A Quern's queue is also emptied when it ends, which is no help until then.
type Quern struct {
	mu    sync.Mutex
	grain chan int
	stop  chan struct{}
}

func NewQuern() *Quern {
	m := &Quern{grain: make(chan int, 8), stop: make(chan struct{})}
	go m.grind()
	return m
}

func (m *Quern) Stop() { close(m.stop) }

func (m *Quern) Pour(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.grain <- n // want `m.mu is held during the send on m.grain`
}

func (m *Quern) grind() {
	defer m.sweep()
	for {
		select {
		case <-m.stop:
			return
		case <-m.grain:
		}
		m.mu.Lock()
		m.mu.Unlock()
	}
}

func (m *Quern) sweep() {
	for {
		select {
		case <-m.grain:
		default:
			return
		}
	}
}
