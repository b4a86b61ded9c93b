package heldcall

import (
	"context"
	"sync"

	"github.com/go-synchronized/synchronized"
)

type Feed struct {
	mu       sync.Mutex
	out      chan int
	OnChange func()
	known    func()
	cancel   context.CancelFunc
}

func NewFeed() *Feed { return &Feed{known: func() {}} }

func (f *Feed) Faults(visit func(), m *synchronized.Mutex) {
	m.Do(func() {
		f.out <- 1 // want `m is held during the send on f.out`
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.out <- 1   // want `f.mu is held during the send on f.out, which deadlocks if the receiver needs that lock`
	f.OnChange() // want `f.mu is held during the call of f.OnChange`
	visit()      // want `f.mu is held during the call of visit`
}

func (f *Feed) Clean(visit func()) {
	f.mu.Lock()
	select {
	case f.out <- 1:
	default:
	}
	f.known()
	f.cancel()
	go visit()
	f.mu.Unlock()
	f.out <- 1
	visit()
}

type Hub struct {
	mu      sync.Mutex
	running sync.WaitGroup
	readers []chan<- int
	replies map[int]chan int
}

func (h *Hub) Join(c chan<- int) { h.readers = append(h.readers, c) }

func (h *Hub) Ask(id int) <-chan int {
	h.replies[id] = make(chan int, 1)
	return h.replies[id]
}

func (h *Hub) Run(job func()) { h.running.Go(func() { job() }) }

func (h *Hub) spread() { h.readers[0] <- 1 }

func (h *Hub) Tell() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.replies[0] <- 1
	h.spread()       // want `h.mu is held during spread -> the send on h.readers\[0\]`
	h.running.Wait() // want `h.mu is held during h.running.Wait, which waits for an unknown function`
}
