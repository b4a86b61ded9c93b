package heldwait

import "sync"

// An Aviary lends its channel to its birds.
type Aviary struct {
	mu       sync.Mutex
	allCalls chan *Bird
	birds    map[string]*Bird
}

type Bird struct{ calls chan *Bird }

func NewAviary() *Aviary {
	a := &Aviary{allCalls: make(chan *Bird), birds: map[string]*Bird{}}
	go a.listen()
	return a
}

func (a *Aviary) listen() {
	for range a.allCalls {
		a.mu.Lock()
		println(len(a.birds))
		a.mu.Unlock()
	}
}

func (a *Aviary) Adopt(b *Bird) { b.calls = a.allCalls }

func (a *Aviary) Startle(b *Bird) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b.calls <- b // want `a.mu is held during the send on b.calls`
}
