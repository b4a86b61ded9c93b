package badunlock

import "sync"

type Jetty struct {
	mu      sync.Mutex
	arrived *sync.Cond
	boats   int
}

func NewJetty() *Jetty {
	j := new(Jetty)
	j.arrived = sync.NewCond(&j.mu)
	return j
}

func (j *Jetty) Await() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.boats == 0 {
		j.mu.Unlock()
		j.arrived.Wait() // want `j.mu is already unlocked at this Wait`
		j.mu.Lock()
	}
}

func (j *Jetty) Count() int {
	j.mu.Lock()
	//lint:ignore SA2001 Nobody is mooring after this.
	j.mu.Unlock()
	return j.boats
}
