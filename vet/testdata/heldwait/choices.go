package heldwait

import (
	"context"
	"log"
	"sync"
	"time"
)

// A Query waits for a reply or a failure, and the failure is sent under its lock.
type Query struct {
	mu       sync.Mutex
	replies  chan int
	failures chan error
}

func NewQuery() *Query           { return &Query{replies: make(chan int), failures: make(chan error, 1)} }
func (q *Query) Deliver(n int)   { q.replies <- n }
func (q *Query) Abort(err error) { q.mu.Lock(); q.failures <- err; q.mu.Unlock() }

func (q *Query) Ask() (n int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case n = <-q.replies:
	case err = <-q.failures: // want `q.mu is held during the receive from q.failures`
	}
	return n, err
}

// A Hopper's ticker only complains, and the send is tried again.
type Hopper struct {
	mu    sync.Mutex
	loads chan int
}

func NewHopper() *Hopper {
	h := &Hopper{loads: make(chan int, 8)}
	go func() {
		for range h.loads {
			h.mu.Lock()
			h.mu.Unlock()
		}
	}()
	return h
}

func (h *Hopper) Report() { log.Print(map[string]int{"queued": len(h.loads)}) }

func (h *Hopper) Fill(tick <-chan time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		select {
		case h.loads <- 1: // want `h.mu is held during the send on h.loads`
			return
		case <-tick:
			log.Print("the hopper is full")
		}
	}
}

// A Bucket's ticker gives up.
type Bucket struct {
	mu    sync.Mutex
	loads chan int
}

func NewBucket() *Bucket {
	b := &Bucket{loads: make(chan int, 8)}
	go func() {
		for range b.loads {
			b.mu.Lock()
			b.mu.Unlock()
		}
	}()
	return b
}

func (b *Bucket) Fill(tick <-chan time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		select {
		case b.loads <- 1:
			return
		case <-tick:
			return
		}
	}
}

// A Lamp's Off has itself closed the select's other case.
type Lamp struct {
	mu         sync.Mutex
	off, faded chan struct{}
}

func (l *Lamp) On() { go func() { l.mu.Lock(); l.mu.Unlock(); close(l.faded) }() }

func (l *Lamp) Off() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.off)
	select {
	case <-l.faded:
	case <-l.off:
	}
}

// Each of a Trough's sends has a time limit.
type Trough struct {
	mu    sync.Mutex
	loads chan int
}

func NewTrough() *Trough {
	t := &Trough{loads: make(chan int)}
	go func() {
		for range t.loads {
			t.mu.Lock()
			t.mu.Unlock()
		}
	}()
	return t
}

func (t *Trough) Fill(ctx context.Context) {
	done := ctx.Done()
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.loads <- 1:
	case <-done:
	}
}

func (t *Trough) FillBy(deadline time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for time.Now().Before(deadline) {
		select {
		case t.loads <- 1:
			return
		default:
			time.Sleep(time.Millisecond)
		}
	}
}
