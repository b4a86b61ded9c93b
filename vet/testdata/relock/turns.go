package relock

import "sync"

type Poller struct {
	mu    sync.Mutex
	fresh chan bool
}

func (p *Poller) Poll() {
	for {
		if <-p.fresh {
			p.mu.Lock() // want `p.mu can still be held when it is locked again`
			defer p.mu.Unlock()
		}
	}
}

// Only one of the ids is the one.
func (p *Poller) Pick(ids []int, wanted int) {
	for _, id := range ids {
		if id == wanted {
			p.mu.Lock()
			defer p.mu.Unlock()
		}
	}
}

// A trunk's reader and its calls both point back to it.
type trunk struct{ mu sync.Mutex }

type trunkReader struct{ trunk *trunk }

type trunkCall struct{ trunk *trunk }

func (t *trunk) reader() *trunkReader { return &trunkReader{trunk: t} }
func (t *trunk) call() *trunkCall     { return &trunkCall{trunk: t} }
func (c *trunkCall) abort()           { c.trunk.mu.Lock(); c.trunk.mu.Unlock() }

func (r *trunkReader) fail(find func() *trunkCall) {
	r.trunk.mu.Lock()
	defer r.trunk.mu.Unlock()
	c := find()
	c.abort() // want `r.trunk.mu is locked again while it is held, by abort`
}

// A Buoy's two cases test one flag, but for different events.
type Buoy struct {
	mu  sync.RWMutex
	lit bool
}

func (b *Buoy) Run(tick, wave chan int, flash func()) {
	for {
		select {
		case <-tick:
			b.mu.RLock() // want `b.mu can still be held when it is locked again`
			if b.lit {
				b.mu.RUnlock()
				flash()
			}
		case <-wave:
			if b.lit {
				flash()
			}
		}
	}
}
