package mostlyguarded

import "sync"

// A project often wraps a lock, so that a build tag can put a checked one in its place.
type ownMutex struct{ sync.Mutex }

// A Depot's two wrapped locks are told apart.
type Depot struct {
	vansMu, baysMu ownMutex
	vans, bays     map[int]bool
}

func (d *Depot) Park(n int) { d.vansMu.Lock(); d.vans[n] = true; d.vansMu.Unlock() }
func (d *Depot) Open(n int) { d.baysMu.Lock(); d.bays[n] = true; d.baysMu.Unlock() }

func (d *Depot) Vacant(n int) bool {
	d.baysMu.Lock()
	defer d.baysMu.Unlock()
	return d.bays[n] && !d.vans[n] // want `d.vans is read without d.vansMu`
}

// A Garage embeds a wrapped lock.
type Garage struct {
	ownMutex
	cars, keys map[int]bool
}

func (g *Garage) Park(n int)     { g.Lock(); g.cars[n], g.keys[n] = true, true; g.Unlock() }
func (g *Garage) Key(n int) bool { g.Lock(); defer g.Unlock(); return g.keys[n] }
func (g *Garage) Cars() int      { return len(g.cars) } // want `g.cars is read without g.ownMutex`
