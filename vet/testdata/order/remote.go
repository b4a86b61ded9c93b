package order

import "sync"

// A Relay's orders are each behind a branch and several calls.
type Relay struct{ hub, near, far sync.Mutex }

func (r *Relay) NearHub() { r.near.Lock(); r.hub.Lock(); r.hub.Unlock(); r.near.Unlock() }
func (r *Relay) FarHub()  { r.far.Lock(); r.hub.Lock(); r.hub.Unlock(); r.far.Unlock() }

func (r *Relay) takeNear() { r.near.Lock(); r.near.Unlock() }
func (r *Relay) viaNear()  { r.takeNear() }
func (r *Relay) toNear()   { r.viaNear() }

func (r *Relay) takeFar() { r.far.Lock(); r.far.Unlock() }
func (r *Relay) viaFar()  { r.takeFar() }
func (r *Relay) toFar()   { r.viaFar() }
func (r *Relay) seekFar() { r.toFar() }

func (r *Relay) Forward(urgent bool) {
	r.hub.Lock()
	defer r.hub.Unlock()
	if urgent {
		r.toNear()  // want `Relay.near is locked under Relay.hub`
		r.seekFar() // want `Relay.far is locked under Relay.hub`
	}
}

// A Compass's cycle needs four goroutines at once.
type Compass struct{ n, e, s, w sync.Mutex }

func (c *Compass) NorthEast() { c.n.Lock(); c.e.Lock(); c.e.Unlock(); c.n.Unlock() }
func (c *Compass) EastSouth() { c.e.Lock(); c.s.Lock(); c.s.Unlock(); c.e.Unlock() }
func (c *Compass) SouthWest() { c.s.Lock(); c.w.Lock(); c.w.Unlock(); c.s.Unlock() }
func (c *Compass) WestNorth() { c.w.Lock(); c.n.Lock(); c.n.Unlock(); c.w.Unlock() }
