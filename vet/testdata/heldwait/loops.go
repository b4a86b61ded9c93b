package heldwait

import "sync"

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
