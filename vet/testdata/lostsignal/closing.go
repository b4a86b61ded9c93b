package lostsignal

import (
	"os"
	"sync"
)

// A Hatch's Close looks at what its waiter waits for, but the flag alone would free that waiter.
type Hatch struct {
	mu     sync.Mutex
	opened *sync.Cond
	file   *os.File
	closed bool
}

func (h *Hatch) Attach(file *os.File) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.file = file
	h.opened.Broadcast()
}

func (h *Hatch) Await() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.file == nil {
		h.opened.Wait()
		if h.closed {
			return false
		}
	}
	return true
}

func (h *Hatch) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.file != nil {
		h.file.Close()
	}
	h.closed = true // want `h.closed is changed with no Signal or Broadcast`
}
