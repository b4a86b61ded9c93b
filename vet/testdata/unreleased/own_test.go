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

func TestCleansUpUnderItsLock(t *testing.T) {
	var mu sync.Mutex
	t.Cleanup(func() { mu.Lock(); mu.Unlock() })
	mu.Lock()
	if t.Failed() {
		return // want `returns with mu still held`
	}
	mu.Unlock()
}
