package lostsignal

import (
	"context"
	"sync"
)

// A Darkroom has one user at a time.
type Darkroom struct {
	mu                    sync.Mutex
	dry, wet, lit         *sync.Cond
	drying, washing, busy bool
}

func (d *Darkroom) Dry(spoilt bool) {
	d.mu.Lock()
	for d.drying {
		d.dry.Wait()
	}
	d.drying = true
	d.mu.Unlock()
	if spoilt {
		return // want `returns with d.drying still set`
	}
	d.mu.Lock()
	d.drying = false
	d.dry.Broadcast()
	d.mu.Unlock()
}

func (d *Darkroom) Wash(spoilt bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.washing {
		d.wet.Wait()
	}
	if spoilt {
		return // want `returns without using the turn that a Signal of wet gave it`
	}
	d.washing = true
}

func (d *Darkroom) Drain() { d.mu.Lock(); d.washing = false; d.wet.Signal(); d.mu.Unlock() }

// Expose passes its turn on, and leaves the flag for Cover.
func (d *Darkroom) Expose(spoilt bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.busy {
		d.lit.Wait()
	}
	if spoilt {
		d.lit.Signal()
		return
	}
	d.busy = true
}

func (d *Darkroom) Cover() { d.mu.Lock(); d.busy = false; d.lit.Signal(); d.mu.Unlock() }

// A Buffet's guests don't all look again once they are woken.
type Buffet struct {
	mu     sync.Mutex
	served *sync.Cond
	dishes []int
	closed bool
}

func (b *Buffet) Serve() {
	b.mu.Lock()
	b.dishes = append(b.dishes, 1)
	b.served.Broadcast()
	b.mu.Unlock()
}
func (b *Buffet) Close() { b.mu.Lock(); b.closed = true; b.served.Broadcast(); b.mu.Unlock() }

func (b *Buffet) Grab() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.dishes) == 0 {
		b.served.Wait() // want `b.dishes is not checked again after this wait`
	}
	b.dishes = b.dishes[1:]
}

func (b *Buffet) Try() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.dishes) == 0 {
		b.served.Wait()
	}
	if len(b.dishes) > 0 {
		b.dishes = b.dishes[1:]
	}
}

func (b *Buffet) Linger() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	for len(b.dishes) == 0 {
		b.served.Wait() // want `b.closed is checked only before this loop`
	}
	b.dishes = b.dishes[1:]
}

// A Vigil's waiter polls a channel by way of a helper.
type Vigil struct {
	mu   sync.Mutex
	news *sync.Cond
	over chan struct{}
}

func (v *Vigil) isOver() bool {
	select {
	case <-v.over:
		return true
	default:
		return false
	}
}

func (v *Vigil) Keep() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for !v.isOver() {
		v.news.Wait()
	}
}

func (v *Vigil) End() {
	close(v.over)
	v.news.Broadcast() // want `v.over is changed without the lock before this signal`
}

// A Stakeout's waiter looks at a context that never wakes it.
type Stakeout struct {
	mu      sync.Mutex
	sighted *sync.Cond
	seen    bool
}

func (s *Stakeout) Sight() { s.mu.Lock(); s.seen = true; s.sighted.Broadcast(); s.mu.Unlock() }

func (s *Stakeout) Watch(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.seen && ctx.Err() == nil {
		s.sighted.Wait() // want `nothing signals when the context ends`
	}
}

// Nothing below is a finding. A Shutter's signal is stored, and a Tray's Cond is its Rack's.
type Shutter struct {
	mu     sync.Mutex
	opened *sync.Cond
	wake   func()
	open   bool
}

func NewShutter() *Shutter {
	s := new(Shutter)
	s.opened = sync.NewCond(&s.mu)
	s.wake = s.opened.Broadcast
	return s
}

func (s *Shutter) Lift() { s.mu.Lock(); s.open = true; s.wake(); s.mu.Unlock() }

func (s *Shutter) Await(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { s.mu.Lock(); s.opened.Broadcast(); s.mu.Unlock() })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.open && ctx.Err() == nil {
		s.opened.Wait()
	}
}

type Rack struct {
	changed *sync.Cond
	tray    *Tray
	slots   map[int]bool
}

type Tray struct {
	changed *sync.Cond
	full    bool
}

func (r *Rack) Fit() { r.tray = &Tray{changed: r.changed} }
func (r *Rack) Fill() {
	r.changed.L.Lock()
	r.tray.full = true
	r.changed.Broadcast()
	r.changed.L.Unlock()
}
func (r *Rack) Free(n int) { r.changed.L.Lock(); delete(r.slots, n); r.changed.L.Unlock() }

func (r *Rack) AwaitRemoval() {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	for r.slots != nil {
		r.changed.Wait()
	}
}

func (t *Tray) AwaitFull() {
	t.changed.L.Lock()
	defer t.changed.L.Unlock()
	for !t.full {
		t.changed.Wait()
	}
}

// A Wharf's Close waits for its work to drain, and so does Flush.
type Wharf struct {
	mu     sync.Mutex
	idle   *sync.Cond
	active int
	closed bool
}

func (w *Wharf) Done()  { w.mu.Lock(); w.active--; w.idle.Broadcast(); w.mu.Unlock() }
func (w *Wharf) Close() { w.mu.Lock(); w.closed = true; w.idle.Broadcast(); w.mu.Unlock() }

func (w *Wharf) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	for w.active > 0 {
		w.idle.Wait()
	}
}

// A Tub's waiter takes all that there is, and a Cistern's may end the wait for all in place of its turn.
type Tub struct {
	mu     sync.Mutex
	filled *sync.Cond
	drops  []int
}

func (t *Tub) Drip() { t.mu.Lock(); t.drops = append(t.drops, 1); t.filled.Signal(); t.mu.Unlock() }

func (t *Tub) Empty() (drops []int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.drops) == 0 {
		t.filled.Wait()
	}
	drops, t.drops = t.drops, nil
	return drops
}

type Cistern struct {
	mu            sync.Mutex
	settled       *sync.Cond
	filling, full bool
}

func (c *Cistern) Fill(pump func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.filling && !c.full {
		c.settled.Wait()
	}
	c.filling = true
	defer c.settled.Broadcast()
	if pump() != nil {
		c.filling = false
		return
	}
	c.full = true
}

// A Lineage's predicate calls itself.
type Lineage struct {
	news   *sync.Cond
	ended  chan struct{}
	parent *Lineage
}

func (l *Lineage) isOver() bool {
	select {
	case <-l.ended:
		return true
	default:
		if l.parent.isOver() {
			return true
		}
	}
	return false
}

func (l *Lineage) Await() {
	for !l.isOver() {
		l.news.Wait()
	}
}
