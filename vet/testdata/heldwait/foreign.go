package heldwait

import (
	"sync"

	"github.com/go-synchronized/synchronized/vet/testdata/heldwait/parts"
)

// A Balancer's goroutine fires one event before it needs the lock, and two after.
type Balancer struct {
	mu                     sync.Mutex
	started, ended, tidied *parts.Event
}

func (b *Balancer) Run() {
	go func() {
		b.started.Fire()
		b.mu.Lock()
		b.mu.Unlock()
		b.ended.Fire()
		b.tidied.Fire()
	}()
}

func (b *Balancer) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	<-b.started.Done()
	b.started.Await()
	<-b.ended.Done() // want `b.mu is held during the receive from b.ended.Done`
	b.tidied.Await() // want `b.mu is held during b.tidied.Await`
}

// A Gateway's Relay enters its group a second time, which waits for a Drain that waits for the first.
type Gateway struct{ threads parts.Group }

func (g *Gateway) Dial() {
	g.threads.Enter()
	defer g.threads.Leave()
}

func (g *Gateway) connect() { g.Dial() }

func (g *Gateway) Relay() {
	g.threads.Enter()
	defer g.threads.Leave()
	g.connect() // want `connect -> Dial -> Enter -> g.mu.Lock can wait for a lock that is held at parts/parts.go:\d+ during g.members.Wait`
}

// A Tailer calls its watcher from the loop that the watcher waits for.
type Tailer struct{ watcher *parts.Watcher }

func (t *Tailer) Follow() {
	t.watcher.Add("log")
	go func() {
		for name := range t.watcher.Changes() {
			t.watcher.Add(name) // want `Add -> w.mu.Lock can wait for a lock that is held at parts/parts.go:\d+ during the send on w.changes`
		}
	}()
}

// A Miner's callback runs under the pool's lock, and sends to a goroutine that calls the pool.
type Miner struct {
	pool  *parts.Pool
	votes chan int
}

func NewMiner(pool *parts.Pool) *Miner {
	m := &Miner{pool, make(chan int)}
	pool.OnAdd(m.vote) // want `p.mu is held during parts's call of vote -> the send on m.votes`
	go func() {
		for range m.votes {
			m.pool.Count()
		}
	}()
	return m
}

func (m *Miner) vote() { m.votes <- 1 }

// A Picker's Close of its queue frees the sender before it needs the lock.
type Picker struct{ queue *parts.Queue }

func (p *Picker) Pick() {
	for n := range p.queue.Items() {
		if n < 0 {
			p.queue.Close()
			return
		}
	}
}

// A Login's session waits only for its own Close.
type Login struct{ session *parts.Session }

func (l *Login) End() { l.session.Ping(); l.session.Close() }
