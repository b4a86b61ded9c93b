package heldwait

import (
	"io"
	"net"
	"sync"
)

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

// A Counter's customer locks only to leave a channel, which nobody can send on until then.
type Counter struct {
	mu      sync.Mutex
	tickets map[int]chan bool
}

func (c *Counter) Queue(n int) {
	called := make(chan bool)
	c.mu.Lock()
	c.tickets[n] = called
	c.mu.Unlock()
	<-called
}

func (c *Counter) Call(n int) { c.mu.Lock(); c.tickets[n] <- true; c.mu.Unlock() }

// A Library's reader is counted by a helper, after it is done with the lock.
type Library struct {
	mu      sync.Mutex
	readers sync.WaitGroup
}

func (l *Library) admit()     { l.readers.Add(1) }
func (l *Library) Browse()    { l.mu.Lock(); l.mu.Unlock(); l.admit(); l.readers.Done() }
func (l *Library) Stocktake() { l.mu.Lock(); l.readers.Wait(); l.mu.Unlock() }

// A Sentry is relieved by whoever comes first, and its own goroutine needs no lock for that.
type Sentry struct {
	mu     sync.Mutex
	duty   sync.WaitGroup
	posted bool
}

func (s *Sentry) relieve() {
	if s.posted {
		s.duty.Done()
	}
}

func (s *Sentry) Post()    { s.duty.Add(1); go func() { s.relieve() }() }
func (s *Sentry) Inspect() { s.mu.Lock(); s.mu.Unlock(); s.relieve() }
func (s *Sentry) Await()   { s.mu.Lock(); s.duty.Wait(); s.mu.Unlock() }

// A Branch searches its twigs, each of which takes its own lock.
type Branch struct {
	mu    sync.Mutex
	twigs []*Branch
}

func (b *Branch) grow() { b.mu.Lock(); b.mu.Unlock() }
func (b *Branch) Find() { b.search(func(twig *Branch) { twig.Find() }) }

func (b *Branch) search(visit func(*Branch)) {
	b.grow()
	b.mu.Lock()
	defer b.mu.Unlock()
	var wg sync.WaitGroup
	for _, twig := range b.twigs {
		wg.Go(func() { visit(twig) })
	}
	wg.Wait()
}

// A Chute's Close itself ends the goroutine that it waits for.
type Chute struct {
	mu      sync.Mutex
	parcels chan int
	sorter  sync.WaitGroup
}

func (c *Chute) Sort() {
	c.sorter.Go(func() {
		for range c.parcels {
		}
	})
}

func (c *Chute) Block() { c.mu.Lock(); close(c.parcels); c.mu.Unlock() }
func (c *Chute) Close() { c.mu.Lock(); close(c.parcels); c.sorter.Wait(); c.mu.Unlock() }

// Nobody has a Hotline to close until it is open.
type Hotline struct {
	mu   sync.Mutex
	conn net.Conn
}

func (h *Hotline) Open()  { h.mu.Lock(); h.conn.Write(nil); h.mu.Unlock() }
func (h *Hotline) Close() { h.mu.Lock(); h.conn.Close(); h.mu.Unlock() }

// A Ward's patients are counted before they wait, so each that is sent to has passed the lock.
type Ward struct {
	mu      sync.Mutex
	waiting int
	turn    chan bool
}

func NewWard() *Ward { return &Ward{turn: make(chan bool)} }
func (w *Ward) Sit() { w.mu.Lock(); w.waiting++; w.mu.Unlock(); <-w.turn }

func (w *Ward) Round() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ; w.waiting > 0; w.waiting-- {
		w.turn <- true
	}
}

// A Stage's group runs dim, and doesn't wait for its other caller.
type Stage struct{ mu sync.Mutex }

func (s *Stage) dim()      {}
func (s *Stage) Rehearse() { s.mu.Lock(); s.mu.Unlock(); s.dim() }

func (s *Stage) Curtain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var wg sync.WaitGroup
	wg.Go(s.dim)
	wg.Wait()
}

// A Gauge's goroutine sends just once, and its read follows a request.
type Gauge struct {
	mu, line sync.Mutex
	reading  chan int
	port     io.ReadWriteCloser
}

func (g *Gauge) Sample() {
	g.reading = make(chan int)
	go func() { g.mu.Lock(); g.reading <- 1; g.mu.Unlock() }()
	<-g.reading
	g.mu.Lock()
	g.mu.Unlock()
}

func (g *Gauge) ReadRegister() { g.line.Lock(); g.port.Write(nil); g.port.Read(nil); g.line.Unlock() }
func (g *Gauge) Close()        { g.line.Lock(); g.port.Close(); g.line.Unlock() }
