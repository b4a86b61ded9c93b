package relock

import "sync"

// A Lodger is given its Building by an importer, and has no other.
type Building struct {
	mu      sync.Mutex
	Lodgers []*Lodger
	Bridges []*Bridge
}

type Lodger struct{ Home *Building }

// A Bridge has two, and either may be another.
type Bridge struct{ Near, Far *Building }

func (b *Building) ring() { b.mu.Lock(); b.mu.Unlock() }

func (b *Building) Evacuate() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, bridge := range b.Bridges {
		bridge.Far.ring()
	}
	for _, lodger := range b.Lodgers {
		lodger.Home.ring() // want `b.mu is locked again`
	}
}
