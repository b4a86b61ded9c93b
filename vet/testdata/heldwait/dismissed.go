package heldwait

import "sync"

// A Telex stops its writer before it takes the lock, so a Send that holds that has no receiver.
type Telex struct {
	mu     sync.Mutex
	closed bool
	lines  chan string
	quit   chan struct{}
}

func NewTelex() *Telex {
	t := &Telex{lines: make(chan string), quit: make(chan struct{})}
	go t.write()
	return t
}

func (t *Telex) write() {
	for {
		select {
		case line := <-t.lines:
			println(line)
		case <-t.quit:
			return
		}
	}
}

func (t *Telex) Send(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.lines <- line // want `t.mu is held during the send on t.lines`
	}
}

func (t *Telex) Close() {
	close(t.quit)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}

// A Teletype tells its senders first.
type Teletype struct {
	mu     sync.Mutex
	closed bool
	lines  chan string
	quit   chan struct{}
}

func NewTeletype() *Teletype {
	t := &Teletype{lines: make(chan string), quit: make(chan struct{})}
	go t.write()
	return t
}

func (t *Teletype) write() {
	for {
		select {
		case line := <-t.lines:
			println(line)
		case <-t.quit:
			return
		}
	}
}

func (t *Teletype) Send(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.lines <- line
	}
}

func (t *Teletype) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	close(t.quit)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = nil
}
