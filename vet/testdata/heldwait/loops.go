package heldwait

import (
	"context"
	"sync"
)

// A Lathe's goroutine looks for an order to halt between turns, and each turn needs the lock.
type Lathe struct {
	mu    sync.Mutex
	halt  chan bool
	turns int
	busy  sync.WaitGroup
}

func NewLathe() *Lathe {
	l := &Lathe{halt: make(chan bool)}
	go l.spin()
	return l
}

func (l *Lathe) spin() {
	for {
		select {
		case <-l.halt:
			return
		default:
		}
		l.mu.Lock()
		l.turns++
		l.mu.Unlock()
	}
}

func (l *Lathe) Halt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.halt <- true // want `l.mu is held during the send on l.halt`
}

// The group counts only the part of each turn that needs no lock.
func (l *Lathe) Polish(rub func()) {
	for {
		l.busy.Add(1)
		rub()
		l.busy.Done()
		l.mu.Lock()
		l.turns++
		l.mu.Unlock()
	}
}

func (l *Lathe) Rest() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy.Wait()
}

// A Kiln's Cool can only run out of time, since the goroutine needs the lock to end.
type Kiln struct {
	mu   sync.RWMutex
	cold chan struct{}
	heat int
}

func (k *Kiln) Fire() {
	go func() {
		defer close(k.cold)
		k.mu.Lock()
		k.heat++
		k.mu.Unlock()
	}()
}

func (k *Kiln) Cool(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	select {
	case <-k.cold: // want `k.mu is held during the receive from k.cold`
	case <-ctx.Done():
	}
}

// The second reader waits behind Fire's writer, which waits for the first.
func (k *Kiln) Survey() {
	k.mu.RLock()
	defer k.mu.RUnlock()
	var wg sync.WaitGroup
	wg.Go(func() { k.mu.RLock(); k.mu.RUnlock() })
	wg.Wait() // want `k.mu is held during wg.Wait`
}

// A Docket's channel gets one value and is closed, so its room is enough.
type Docket struct {
	mu     sync.Mutex
	answer chan int
}

func NewDocket() *Docket {
	d := &Docket{answer: make(chan int, 1)}
	go func() {
		for range d.answer {
			d.mu.Lock()
			d.mu.Unlock()
		}
	}()
	return d
}

func (d *Docket) Fill(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answer <- n
	close(d.answer)
}
