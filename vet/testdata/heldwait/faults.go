package heldwait

import "sync"

func Group(mu *sync.Mutex) {
	var wg sync.WaitGroup
	mu.Lock()
	defer mu.Unlock()
	wg.Go(func() { mu.Lock(); mu.Unlock() })
	wg.Wait() // want `mu is held during wg.Wait, but the goroutine that it waits for may need that lock first`
}

func Result() int {
	var mu sync.Mutex
	result := make(chan int)
	mu.Lock()
	defer mu.Unlock()
	go func() {
		mu.Lock()
		mu.Unlock()
		result <- 1
	}()
	return <-result // want `mu is held during the receive from result`
}

type Worker struct {
	mu         sync.Mutex
	wg         sync.WaitGroup
	jobs       chan int
	quit, done chan struct{}
	total      int
}

func NewWorker() *Worker {
	w := &Worker{jobs: make(chan int), quit: make(chan struct{}), done: make(chan struct{})}
	w.wg.Add(1)
	go w.loop()
	return w
}

func (w *Worker) add(n int) { w.mu.Lock(); w.total += n; w.mu.Unlock() }

func (w *Worker) loop() {
	defer w.wg.Done()
	defer func() { close(w.done) }()
	for {
		select {
		case n := <-w.jobs:
			w.add(n)
		case <-w.quit:
			return
		}
	}
}

func (w *Worker) Submit(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.jobs <- n // want `w.mu is held during the send on w.jobs`
}

func (w *Worker) join() { w.wg.Wait() }

func (w *Worker) Stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.quit)
	<-w.done // want `w.mu is held during the receive from w.done`
	w.join() // want `w.mu is held during join -> w.wg.Wait`
}

func (w *Worker) report(done chan<- bool) { w.add(0); done <- true }

func (w *Worker) Passed() {
	done := make(chan bool)
	w.mu.Lock()
	defer w.mu.Unlock()
	go w.report(done)
	<-done // want `w.mu is held during the receive from done`
}
