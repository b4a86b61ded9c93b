package heldwait

import (
	"sync"
	"time"
)

// A Paddock's waiters may have no time limit.
type Paddock struct {
	mu       sync.Mutex
	horses   chan int
	patience time.Duration
	open     bool
}

func (p *Paddock) Return(horse int) {
	if p.open {
		p.mu.Lock()
		p.mu.Unlock()
	}
	p.horses <- horse
}

func (p *Paddock) Borrow() (horse int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var limit <-chan time.Time
	if p.patience > 0 {
		limit = time.After(p.patience)
	}
	select {
	case horse = <-p.horses: // want `p.mu is held during the receive from p.horses`
	case <-limit:
	}
	return horse
}

func (p *Paddock) BorrowSoon() (horse int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var limit <-chan time.Time
	if p.patience > 0 {
		limit = time.After(p.patience)
	} else {
		limit = time.After(time.Second)
	}
	select {
	case horse = <-p.horses:
	case <-limit:
	}
	return horse
}

func (p *Paddock) BorrowIfPatient() (horse int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var limit <-chan time.Time
	if p.patience > 0 {
		limit = time.After(p.patience)
	}
	if p.patience <= 0 {
		return 0
	}
	select {
	case horse = <-p.horses:
	case <-limit:
	}
	return horse
}

// A Letterbox is emptied now and then, by a call that has the lock throughout.
type Letterbox struct {
	mu      sync.Mutex
	letters chan int
	sorted  []int
}

func NewLetterbox() *Letterbox { return &Letterbox{letters: make(chan int, 64)} }

func (l *Letterbox) Post(letter int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.letters <- letter // want `l.mu is held during the send on l.letters`
}

func (l *Letterbox) Collect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		select {
		case letter := <-l.letters:
			l.sorted = append(l.sorted, letter)
		default:
			return
		}
	}
}
