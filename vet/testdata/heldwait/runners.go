package heldwait

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/heldwait/runner"
)

// An Archive stops a scheduler whose job needs its lock.
type Archive struct {
	mu    sync.Mutex
	sched runner.Scheduler
}

func (a *Archive) Compact() { a.sched.Schedule(func() { a.mu.Lock(); a.mu.Unlock() }) }

func (a *Archive) Restore() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sched.Stop() // want `a.mu is held during a.sched.Stop, but the goroutine that it waits for may need that lock first`
}

// A Yard's first crew is made with work that needs the lock. The second only calls back at once.
type Yard struct {
	mu          sync.Mutex
	day, nights *runner.Crew
}

func (y *Yard) Hire()  { y.day = runner.NewCrew(y.shift) }
func (y *Yard) Visit() { y.nights.Inspect(y.shift) }
func (y *Yard) shift() { y.mu.Lock(); y.mu.Unlock() }

func (y *Yard) Shut() {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.day.Dismiss()
	y.nights.Close()
	y.day.Close() // want `y.mu is held during y.day.Close`
}

// A Feed's channel comes by a public function, but from the package itself.
type Feed struct {
	mu   sync.Mutex
	out  chan<- int
	quit chan struct{}
}

func NewFeed(out chan<- int) *Feed    { return &Feed{out: out} }
func (f *Feed) Quit() <-chan struct{} { return f.quit }

func (f *Feed) Emit() {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case f.out <- 1: // want `f.mu is held during the send on f.out`
	case <-f.Quit():
	}
}

func startFeed() {
	out := make(chan int)
	go NewFeed(out).drain(out)
}

func (f *Feed) drain(out chan int) {
	for range out {
		f.mu.Lock()
		f.mu.Unlock()
	}
}

// A Pump's goroutine needs the lock for a stored function.
type Pump struct {
	mu     sync.Mutex
	busy   sync.WaitGroup
	stroke func()
}

func (p *Pump) Prime() { p.stroke = p.count; p.busy.Go(func() { p.stroke() }) }
func (p *Pump) count() { p.mu.Lock(); p.mu.Unlock() }
func (p *Pump) Halt()  { p.mu.Lock(); p.busy.Wait(); p.mu.Unlock() } // want `p.mu is held during p.busy.Wait`

// Each waiter of a Notice has a channel with room for its one reply.
type Notice struct {
	mu      sync.Mutex
	waiters []chan int
}

func (n *Notice) Post() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, reply := range n.waiters {
		reply <- 1
	}
}

func (n *Notice) follow() {
	for {
		reply := make(chan int, 1)
		n.mu.Lock()
		n.waiters = append(n.waiters, reply)
		n.mu.Unlock()
		<-reply
	}
}

// A Mill's crew says by the method's name that it waits.
type Mill struct {
	mu   sync.Mutex
	crew *runner.Crew
}

func (m *Mill) Hire() { m.crew = runner.NewCrew(func() { m.mu.Lock(); m.mu.Unlock() }) }

func (m *Mill) Shut() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crew.GracefulStop() // want `m.mu is held during m.crew.GracefulStop`
}

// A Dock's crew is given its work in a wrapper.
type Dock struct {
	mu   sync.Mutex
	crew *runner.Crew
}

func logged(work func()) func() { return func() { work() } }

func (d *Dock) Hire() { d.crew = runner.NewCrew(logged(d.load)) }
func (d *Dock) load() { d.mu.Lock(); d.mu.Unlock() }
func (d *Dock) Shut() { d.mu.Lock(); d.crew.Close(); d.mu.Unlock() } // want `d.mu is held during d.crew.Close`
