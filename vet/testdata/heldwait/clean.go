package heldwait

import (
	"context"
	"sync"
)

func (w *Worker) UnlocksFirst() {
	w.mu.Lock()
	close(w.quit)
	w.mu.Unlock()
	w.wg.Wait()
}

func (w *Worker) CanGiveUp(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.done:
	case <-ctx.Done():
	}
}

func (w *Worker) AnotherWorker(other *Worker) {
	w.mu.Lock()
	defer w.mu.Unlock()
	<-other.done
}

func (w *Worker) AnswersFirst() {
	started := make(chan bool)
	w.mu.Lock()
	defer w.mu.Unlock()
	go func() {
		started <- true
		w.add(1)
	}()
	<-started
}

func (w *Worker) Buffered() {
	c := make(chan int, 1)
	go func() { w.add(0); <-c }()
	w.mu.Lock()
	defer w.mu.Unlock()
	c <- 1
}

func (w *Worker) SomeoneElseCanAnswer() {
	c := make(chan int, 2)
	w.mu.Lock()
	defer w.mu.Unlock()
	go func() { w.add(0); c <- 1 }()
	go func() { c <- 2 }()
	<-c
}

func BothRead(rw *sync.RWMutex) {
	var wg sync.WaitGroup
	rw.RLock()
	defer rw.RUnlock()
	wg.Go(func() { rw.RLock(); rw.RUnlock() })
	wg.Wait()
}

// Session's maker takes the lock only to start the goroutine that later sends under it.
type Session struct {
	mu    sync.Mutex
	ready chan bool
}

func Dial() *Session {
	s := &Session{ready: make(chan bool)}
	s.launch()
	<-s.ready
	return s
}

func (s *Session) launch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	go s.greet()
}

func (s *Session) greet() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready <- true
}

// Terminal's buffer has room for each of its rare events.
type Terminal struct {
	mu     sync.Mutex
	events chan int
	loaded bool
}

func NewTerminal() *Terminal {
	t := &Terminal{events: make(chan int, 2)}
	go t.loop()
	return t
}

func (t *Terminal) Update() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		t.loaded = true
		t.events <- 1
	}
}

func (t *Terminal) loop() {
	for range t.events {
		t.mu.Lock()
		t.mu.Unlock()
	}
}

// Kiosk's takers lock before they make the ticket that a giver waits on.
type Kiosk struct {
	mu   sync.Mutex
	next *ticket
}

type ticket struct{ served sync.WaitGroup }

func (l *Kiosk) Give() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.next.served.Wait()
}

func (l *Kiosk) Take() {
	l.mu.Lock()
	t := &ticket{}
	l.next = t
	l.mu.Unlock()
	t.served.Done()
}
