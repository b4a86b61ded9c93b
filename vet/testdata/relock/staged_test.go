package relock

import (
	"sync"
	"testing"
)

// A test may deadlock on purpose.
func TestSecondLockBlocks(t *testing.T) {
	var mu sync.Mutex
	go func() {
		mu.Lock()
		mu.Lock()
	}()
}
