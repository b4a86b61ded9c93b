package heldwait

import (
	"context"
	"io"
	"sync"
)

// A Cache's sweeper may come to the very shard that a sender holds.
type Cache[K comparable] struct {
	shards []*shard[K]
	writes chan int
}

type shard[K comparable] struct{ mu sync.Mutex }

func NewCache[K comparable]() *Cache[K] {
	c := &Cache[K]{writes: make(chan int, 64)}
	go c.sweep()
	return c
}

func (c *Cache[K]) evict(i int) { c.shards[i].mu.Lock(); c.shards[i].mu.Unlock() }

func (c *Cache[K]) sweep() {
	for i := range c.writes {
		c.evict(i)
	}
}

func (c *Cache[K]) Set(index int) {
	s := c.shards[index]
	s.mu.Lock()
	defer s.mu.Unlock()
	c.writes <- index // want `s.mu is held during the send on c.writes`
}

// A Turnstile starts with a closed channel, and each later one is closed under the lock.
type Turnstile struct {
	mu   sync.Mutex
	last chan struct{}
}

func NewTurnstile() *Turnstile {
	open := make(chan struct{})
	close(open)
	return &Turnstile{last: open}
}

func (t *Turnstile) Leave() { t.mu.Lock(); close(t.last); t.mu.Unlock() }

func (t *Turnstile) Enter() {
	t.mu.Lock()
	defer t.mu.Unlock()
	<-t.last // want `t.mu is held during the receive from t.last`
	t.last = make(chan struct{})
}

// A Newsroom's context lasts as long as its goroutines, so it is no time limit.
type Newsroom struct{ mu sync.Mutex }

func (n *Newsroom) Watch(ctx context.Context) {
	news := make(chan int)
	go func() {
		for range news {
			n.mu.Lock()
			n.mu.Unlock()
		}
	}()
	go func() {
		for {
			n.mu.Lock()
			select {
			case news <- 1: // want `n.mu is held during the send on news`
			case <-ctx.Done():
				n.mu.Unlock()
				return
			}
			n.mu.Unlock()
		}
	}()
}

// A Console's Read waits on a pipe, which its Close would end.
type Console struct {
	mu  sync.RWMutex
	out io.ReadCloser
	in  io.WriteCloser
}

func (c *Console) Reset() { c.mu.Lock(); c.out, c.in = io.Pipe(); c.mu.Unlock() }

func (c *Console) Read(p []byte) (int, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.out.Read(p)
}

func (c *Console) Close() error {
	c.mu.Lock() // want `c.mu is needed before the connection is closed`
	defer c.mu.Unlock()
	return c.out.Close()
}
