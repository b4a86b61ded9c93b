package lostsignal

import (
	"sync"
	"time"
)

// A Kiln's waiters test nothing under the lock, and so miss a firing that is already over.
type Kiln struct {
	mu     sync.Mutex
	fired  *sync.Cond
	byName map[string]*sync.Cond
}

func (k *Kiln) Fire() { k.mu.Lock(); k.fired.Broadcast(); k.mu.Unlock() }

func (k *Kiln) Done() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.fired.Wait() // want `nothing is checked between the Lock and this Wait`
		close(done)
	}()
	return done
}

func (k *Kiln) firing(name string) *sync.Cond {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.byName[name]
}

func (k *Kiln) join(name string) {
	if firing := k.firing(name); firing != nil {
		firing.L.Lock()
		firing.Wait() // want `nothing is checked between the Lock and this Wait`
		firing.L.Unlock()
	}
}

// AwaitNext offers its callers the next firing, whenever that comes.
func (k *Kiln) AwaitNext() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.fired.Wait()
}

// fireAndWait starts the signaller under the lock, so it can't come first.
func (k *Kiln) fireAndWait() {
	k.mu.Lock()
	go k.Fire()
	k.fired.Wait()
	k.mu.Unlock()
}

// A Metronome's beat comes again and again.
type Metronome struct{ beat *sync.Cond }

func (m *Metronome) strike() { m.beat.Broadcast() }

func (m *Metronome) Run() {
	for {
		time.Sleep(time.Second)
		m.strike()
	}
}

func (m *Metronome) rest() {
	m.beat.L.Lock()
	m.beat.Wait()
	m.beat.L.Unlock()
}

// A Spinner tries without the lock, and sleeps after many failures.
type Spinner struct {
	freed *sync.Cond
	try   func() bool
}

func (s *Spinner) Free() { s.freed.Broadcast() }

func (s *Spinner) take() {
	for !s.try() {
		s.freed.L.Lock()
		s.freed.Wait() // want `nothing is checked between the Lock and this Wait`
		s.freed.L.Unlock()
	}
}

// The lock before this Wait is another one.
func (k *Kiln) cool(door *sync.Mutex, hot *bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if *hot {
		door.Lock()
		defer door.Unlock()
		k.fired.Wait()
	}
}
