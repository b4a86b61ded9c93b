package order

import "sync"

type Desk struct {
	mu     sync.RWMutex
	papers map[int]*paper
}

type paper struct{ mu sync.Mutex }

func (d *Desk) File() {
	p := &paper{}
	p.mu.Lock()
	defer p.mu.Unlock()
	d.mu.Lock()
	d.papers[0] = p
	d.mu.Unlock()
	d.mu.Lock()
	d.mu.Unlock()
}

func (d *Desk) Sort() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.papers[0].mu.Lock() // want `paper.mu is locked under Desk.mu`
	d.papers[0].mu.Unlock()
}

type Tray struct{ mu sync.RWMutex }

func (p *paper) read() { p.mu.Lock(); p.mu.Unlock() }

func (p *paper) Leave(t *Tray) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.mu.Lock()
	t.mu.Unlock()
}

// A caller is made, and then served by a loop for as long as it stays.
type (
	Exchange struct{ mu sync.Mutex }
	caller   struct{ mu sync.Mutex }
)

func (e *Exchange) Accept(requests chan bool) {
	c := &caller{}
	e.serve(c, requests)
}

func (e *Exchange) serve(c *caller, requests chan bool) {
	for range requests {
		e.connect(c)
	}
}

func (e *Exchange) connect(c *caller) {
	e.mu.Lock()
	defer e.mu.Unlock()
	c.mu.Lock()
	c.mu.Unlock()
}

func (c *caller) HangUp(e *Exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.mu.Lock() // want `Exchange.mu is locked under caller.mu`
	e.mu.Unlock()
}
