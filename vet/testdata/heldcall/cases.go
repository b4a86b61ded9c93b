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
