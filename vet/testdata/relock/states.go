package relock

import (
	"os"
	"sync"
)

type Valve struct {
	mu   sync.RWMutex
	open bool
}

func (v *Valve) Shut()        { v.mu.Lock(); v.open = false; v.mu.Unlock() }
func (v *Valve) IsOpen() bool { v.mu.RLock(); defer v.mu.RUnlock(); return v.open }

// The second locks under one hold make one finding.
func (v *Valve) Cycle() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Shut() // want `v.mu is locked again while it is held, by Shut`
	v.IsOpen()
	v.Shut()
}

func (v *Valve) shutIfOpen() {
	if v.open {
		v.Shut()
	}
}

func (v *Valve) Drain() { v.mu.Lock(); v.shutIfOpen(); v.mu.Unlock() } // want `v.mu is locked again while it is held, by shutIfOpen`

func (v *Valve) shutAnyway() {
	if v.open {
		v.Shut()
	}
	v.Shut()
}

func (v *Valve) Seal() { v.mu.Lock(); v.shutAnyway(); v.mu.Unlock() } // want `v.mu is locked again while it is held, by shutAnyway`

func (v *Valve) checkIfOpen() {
	if v.open {
		v.IsOpen()
	}
}

// A second read hold goes unnoticed however often it is taken.
func (v *Valve) Inspect() { v.mu.RLock(); v.checkIfOpen(); v.mu.RUnlock() } // want `v.mu is locked for reading while it is held for reading`

func (v *Valve) shutOnError() {
	if _, err := os.Stat("pipe"); err != nil {
		v.Shut()
	}
}

func (v *Valve) Probe() { v.mu.Lock(); v.shutOnError(); v.mu.Unlock() } // want `v.mu is locked again while it is held, by shutOnError`

var mainValve = new(Valve)

func (v *Valve) shutMain() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.open {
		mainValve.Shut()
	}
}

func ShutMain() { mainValve.shutMain() } // want `v.mu is locked again while it is held, by shutMain -> Shut`
