package unreleased

import (
	"sync"
	"testing"
)

func TestEndsWithItsOwnLockHeld(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	mu.Unlock()
	if t.Failed() {
		return
	}
	mu.Lock()
}
