package heldwait

import "sync"

// Cluster's waiters hold its lock for reading, which Wait gives up. A second waiter keeps it, though, while it waits for its turn.
type Cluster struct {
	mu     sync.RWMutex
	turn   sync.Mutex
	synced sync.Cond
	nodes  int
}

func NewCluster() *Cluster {
	c := &Cluster{}
	c.synced.L = c.mu.RLocker()
	return c
}

func (c *Cluster) Await() {
	c.mu.RLock()
	c.turn.Lock()
	for c.nodes == 0 {
		c.synced.Wait() // want `c.turn is held during c.synced.Wait`
	}
	c.turn.Unlock()
	c.mu.RUnlock()
}

func (c *Cluster) Add() {
	c.mu.Lock()
	c.nodes++
	c.mu.Unlock()
	c.synced.Broadcast()
}

// A Sawmill's Stop waits for a goroutine that needs another lock, whose holder needs Stop's.
type Sawmill struct {
	mu, ledger sync.Mutex
	running    sync.WaitGroup
}

func (m *Sawmill) Start() { m.running.Go(func() { m.ledger.Lock(); m.ledger.Unlock() }) }
func (m *Sawmill) Audit() { m.ledger.Lock(); m.mu.Lock(); m.mu.Unlock(); m.ledger.Unlock() }

func (m *Sawmill) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running.Wait() // want `m.mu is held during m.running.Wait`
}

// A Forge's third lock keeps its Audit and its Stop apart.
type Forge struct {
	door, mu, ledger sync.Mutex
	running          sync.WaitGroup
}

func (f *Forge) Start() { f.running.Go(func() { f.ledger.Lock(); f.ledger.Unlock() }) }

func (f *Forge) Audit() {
	f.door.Lock()
	defer f.door.Unlock()
	f.ledger.Lock()
	defer f.ledger.Unlock()
	f.mu.Lock()
	f.mu.Unlock()
}

func (f *Forge) Stop() {
	f.door.Lock()
	defer f.door.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running.Wait()
}
