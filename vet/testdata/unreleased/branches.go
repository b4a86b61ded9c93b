package unreleased

import "sync"

type Hive struct {
	mu    sync.Mutex
	bees  int
	honey chan int
}

func Smoke(hives []*Hive) {
	for _, h := range hives {
		h.mu.Lock()
		if h.bees > 0 {
			h.mu.Unlock()
		} else if h.bees < 0 {
			h.mu.Unlock()
		}
	} // want `can continue with h.mu still held`
}

func Survey(hives []*Hive) {
	for _, h := range hives {
		h.mu.Lock()
		if h.bees > 0 {
			h.mu.Unlock()
		} else {
			h.mu.Unlock()
		}
	}
}

// Scrape's loop ends by its default.
func (h *Hive) Scrape() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		select {
		case <-h.honey:
		default:
			return
		}
	}
}
