package relock

import "sync"

// The way from a Kennel back to its lock has two stored calls, each with only one function to run.
type Kennel struct {
	mu   sync.Mutex
	pets []pet
}

type pet interface{ leave() }

type dog struct{ onLeave func() }

func (d *dog) leave() { d.onLeave() }

func (k *Kennel) Board() {
	k.pets = append(k.pets, &dog{onLeave: func() { k.mu.Lock(); k.mu.Unlock() }})
}

func (k *Kennel) Empty() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, p := range k.pets {
		p.leave() // want `k.mu is locked again`
	}
}

// A Siren's new hook calls the one that it replaces, not itself.
type Siren struct {
	mu   sync.Mutex
	hook func()
}

func (s *Siren) Chained() *Siren {
	next := new(Siren)
	next.hook = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hook()
	}
	return next
}
