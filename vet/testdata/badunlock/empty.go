package badunlock

import "sync"

type Till struct {
	mu     sync.RWMutex
	coins  map[int]int
	opened chan struct{}
}

func (t *Till) Count(coin int) int {
	t.mu.RLock()
	t.mu.RUnlock() // want `t.mu is unlocked as soon as it is locked`
	return t.coins[coin]
}

func (t *Till) Audit() int {
	// Wait for the sale that is under way.
	t.mu.Lock()
	t.mu.Unlock()
	return len(t.coins)
}

// An empty section that is followed by no use of the data is a barrier.
func (t *Till) Announce() {
	t.mu.Lock()
	t.mu.Unlock()
	close(t.opened)
}

func (t *Till) Refund(coin int) {
	t.mu.Unlock()
	defer t.mu.Unlock() // want `t.mu is unlocked a second time`
	t.coins[coin]--
}

func (t *Till) Fill(coins []int) {
	t.mu.Lock()
	for _, coin := range coins {
		t.coins[coin]++
		t.mu.Unlock() // want `t.mu is unlocked a second time`
	}
}

// Each turn gives up a hold of its own.
func (t *Till) Trickle(coins []int) {
	t.mu.Lock()
	for _, coin := range coins {
		t.coins[coin]++
		t.mu.Unlock()
		t.mu.Lock()
	}
	t.mu.Unlock()
}
