package order

import "sync"

// A Tunnel takes its own locks in one order, and under the second goes on to the Tunnel that carries it.
type Tunnel struct {
	setUp, output sync.Mutex
	carrier       *Tunnel
}

func (t *Tunnel) Shake() { t.setUp.Lock(); t.output.Lock(); t.output.Unlock(); t.setUp.Unlock() }
func (t *Tunnel) ready() { t.setUp.Lock(); t.setUp.Unlock() }
func (t *Tunnel) Carry() { t.output.Lock(); t.carrier.ready(); t.output.Unlock() }

// One call of a Loom's breaks two orders, and is one finding.
type Loom struct{ warp, weft, shuttle sync.Mutex }

func (l *Loom) Thread() { l.warp.Lock(); l.shuttle.Lock(); l.shuttle.Unlock(); l.warp.Unlock() }
func (l *Loom) Weave()  { l.weft.Lock(); l.shuttle.Lock(); l.shuttle.Unlock(); l.weft.Unlock() }
func (l *Loom) tidy()   { l.warp.Lock(); l.warp.Unlock(); l.weft.Lock(); l.weft.Unlock() }

func (l *Loom) Rest() {
	l.shuttle.Lock()
	defer l.shuttle.Unlock()
	l.tidy() // want `is locked under Loom.shuttle, by tidy`
}

// A Kiln's Fire locks again, and the order that the same call makes is left to that finding.
type Kiln struct{ door, fuel sync.Mutex }

func (k *Kiln) Stoke() { k.fuel.Lock(); k.door.Lock(); k.door.Unlock(); k.fuel.Unlock() }
func (k *Kiln) Fire()  { k.door.Lock(); k.Stoke(); k.door.Unlock() }

// A Press disagrees about its plate and its ink, and the cycle through all three locks says no more than that.
type Press struct{ plate, ink, paper sync.Mutex }

func (p *Press) Coat()  { p.plate.Lock(); p.ink.Lock(); p.ink.Unlock(); p.plate.Unlock() }
func (p *Press) Blot()  { p.ink.Lock(); p.paper.Lock(); p.paper.Unlock(); p.ink.Unlock() }
func (p *Press) Align() { p.paper.Lock(); p.plate.Lock(); p.plate.Unlock(); p.paper.Unlock() }
func (p *Press) Wipe()  { p.ink.Lock(); p.plate.Lock(); p.plate.Unlock(); p.ink.Unlock() } // want `Press.plate is locked under Press.ink`
