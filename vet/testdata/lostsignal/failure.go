package lostsignal

import (
	"io"
	"sync"
)

// Upload's waiter is woken by each chunk that ends, and only passes an error on.
type Upload struct {
	mu      sync.Mutex
	done    sync.Cond
	pending int
	err     error
}

func (u *Upload) Flush() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for u.pending > 0 {
		u.done.Wait()
		if u.err != nil {
			return
		}
	}
}

func (u *Upload) Sent()  { u.mu.Lock(); u.pending--; u.done.Broadcast(); u.mu.Unlock() }
func (u *Upload) Abort() { u.mu.Lock(); u.err = io.EOF; u.mu.Unlock() }
