package heldwait

import "sync"

// A Receipt is settled without its lock on success, but under it on failure.
type Receipt struct {
	mu      sync.Mutex
	settled chan struct{}
	err     error
}

func (r *Receipt) settle()        { close(r.settled) }
func (r *Receipt) Succeed()       { r.settle() }
func (r *Receipt) Fail(err error) { r.mu.Lock(); r.err = err; r.settle(); r.mu.Unlock() }

func (r *Receipt) Outcome() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	<-r.settled // want `r.mu is held during the receive from r.settled`
	return r.err
}

// A Marina's queues have room for all that can be sent: one value for each pier, or for each boat that it admits.
type Marina struct {
	mu       sync.Mutex
	boats    int
	faults   chan int
	arrivals chan int
}

const berths = 40

func NewMarina(piers []int) *Marina {
	m := &Marina{faults: make(chan int, len(piers)), arrivals: make(chan int, berths)}
	go m.tend()
	return m
}

func (m *Marina) tend() {
	for {
		select {
		case <-m.faults:
		case <-m.arrivals:
		}
		m.mu.Lock()
		m.mu.Unlock()
	}
}

func (m *Marina) Break(pier int) { m.mu.Lock(); m.faults <- pier; m.mu.Unlock() }

func (m *Marina) Admit(boat int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.boats >= berths {
		return
	}
	m.boats++
	m.arrivals <- boat
}
