package heldwait

import "sync"

// Nothing in this file is a finding.

// A Sweep's channel has room for the one value that Close sends.
type Sweep struct {
	mu   sync.Mutex
	done chan bool
}

func NewSweep() *Sweep {
	s := &Sweep{done: make(chan bool, 1)}
	go s.run()
	return s
}

func (s *Sweep) run() {
	for {
		s.mu.Lock()
		s.mu.Unlock()
		<-s.done
	}
}

func (s *Sweep) Close() { s.mu.Lock(); s.done <- true; s.mu.Unlock() }

// A Stock drains a channel that it has closed.
type Stock struct {
	mu   sync.Mutex
	idle chan int
}

func (s *Stock) Return(n int) { s.mu.Lock(); s.mu.Unlock(); s.idle <- n }
func (s *Stock) Retire()      { s.mu.Lock(); s.empty(); s.mu.Unlock() }

func (s *Stock) empty() {
	close(s.idle)
	for range s.idle {
	}
}

// A Daemon takes its lock while it starts, long before it waits.
type Daemon struct {
	mu   sync.Mutex
	quit chan bool
}

func NewDaemon() *Daemon { return &Daemon{quit: make(chan bool)} }

func (d *Daemon) Start() { d.mu.Lock(); d.mu.Unlock(); <-d.quit }
func (d *Daemon) Quit()  { d.mu.Lock(); d.quit <- true; d.mu.Unlock() }

// A Depot and its bins each embed a lock of their own.
type lockable struct{ mu sync.Mutex }

type Depot struct{ lockable }

type bin struct {
	lockable
	busy sync.WaitGroup
}

func (b *bin) work() { b.mu.Lock(); b.mu.Unlock(); b.busy.Done() }

func (d *Depot) Scrap(find func() *bin) {
	d.mu.Lock()
	defer d.mu.Unlock()
	find().busy.Wait()
}
