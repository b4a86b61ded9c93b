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
